"""Compares hdet with transformers.

    reference.py HDET PHOTO...    all three networks, with the photos taking the sizes in turn
    reference.py --store          writes the values that the tests hold the small network to
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pictures
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import AutoModel
from transformers.utils import logging

NETWORKS = {"dinov2": "facebook/dinov2-small", "dinov2-registers": "facebook/dinov2-with-registers-small", "dinov2-base": "facebook/dinov2-base"}
# Rows and columns. The positions are stored for 37 each way, so the last is enlarged one way and shrunk the other.
GRIDS = [(16, 16), (21, 27), (40, 9)]
SCENE = Path("internal/backbone/testdata/scene.png")


def tokens(model: torch.nn.Module, picture: Path) -> NDArray[np.float32]:
    with torch.inference_mode():
        return np.asarray(model(pictures.load(picture)).last_hidden_state[0])


def export(hdet: str, picture: Path, *flags: str) -> NDArray[np.float32]:
    out = picture.with_suffix(".npy")
    subprocess.run([hdet, "features", picture, "--out", out, "--force", "--quiet", *flags], check=True, stdout=subprocess.DEVNULL)
    return np.asarray(np.load(out))


def compare(hdet: str, name: str, photos: list[str], picture: Path) -> bool:
    model = AutoModel.from_pretrained(NETWORKS[name]).eval()
    exact, rounded, token = [], [], []
    for i, photo in enumerate(photos):
        rows, cols = GRIDS[i % len(GRIDS)]
        Image.open(photo).convert("RGB").resize((14 * cols, 14 * rows)).save(picture)
        want = tokens(model, picture)
        cells = want[-rows * cols :].reshape(rows, cols, -1)
        exact.append(pictures.cosines(export(hdet, picture, "--features", name, "--grid", "--exact"), cells).min())
        rounded.append(pictures.cosines(export(hdet, picture, "--features", name, "--grid"), cells).mean())
        token.append(pictures.cosines(export(hdet, picture, "--features", name)[0], want[0]))
    print(f"{name}: float32, least cosine {np.min(exact):.7f}; 8 bits, mean {np.mean(rounded):.4f}, "
          f"worst picture's {np.min(rounded):.4f}, class token's {np.mean(token):.4f}", flush=True)
    return bool(np.min(exact) >= 0.9999 and np.min(rounded) >= 0.99)


def main() -> None:
    logging.disable_progress_bar()
    if sys.argv[1:] == ["--store"]:
        np.save(SCENE.with_suffix(".npy"), tokens(AutoModel.from_pretrained(NETWORKS["dinov2"]).eval(), SCENE))
        return
    with tempfile.TemporaryDirectory() as folder:
        passed = [compare(sys.argv[1], name, sys.argv[2:], Path(folder, "picture.png")) for name in NETWORKS]
    if not all(passed):
        sys.exit("short of the targets: 0.9999 for every cell in float32, and a mean of 0.99 in 8 bits")


if __name__ == "__main__":
    main()
