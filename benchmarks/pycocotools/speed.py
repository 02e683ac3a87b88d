"""speed.py HDET load|score [ROUNDS]: times hdet on one core against pycocotools, turn about.

Each figure is the median over whole processes, reading of files included."""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cases

REFERENCE = [sys.executable, str(Path(__file__).with_name("reference.py"))]


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    output: str


def run(command: list[str]) -> Cost:
    start = time.monotonic()
    one_core = os.environ | {"GOMAXPROCS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=one_core) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):  # 3: the set has no pictures
        sys.exit(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024, output)


def race(rounds: int, commands: dict[str, list[str]]) -> list[Cost]:
    turns = [[run(command) for command in commands.values()] for _ in range(rounds)]
    medians = []
    for name, costs in zip(commands, zip(*turns, strict=True), strict=True):
        cpu, wall, megabytes = (statistics.median(values) for values in zip(*((c.cpu, c.wall, c.megabytes) for c in costs), strict=True))
        print(f"{name:28} {cpu:7.2f} s of CPU {wall:7.2f} s of wall {megabytes:6.0f} MB")
        medians.append(Cost(cpu, wall, megabytes, costs[0].output))
    return medians


def write(labels: Path, images: int, boxes: int, results: Path | None = None) -> None:
    """Writes a case in another process, because a child's peak memory starts from its parent's."""
    labels.parent.mkdir()
    writer = multiprocessing.Process(target=cases.write_large_case, args=(labels, images, boxes, results))
    writer.start()
    writer.join()


def load(hdet: str, rounds: int, scratch: Path) -> None:
    small, large = scratch / "small" / "labels.json", scratch / "large" / "labels.json"
    write(small, 10_000, 10)
    write(large, 100_000, 10)
    tenth, ours, theirs = race(rounds, {
        "hdet, 100,000 boxes": [hdet, "data", "check", str(small), "--json"],
        "hdet, 1,000,000 boxes": [hdet, "data", "check", str(large), "--json"],
        "pycocotools, 1,000,000 boxes": [*REFERENCE, str(large)],
    })
    assert json.loads(ours.output)["boxes"] == 1_000_000
    print(f"{theirs.cpu / ours.cpu:.1f} times as fast, in {ours.megabytes / theirs.megabytes:.2f} of the memory; "
          f"ten times the size takes {ours.cpu / tenth.cpu:.1f} times as long")


def score(hdet: str, rounds: int, scratch: Path) -> None:
    labels, results = scratch / "set" / "labels.json", scratch / "results.json"
    write(labels, 5_000, 7, results)
    ours, theirs = race(rounds, {
        "hdet": [hdet, "eval", "--dataset", str(labels), "--results", str(results), "--protocol", "coco", "--json"],
        "pycocotools": [*REFERENCE, str(labels), str(results)],
    })
    gap = max(abs(a - b) for a, b in zip(json.loads(ours.output)["stats"], json.loads(theirs.output)["stats"], strict=True))
    print(f"5,000 images, 500,000 detections: {theirs.cpu / ours.cpu:.1f} times as fast; the figures differ by {gap:.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"load": load, "score": score}[sys.argv[2]](sys.argv[1], int(sys.argv[3]) if len(sys.argv) > 3 else 3, Path(folder))
