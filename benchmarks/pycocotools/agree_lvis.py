"""agree_lvis.py HDET: checks that hdet's thirteen LVIS figures are those of the lvis package."""

import json
import logging
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import numpy
from lvis import LVIS, LVISEval, LVISResults

CASES = 200
TOLERANCE = 1e-6


def write_case(seed: int, labels: Path, results: Path) -> None:
    """Writes a hard COCO case without its crowds, in which each image was checked for only some classes."""
    cases.write_hard_case(seed, labels, results)
    rng, truth, found = random.Random(seed), json.loads(labels.read_text()), json.loads(results.read_text())
    for category in truth["categories"]:
        category["frequency"] = rng.choice("rcf")
    for annotation in truth["annotations"]:
        del annotation["iscrowd"]
    classes = [category["id"] for category in truth["categories"]]
    for image in truth["images"]:
        present = {a["category_id"] for a in truth["annotations"] if a["image_id"] == image["id"]}
        image["neg_category_ids"] = [c for c in classes if c not in present and rng.random() < 0.5]
        image["not_exhaustive_category_ids"] = [c for c in sorted(present) if rng.random() < 0.3]
        for _ in range(rng.choice([0, 0, 0, 320])):
            x, y, w, h = cases.random_box(rng)
            box = [x, y, w * (rng.random() > 0.02), h]
            found.append({"image_id": image["id"], "category_id": rng.choice(classes), "bbox": box, "score": round(rng.random(), 2)})
    labels.write_text(json.dumps(truth))
    results.write_text(json.dumps(found))


def reference(labels: Path, results: Path, limit: int) -> list[float]:
    truth = LVIS(str(labels))
    evaluation = LVISEval(truth, LVISResults(truth, str(results), max_dets=limit), "bbox")
    evaluation.run()
    return [float(v) for v in evaluation.results.values()]


def main(hdet: str, scratch: Path) -> None:
    labels, results, worst = scratch / "labels.json", scratch / "results.json", 0.0
    for seed in range(CASES):
        write_case(seed, labels, results)
        flags = ["--max-detections", "20"] if seed % 4 == 3 else []
        command = [hdet, "eval", "--dataset", str(labels), "--results", str(results), "--protocol", "lvis", "--intervals", "never", "--json", *flags]
        ours = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["stats"]
        theirs = reference(labels, results, 20 if flags else 300)
        worst = max(worst, *(abs(a - b) for a, b in zip(ours, theirs, strict=True)))
        if not worst <= TOLERANCE:
            sys.exit(f"case {seed} differs:\nhdet {ours}\nlvis {theirs}")
    print(f"{CASES} random cases: largest difference {worst:.1e}")


if __name__ == "__main__":
    vars(numpy)["float"] = float  # lvis 0.5.3 uses this alias, which NumPy has dropped
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
