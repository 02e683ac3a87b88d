import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

COMMAND = os.environ.get("HDET_PROGRAM", str(Path(sys.executable).with_name("hdet")))


def scene(n):
    """Returns a picture with a ring and a cross, and their boxes."""
    image = Image.new("RGB", (320, 240), (90 + 5 * n, 130, 170))
    pen, ring, cross = ImageDraw.Draw(image), [20 + 7 * n, 30 + 5 * n, 64, 64], [220 - 3 * n, 150 - 9 * n, 64, 64]
    pen.ellipse([ring[0], ring[1], ring[0] + 64, ring[1] + 64], outline=(250, 40, 20), width=10)
    x, y = cross[:2]
    pen.line([x, y, x + 64, y + 64], fill="black", width=9)
    pen.line([x + 64, y, x, y + 64], fill="black", width=9)
    return image, ring, cross


def detect(model, path):
    return json.loads(subprocess.check_output([COMMAND, "detect", "--quiet", "--model", model, path]))


def save_turned(image, path):
    """Saves a picture on its side, with the EXIF mark that sets it upright."""
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=95)


@pytest.fixture(scope="session")
def rings(tmp_path_factory):
    """A labelled set of rings, and the model trained on it."""
    folder = tmp_path_factory.mktemp("rings")
    (data := folder / "data").mkdir()
    labels = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "ring"}]}
    for n in range(8):
        image, ring, _ = scene(n)
        image.save(data / f"{n}.png")
        labels["images"].append({"id": n + 1, "file_name": f"{n}.png", "width": 320, "height": 240})
        labels["annotations"].append({"id": n + 1, "image_id": n + 1, "category_id": 1, "bbox": ring})
    (data / "labels.json").write_text(json.dumps(labels))
    subprocess.run([COMMAND, "train", "--quiet", "--dataset", data, "--out", folder / "run"], check=True)
    return data, folder / "run"
