"""pycocotools as a command: reference.py LABELS loads a file; with RESULTS it prints the twelve figures."""

import contextlib
import io
import json
import sys
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def stats(labels: Path, results: Path) -> list[float]:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(labels))
        evaluation = COCOeval(truth, truth.loadRes(str(results)), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return [float(v) for v in evaluation.stats]


if __name__ == "__main__":
    if len(sys.argv) == 2:
        COCO(sys.argv[1])
    else:
        print(json.dumps({"stats": stats(Path(sys.argv[1]), Path(sys.argv[2]))}))
