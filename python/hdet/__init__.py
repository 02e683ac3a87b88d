"""Detect objects from few examples, on a CPU. The work is done by the hdet program, which this package carries."""

from ._commands import add, evaluate, features, train
from ._detector import Detections, Detector
from ._program import HdetError

__all__ = ["Detections", "Detector", "HdetError", "add", "evaluate", "features", "train"]
