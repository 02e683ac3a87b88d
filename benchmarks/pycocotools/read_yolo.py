"""read_yolo.py HDET: checks that supervision reads the YOLO sets that hdet writes, with the right names and boxes."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import supervision
from PIL import Image

# Twelve, so that an order by text differs from that by number. YAML gives most of them a meaning.
NAMES = ["zebra", "=", "<<", "no", "007", "a: b", "#1", "café", "~", "it's", "1e3", "猫"]


def check(out: Path, names: list[str], boxes: list[cases.Annotation]) -> None:
    read = supervision.DetectionDataset.from_yolo(str(out / "images"), str(out / "labels"), str(out / "data.yaml"))
    got = sorted(
        (Path(path).name, read.classes[c], [round(float(v)) for v in box])
        for path, _, found in read for c, box in zip(found.class_id, found.xyxy, strict=True)
    )
    want = sorted((f"{a.image_id}.jpg", NAMES[a.category_id], [a.bbox[0], a.bbox[1], a.bbox[0] + a.bbox[2], a.bbox[1] + a.bbox[3]]) for a in boxes)
    if read.classes != names or got != want:
        sys.exit(f"{out.name}: supervision read {read.classes} and {got}")
    print(f"{out.name}: {len(names)} names and {len(got)} boxes are right")


def main(hdet: str, scratch: Path) -> None:
    source = scratch / "coco"
    source.mkdir()
    images = [cases.Image(i, f"{i}.jpg") for i in range(3)]
    for image in images:
        Image.new("RGB", (image.width, image.height)).save(source / image.file_name)
    # The first class has no box, and the last picture none.
    boxes = [cases.Annotation(c, c % 2, c, (10 * c, 7 * c, 50, 40 + c), 1, 0) for c in range(1, len(NAMES))]
    cases.write_labels(source / "labels.json", images, [cases.Category(c, name) for c, name in enumerate(NAMES)], boxes)
    own = ["ant", *reversed(NAMES)]
    (scratch / "names.yaml").write_text("names:\n" + "".join(f'  - "{name}"\n' for name in own), encoding="utf-8")
    for origin, out, flags, names in (("coco", "plain", [], NAMES), ("coco", "named", ["--names", "names.yaml"], own), ("named", "again", [], own)):
        subprocess.run([hdet, "data", "convert", origin, "--to", "yolo", "--out", out, "--quiet", *flags], cwd=scratch, check=True)
        check(scratch / out, names, boxes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
