"""The peers' side of the benchmarks. Each job prints a JSON list of numbers."""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.neural_network import BernoulliRBM

Array = NDArray[np.float32]


def gemm(shapes: str) -> list[float]:
    """The best seconds of 200 for each product."""
    rng = np.random.default_rng(0)
    best: list[float] = []
    for s in json.loads(shapes):
        a = rng.random((s["K"], s["M"]) if s["TurnA"] else (s["M"], s["K"]), dtype=np.float32)
        b = rng.random((s["N"], s["K"]) if s["TurnB"] else (s["K"], s["N"]), dtype=np.float32)
        c = np.zeros((s["M"], s["N"]), dtype=np.float32)
        times: list[float] = []
        for _ in range(200):
            start = time.perf_counter()
            np.matmul(a.T if s["TurnA"] else a, b.T if s["TurnB"] else b, out=c)
            times.append(time.perf_counter() - start)
        best.append(min(times))
    return best


def rbm(images: str) -> list[float]:
    """The processor seconds of one epoch."""
    x = np.fromfile(images, np.uint8, offset=16).reshape(-1, 784).astype(np.float32) / 255
    model = BernoulliRBM(n_components=500, batch_size=100, n_iter=1, random_state=0)
    start = time.process_time()
    model.fit(x)
    assert model.components_.dtype == np.float32
    return [time.process_time() - start]


def perplexity(topics: Array, seen: Array, hidden: Array) -> float:
    """Document completion: proportions from half of each document predict its other half."""
    topics = topics / topics.sum(axis=1, keepdims=True)
    theta = np.ones((len(seen), len(topics)), dtype=np.float32)
    for _ in range(100):
        theta = theta * ((seen / (theta @ topics)) @ topics.T) + 0.1
    theta /= theta.sum(axis=1, keepdims=True)
    return float(np.exp(-(hidden * np.log(theta @ topics)).sum() / hidden.sum()))


def lda(folder: str) -> list[float]:
    """Our two perplexities, then processor seconds and perplexity for as many topics as ours, and for the default 10."""
    names = ("topics", "inferred", "train", "seen", "hidden")
    ours, inferred, train, seen, hidden = (np.load(f"{folder}/{name}.npy") for name in names)
    figures = [perplexity(ours, seen, hidden), perplexity(inferred, seen, hidden)]
    for topics in (len(ours), 10):
        model = LatentDirichletAllocation(n_components=topics, random_state=0)
        counts = csr_matrix(train)
        start = time.process_time()
        model.fit(counts)
        figures += [time.process_time() - start, perplexity(model.components_, seen, hidden)]
    return figures


def tables(folder: str) -> list[float]:
    """Writes three tables that come with scikit-learn, in their own units."""
    for name, table in (("wine", load_wine()), ("breast_cancer", load_breast_cancer()), ("diabetes", load_diabetes(scaled=False))):
        np.save(f"{folder}/{name}.npy", table.data.astype(np.float32))
    return []


print(json.dumps({"gemm": gemm, "rbm": rbm, "lda": lda, "tables": tables}[sys.argv[1]](sys.argv[2])))
