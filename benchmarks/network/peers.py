"""Times DINOv2 in ONNX Runtime and PyTorch for benchmarks/speed: peers.py WEIGHTS FOLDER.

FOLDER keeps the graphs. Each line of input gets one number:

    load THREADS PICTURE    makes every peer ready for that picture; 0
    time PEER               the seconds of one pass
    cosine PEER             its cells' mean cosine to PyTorch's in float32
"""

import contextlib
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import graphs
import numpy as np
import onnxruntime
import pictures
import torch
from transformers import Dinov2Model
from transformers.utils import logging

Peer = Callable[[], graphs.Floats]


def run_torch(model: torch.nn.Module, pixels: torch.Tensor) -> graphs.Floats:
    with torch.inference_mode():
        return np.asarray(model(pixels).last_hidden_state)


def open_graph(path: Path, pixels: torch.Tensor, threads: int) -> Peer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda: np.asarray(session.run(None, {"pixels": pixels.numpy()})[0])


def load(weights: Path, folder: Path, picture: Path, threads: int) -> dict[str, Peer]:
    torch.set_num_threads(threads)
    model, pixels = Dinov2Model.from_pretrained(weights).eval(), pictures.load(picture)
    quantised = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})
    peers: dict[str, Peer] = {"torch": partial(run_torch, model, pixels), "torch-8": partial(run_torch, quantised, pixels)}
    for name, write in (("onnx", partial(graphs.export, model)), ("fused", partial(graphs.fuse, model, weights / "model.safetensors"))):
        exact, rounded = (folder / f"{picture.stem}-{name}{bits}.onnx" for bits in ("", "-8"))
        if not rounded.exists():
            write(pixels, exact)
            graphs.quantise(exact, rounded)
        peers[name], peers[name + "-8"] = open_graph(exact, pixels, threads), open_graph(rounded, pixels, threads)
    return peers


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable_progress_bar()
    weights, folder = map(Path, sys.argv[1:])
    peers: dict[str, Peer] = {}
    for line in sys.stdin:
        answer = 0.0
        match line.rstrip("\n").split(" ", 2):
            case ["load", threads, picture]:
                peers.clear()
                with contextlib.redirect_stdout(sys.stderr):
                    peers = load(weights, folder, Path(picture), int(threads))
            case ["time", name]:
                start = time.perf_counter()
                peers[name]()
                answer = time.perf_counter() - start
            case ["cosine", name]:
                answer = pictures.cosines(peers[name]()[0, 1:], peers["torch"]()[0, 1:]).mean()
        if torch.get_num_threads() > 1:
            time.sleep(0.25)  # idle threads spin for a while, which would slow whoever runs next
        print(answer, flush=True)


if __name__ == "__main__":
    main()
