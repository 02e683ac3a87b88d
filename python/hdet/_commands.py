"""The commands that run once. Each takes any of its flags as a keyword, and returns the JSON that the manual describes."""

import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ._pictures import Picture, as_file
from ._program import HdetError, Option, PathName, quoted, run


class ClassScore(TypedDict):
    name: str
    ap: float
    boxes: int


class Scores(TypedDict):
    protocol: str
    map: float
    classes: list[ClassScore]


class Trained(TypedDict):
    model: str
    features: str
    classes: list[str]
    groups: list[list[str]]
    threshold: float
    held_out: Scores | None
    warnings: list[str]


AddedClass = TypedDict("AddedClass", {"class": str, "boxes": int, "new": bool, "siblings": list[str]})


class Added(TypedDict):
    model: str
    added: list[AddedClass]


def train(dataset: PathName, out: PathName | None = None, *, classes: Iterable[str] | None = None, **options: Option) -> Trained:
    """Trains a detector on a labelled set, into the run folder `out`."""
    result: Trained = json.loads(run("train", {"dataset": dataset, "out": out, "classes": quoted(classes), **options}))
    return result


def add(
    source: Picture,
    out: PathName,
    *,
    model: PathName | None = None,
    name: str | None = None,
    boxes: Iterable[Sequence[float]] | None = None,
    classes: Iterable[str] | None = None,
    **options: Option,
) -> Added:
    """Teaches a model the classes of a labelled set, or the class `name` from some boxes (x, y, width, height) in one picture."""
    options |= {"out": out, "model": model, "name": name, "classes": quoted(classes)}
    with tempfile.TemporaryDirectory() as folder:
        path = as_file(source, Path(folder, "picture.bmp"))
        if boxes is None:
            text = run("add", {"dataset": path, **options})
        else:
            text = run("add", {"box": [",".join(map(str, box)) for box in boxes], **options}, [path])
    result: Added = json.loads(text)
    return result


def evaluate(model: PathName, dataset: PathName, out: PathName | None = None, **options: Option) -> Scores:
    """Measures a model's average precision on a set, and writes a report if `out` names a folder."""
    result: Scores = json.loads(run("eval", {"model": model, "dataset": dataset, "out": out, **options}))
    return result


def features(pictures: Picture | list[Picture], **options: Option) -> NDArray[np.float32]:
    """Returns a row for each picture, a folder's by name. With grid=True, it returns one picture's cells."""
    with tempfile.TemporaryDirectory() as folder:
        listed = pictures if isinstance(pictures, list | tuple) else [pictures]
        paths, out = [as_file(picture, Path(folder, f"{i}.bmp")) for i, picture in enumerate(listed)], Path(folder, "features.npy")
        read = json.loads(run("features", {"out": out, **options}, paths))["items"]
        if len(read) < len(paths):
            raise HdetError("some of the pictures could not be read")
        rows: NDArray[np.float32] = np.load(out)
        return rows
