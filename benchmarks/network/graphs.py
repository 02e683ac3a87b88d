"""Writes DINOv2 as ONNX graphs for one square grid, for peers.py to time."""

from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file
from transformers import Dinov2Model

Floats = NDArray[np.float32]
CONTRIB = "com.microsoft"
OPSET = 17


class Cells(torch.nn.Module):
    """The model with one input and one output."""

    def __init__(self, model: Dinov2Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        cells: torch.Tensor = self.model(pixels).last_hidden_state
        return cells


def export(model: Dinov2Model, pixels: torch.Tensor, path: Path) -> None:
    """Writes what PyTorch's exporter makes, for ONNX Runtime to optimise as it loads it."""
    torch.onnx.export(Cells(model).eval(), (pixels,), str(path), input_names=["pixels"], opset_version=OPSET, dynamo=False)


class Graph:
    """Collects nodes. An input is another node's name, or a constant."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def name(self, value: str | NDArray[np.float32 | np.int64]) -> str:
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, op: str, *inputs: str | NDArray[np.float32 | np.int64], domain: str = "", **attributes: float | list[int]) -> str:
        output = f"node{len(self.nodes)}"
        node = helper.make_node(op, [self.name(value) for value in inputs], [output], output, domain=domain)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return output


def add_block(g: Graph, x: str, w: dict[str, Floats], heads: int) -> str:
    def norm(x: str, name: str) -> str:
        return g.add("LayerNormalization", x, w[name + ".weight"], w[name + ".bias"], epsilon=1e-6)

    def scaled(x: str, name: str, scale: Floats) -> str:
        return g.add("Add", g.add("MatMul", x, w[name + ".weight"].T * scale), w[name + ".bias"] * scale)

    y, names = norm(x, "norm1"), ["attention.attention." + part for part in ("query", "key", "value")]
    parts = [g.add("MatMul", y, w[name + ".weight"].T) for name in names]
    y = g.add("MultiHeadAttention", *parts, np.concatenate([w[name + ".bias"] for name in names]), domain=CONTRIB, num_heads=heads)
    x = g.add("Add", x, scaled(y, "attention.output.dense", w["layer_scale1.lambda1"]))
    y = g.add("BiasGelu", g.add("MatMul", norm(x, "norm2"), w["mlp.fc1.weight"].T), w["mlp.fc1.bias"], domain=CONTRIB)
    return g.add("Add", x, scaled(y, "mlp.fc2", w["layer_scale2.lambda1"]))


def fuse(model: Dinov2Model, weights: Path, pixels: torch.Tensor, path: Path) -> None:
    """Writes the graph with ONNX Runtime's own fused attention and GELU, and with LayerScale and the positions folded in."""
    w, g, config = load_file(weights), Graph(), model.config
    patches = w["embeddings.patch_embeddings.projection.weight"]
    with torch.no_grad():
        start = model.embeddings(torch.zeros_like(pixels)).numpy()
    x = g.add("Reshape", g.add("Conv", "pixels", patches, strides=[14, 14]), np.array([1, len(patches), -1]))
    x = g.add("Concat", start[:, :1], g.add("Add", g.add("Transpose", x, perm=[0, 2, 1]), start[:, 1:]), axis=1)
    for i in range(config.num_hidden_layers):
        prefix = f"encoder.layer.{i}."
        x = add_block(g, x, {name.removeprefix(prefix): value for name, value in w.items()}, config.num_attention_heads)
    x = g.add("LayerNormalization", x, w["layernorm.weight"], w["layernorm.bias"], epsilon=1e-6)
    source = helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, list(pixels.shape))
    result = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, list(start.shape))
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)]
    onnx.save(helper.make_model(helper.make_graph(g.nodes, "dinov2", [source], [result], g.constants), opset_imports=opsets, ir_version=8), path)


def quantise(source: Path, path: Path) -> None:
    """Writes a graph with its linear layers in 8 bits."""
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(source, path, op_types_to_quantize=["MatMul"], per_channel=True, weight_type=QuantType.QInt8, extra_options=options)
