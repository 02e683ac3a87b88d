"""agree.py HDET: checks that hdet's twelve COCO figures are those of pycocotools."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import reference

CASES = 200
TOLERANCE = 1e-6


def gap(hdet: str, name: str, labels: Path, results: Path, plain: Path, *flags: str) -> float:
    """Returns the largest difference, when hdet reads results and pycocotools reads plain."""
    command = [hdet, "eval", "--dataset", str(labels), "--results", str(results), "--protocol", "coco", "--intervals", "never", "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{name}: {done.stderr}")
    ours, theirs = json.loads(done.stdout)["stats"], reference.stats(labels, plain)
    worst: float = max(abs(a - b) for a, b in zip(ours, theirs, strict=True))
    if not worst <= TOLERANCE:
        sys.exit(f"{name} differs:\nhdet        {ours}\npycocotools {theirs}")
    return worst


def join_by_name(labels: Path, detections: Path, plain: Path) -> None:
    """Rewrites a whole COCO file of detections as a list with the labels' ids."""
    truth, found = json.loads(labels.read_text()), json.loads(detections.read_text())

    def ids(kind: str, key: str) -> dict[int, int]:
        by_name = {entry[key]: entry["id"] for entry in truth[kind]}
        return {entry["id"]: by_name[entry[key]] for entry in found[kind]}

    images, categories = ids("images", "file_name"), ids("categories", "name")
    cases.write_results(plain, (cases.Result(images[a["image_id"]], categories[a["category_id"]], a["bbox"], a["score"]) for a in found["annotations"]))


def main(hdet: str, scratch: Path) -> None:
    labels, results = scratch / "labels.json", scratch / "results.json"
    gaps = []
    for seed in range(CASES):
        cases.write_hard_case(seed, labels, results)
        gaps.append(gap(hdet, f"case {seed}", labels, results, results))
    print(f"{CASES} random cases: largest difference {max(gaps):.1e}")
    formats = Path(os.environ.get("HDET_DATA", "")) / "formats"
    if "HDET_DATA" not in os.environ or not formats.is_dir():
        print("formats: skipped, as it is not in the folder that HDET_DATA names")
        return
    detections = formats / "detections" / "coco_dets.json"
    for labels in sorted(formats.glob("coco-*/*.json")):
        name, out = f"formats/{labels.parent.name}", scratch / labels.parent.name
        join_by_name(labels, detections, results)
        print(f"{name}: largest difference {gap(hdet, name, labels, detections, results):.1e}")
        written = gap(hdet, name, labels, detections, out / "predictions.json", "--out", str(out))
        print(f"{name}, with pycocotools reading hdet's predictions.json: {written:.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
