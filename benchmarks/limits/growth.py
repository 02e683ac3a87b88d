"""growth.py HDET CLIP.bvh [FOLDER]: gives three commands an input and one ten times as large, and compares their costs.

FOLDER keeps the inputs for another run.
"""

import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

TILE = 48
SHAPES = ("ring", "square", "cross", "diamond")


@dataclass
class Cost:
    processor: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.processor:6.2f} s of processor, {self.wall:6.2f} s of wall, {self.megabytes:5.0f} MB"


def measure(*command: str | Path) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen([*command, "--force", "--quiet"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)


def write_png(path: Path, rows: list[bytes]) -> None:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows), 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND"))


def tile(shape: str, rng: random.Random) -> list[bytes]:
    """Returns a shape of 36 pixels on a noisy ground, or the ground alone."""

    def pixel(x: float, y: float) -> int:
        far, near = max(abs(x), abs(y)), min(abs(x), abs(y))
        inked = {"ring": 13**2 < x * x + y * y < 18**2, "square": 13 < far < 18, "cross": near < 3 and far < 18, "diamond": 12 < far + near < 18}
        return (40 if inked.get(shape) else 190) + rng.randrange(30)

    return [bytes(pixel(x - TILE / 2 + 0.5, y - TILE / 2 + 0.5) for x in range(TILE)) for y in range(TILE)]


def write_photo(path: Path, across: int, down: int, shapes: tuple[str, ...], rng: random.Random) -> list[tuple[str, int, int]]:
    """Fills a photo with tiles, and returns each one's shape and corner."""
    stock = [(shape, tile(shape, rng)) for shape in shapes for _ in range(3)]
    grid = [rng.choices(stock, k=across) for _ in range(down)]
    write_png(path, [b"".join(rows[y] for _, rows in line) for line in grid for y in range(TILE)])
    return [(shape, x * TILE, y * TILE) for y, line in enumerate(grid) for x, (shape, _) in enumerate(line)]


def prepare_photos(hdet: str, folder: Path) -> None:
    rng, labels = random.Random(1), ["filename,class,xmin,ymin,xmax,ymax"]
    for i in range(12):
        for shape, x, y in write_photo(folder / "set" / f"{i}.png", 6, 4, (*SHAPES, "", ""), rng):
            if shape:
                labels.append(f"{i}.png,{shape},{x + 6},{y + 6},{x + TILE - 6},{y + TILE - 6}")
    (folder / "set" / "labels.csv").write_text("\n".join(labels))
    write_photo(folder / "1.png", 40, 25, SHAPES, rng)
    write_photo(folder / "10.png", 125, 80, SHAPES, rng)
    measure(hdet, "train", "--dataset", folder / "set", "--out", folder / "run")


def prepare_gallery(folder: Path, classes: int) -> None:
    """Writes 20 pictures of each class: its own 4 x 4 blocks of grey, each a little off."""
    rng = random.Random(2)
    for c in range(classes):
        blocks = [[rng.randrange(40, 216) for _ in range(4)] for _ in range(4)]
        for i in range(20):
            lines = [bytes(grey for block in line for grey in [block + rng.randrange(-40, 40)] * 8) for line in blocks]
            write_png(folder / f"class{c}" / f"{i}.png", [line for line in lines for _ in range(8)])


def compare(name: str, small: Cost, large: Cost) -> bool:
    ratio = large.processor / small.processor
    print(f"{name}\n  x1  {small}\n  x10 {large}\n  {ratio:.1f} times the processor time, {large.megabytes / small.megabytes:.1f} times the memory", flush=True)
    return ratio <= 12


def render(hdet: str, clip: Path, folder: Path) -> bool:
    head, _, rest = clip.read_text().partition("Frames:")
    count, rate, frames = rest.split("\n", 2)
    with (folder / "long.bvh").open("w") as out:
        out.write(f"{head}Frames: {10 * int(count)}\n{rate}\n")
        out.writelines([frames] * 10)
    small, large = (measure(hdet, "mocap", "render", path, "--out", folder / "clip.gif") for path in (clip, folder / "long.bvh"))
    return compare("mocap render", small, large) and large.megabytes < 2 * small.megabytes


def index(hdet: str, folder: Path) -> bool:
    for classes in (100, 1000):
        if not (folder / str(classes)).exists():
            prepare_gallery(folder / str(classes), classes)
    small, large = (measure(hdet, "index", folder / name, "--out", folder / "gallery.index") for name in ("100", "1000"))
    return compare("index of 2,000 pictures in 100 folders", small, large)


def slowest_stop(command: list[str | Path], seconds: float) -> float:
    """Sends SIGTERM at several points of a run of so many seconds, and returns the longest wait for its end."""
    waits = []
    for share in (0.1, 0.3, 0.5, 0.7, 0.9):
        with subprocess.Popen([*command, "--force"], stderr=subprocess.DEVNULL) as process:
            time.sleep(share * seconds)
            sent = time.monotonic()
            process.terminate()
        waits.append(time.monotonic() - sent)
    return max(waits)


def detect(hdet: str, folder: Path) -> bool:
    if not (folder / "run" / "model.hdet").exists():
        prepare_photos(hdet, folder)
    command: list[str | Path] = [hdet, "detect", "--model", folder / "run", "--threshold", "0", "--out", folder / "found.jsonl"]
    small, large = (measure(*command, folder / name) for name in ("1.png", "10.png"))
    linear = compare("detect among 1,000 objects", small, large)
    found = json.loads((folder / "found.jsonl").read_text())["detections"]
    wait = slowest_stop([*command, folder / "10.png"], large.wall)
    print(f"  {len(found)} detections, {sum(d['score'] > 0.5 for d in found)} above 0.5; SIGTERM obeyed within {wait:.2f} s")
    return linear and large.wall < 30 and wait < 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Path(sys.argv[3] if len(sys.argv) > 3 else scratch)
        inputs.mkdir(exist_ok=True)
        # A child's peak memory is at least this program's, so the clip goes first.
        sys.exit(not all([render(sys.argv[1], Path(sys.argv[2]), inputs), index(sys.argv[1], inputs), detect(sys.argv[1], inputs)]))
