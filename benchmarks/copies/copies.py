"""copies.py HDET PHOTOS [SEED]: plants 100 near copies among a folder of JPEG files, and times `hdet data check`.

It needs Pillow. Pairs that were not planted are listed, to be judged by eye."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageOps


def plant(photo: Path, to: Path, rng: random.Random) -> None:
    """Saves a copy that is compressed again and, each by chance, resized and mirrored."""
    m = Image.open(photo).convert("RGB")
    if rng.random() < 2 / 3:
        scale = 2 ** rng.uniform(-1.6, 0.6)
        size = (416, 416) if rng.random() < 0.2 else (round(m.width * scale), round(m.height * scale))
        m = m.resize(size, rng.choice([Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]))
    (ImageOps.mirror(m) if rng.random() < 0.5 else m).save(to, quality=rng.randint(30, 90))


def check(hdet: str, folder: Path, photos: list[Path]) -> tuple[set[frozenset[str]], float]:
    """Returns the pairs that hdet names, and its CPU time."""
    labels = folder / "labels.json"
    labels.write_text(json.dumps({"categories": [], "annotations": [], "images": [{"id": i, "file_name": str(p)} for i, p in enumerate(photos)]}))
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run([hdet, "data", "check", str(labels), "--json", "--jobs", "2"], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{len(photos)} photos: {cpu:.1f} s of CPU, {time.monotonic() - start:.1f} s of wall", flush=True)
    return {frozenset((c["file"], c["original"])) for c in json.loads(done.stdout).get("copies", [])}, cpu


def main(hdet: str, photos: list[Path], rng: random.Random, scratch: Path) -> None:
    (scratch / "made").mkdir()
    (scratch / "set").mkdir()
    planted = {photo: scratch / "made" / f"copy-{photo.name}" for photo in rng.sample(photos, 100)}
    for photo, copy in planted.items():
        plant(photo, copy, rng)
    photos = [*photos, *planted.values()]
    _, tenth = check(hdet, scratch / "set", rng.sample(photos, len(photos) // 10))
    pairs, whole = check(hdet, scratch / "set", photos)
    print(f"ten times the photos take {whole / tenth:.1f} times as long")
    wanted = {frozenset((str(photo), str(copy))) for photo, copy in planted.items()}
    print(f"{len(pairs & wanted)} of {len(wanted)} planted pairs found, and {len(pairs - wanted)} others:")
    for pair in sorted(map(sorted, pairs - wanted)):
        print(*pair)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        seed = int(sys.argv[3]) if len(sys.argv) > 3 else 1
        main(sys.argv[1], sorted(Path(sys.argv[2]).resolve().glob("*.jpg")), random.Random(seed), Path(temporary))
