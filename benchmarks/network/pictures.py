"""Pictures as the network takes them, and the likeness of its outputs."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image


def load(path: Path) -> torch.Tensor:
    """Returns a batch of one picture, normalised by ImageNet's mean and deviation."""
    values = (np.asarray(Image.open(path).convert("RGB")) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return torch.from_numpy(values).float().permute(2, 0, 1)[None].contiguous()


def cosines(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float64]:
    """Returns the cosine of each pair of vectors along the last axis."""
    x, y = a.astype(np.float64), b.astype(np.float64)
    return np.asarray((x * y).sum(-1) / np.linalg.norm(x, axis=-1) / np.linalg.norm(y, axis=-1))
