"""Seeded COCO labels and results."""

import json
import random
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TextIO

WIDTH, HEIGHT = 640, 480

Box = tuple[float, float, float, float]


@dataclass
class Image:
    id: int
    file_name: str
    width: int = WIDTH
    height: int = HEIGHT


@dataclass
class Category:
    id: int
    name: str


@dataclass
class Annotation:
    id: int
    image_id: int
    category_id: int
    bbox: Box
    area: float
    iscrowd: int


@dataclass
class Result:
    image_id: int
    category_id: int
    bbox: Box
    score: float


def write_list(out: TextIO, entries: Iterable[Image | Category | Annotation | Result]) -> None:
    out.write("[")
    for i, entry in enumerate(entries):
        out.write("," * (i > 0) + json.dumps(vars(entry)))
    out.write("]")


def write_labels(path: Path, images: Iterable[Image], categories: list[Category], annotations: Iterable[Annotation]) -> None:
    with path.open("w") as out:
        out.write('{"categories":' + json.dumps([asdict(c) for c in categories]) + ',"images":')
        write_list(out, images)
        out.write(',"annotations":')
        write_list(out, annotations)
        out.write("}")


def write_results(path: Path, results: Iterable[Result]) -> None:
    with path.open("w") as out:
        write_list(out, results)


def random_box(rng: random.Random) -> Box:
    """Returns a box within the image, small, medium or large."""
    side = 8 * 40 ** rng.random()
    w, h = side * rng.uniform(0.7, 1.4), side * rng.uniform(0.7, 1.4)
    return round(rng.uniform(0, WIDTH - w - 1), 2), round(rng.uniform(0, HEIGHT - h - 1), 2), round(w, 2), round(h, 2)


def grid_box(rng: random.Random) -> Box:
    """Returns a box whose overlaps tie and fall on thresholds, and whose area may be a range's end.

    It may reach past the image's edge."""
    sides = [8, 16, 20, 32, 40, 96, 100, 160]
    return rng.randrange(-4, 40, 4), rng.choice([0, 8, 460]), rng.choice(sides), rng.choice(sides)


def near(rng: random.Random, box: Box) -> Box:
    x, y, w, h = box
    spread = rng.choice([0.03, 0.1, 0.2])
    dx, dy, dw, dh = (rng.uniform(-spread, spread) for _ in range(4))
    return round(x + w * dx, 2), round(y + h * dy, 2), round(w * (1 + dw), 2), round(h * (1 + dh), 2)


def write_hard_case(seed: int, labels: Path, results: Path) -> None:
    """Writes a small case with crowds, ties, empty images, unordered ids and overfull images."""
    rng = random.Random(seed)
    box = rng.choice([random_box, grid_box])
    images = [Image(i, f"{i}.jpg") for i in rng.sample(range(1000), rng.randint(2, 12))]
    categories = [Category(i, f"class {i}") for i in rng.sample(range(90), rng.randint(1, 4))]
    annotations: list[Annotation] = []
    found: list[Result] = []

    def detect(image: Image, category: int, where: Box) -> None:
        found.append(Result(image.id, category, where, round(rng.random(), rng.choice([1, 1, 6]))))

    for image in images:
        for _ in range(rng.choice([0, 1, 4, 25]) if annotations else 1):
            b, category = box(rng), rng.choice(categories).id
            crowd = bool(annotations) and rng.random() < 0.15
            annotations.append(Annotation(len(annotations) + 1, image.id, category, b, b[2] * b[3] * rng.choice([1, 1, 0.6]), int(crowd)))
            for _ in range(rng.randint(0, 3)):
                detect(image, category, rng.choice([b, near(rng, b), (b[0], b[1], b[2] * rng.randint(8, 20) / 20, b[3])]))
        for _ in range(rng.choice([0, 0, 3, 20, 130]) if found else 1):
            detect(image, rng.choice([categories[0], *categories[:2]]).id, box(rng))
    rng.shuffle(annotations)
    rng.shuffle(found)
    write_labels(labels, images, categories, annotations)
    write_results(results, found)


def write_large_case(labels: Path, images: int, boxes: int, results: Path | None = None) -> None:
    """Writes 80 classes with some boxes in each image, one in a hundred a crowd.

    Each image gets 100 results, of which three in ten are near a box of their class."""
    rng = random.Random(1)
    found: list[Result] = []

    def annotations() -> Iterable[Annotation]:
        for image in range(1, images + 1):
            own = [(rng.randint(1, 80), random_box(rng)) for _ in range(boxes)]
            for k, (category, b) in enumerate(own):
                yield Annotation(image * boxes + k, image, category, b, round(b[2] * b[3], 2), int(rng.random() < 0.01))
            for k in range(100 if results else 0):
                category, b = rng.choice(own) if k < 30 else (rng.randint(1, 80), random_box(rng))
                found.append(Result(image, category, near(rng, b), round(rng.random() ** (1 if k < 30 else 4), 5)))

    write_labels(labels, (Image(i, f"{i:012}.jpg") for i in range(1, images + 1)), [Category(i, f"class {i}") for i in range(1, 81)], annotations())
    if results:
        write_results(results, found)
