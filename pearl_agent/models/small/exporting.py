"""Writes a small model's towers for ONNX Runtime, with their large products in 8 bits.

It is run as a program, `KIND MODEL FOLDER`, because exporting changes torch's global state.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper, save

from pearl_agent.errors import InputError
from pearl_agent.models.rotation import BLOCK, LEVELS, hadamard, is_worth_rounding
from pearl_agent.models.small.networks import BAD_MODEL
from pearl_agent.models.small.towers import TOWERS, Towers

_OPSET = 20
_LARGE_TABLE = 1 << 24


def export(towers: Towers, folder: Path) -> None:
    picture = torch.zeros(1, towers.side, towers.side, 3, dtype=torch.uint8)
    _export(towers.pictures, picture, folder / "pictures.onnx")
    if towers.words:
        sentence = torch.tensor([towers.tokenizer.encode("a").ids])
        _export(towers.words, sentence, folder / "words.onnx")
        towers.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def _export(module: torch.nn.Module, example: torch.Tensor, path: Path) -> None:
    program = torch.onnx.export(module.eval(), (example,), opset_version=_OPSET, dynamo=True)
    model = program.model_proto
    _Rounding(model.graph).apply()
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    # Weights in a file of their own are mapped, so the unused rows of a vocabulary take no memory.
    save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")


class _Rounding:
    """Rewrites a graph in place. `rotation.py` has the idea."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._nodes: list[Any] = []
        self._scaled: dict[str, tuple[str, str]] = {}

    def apply(self) -> None:
        for node in self._graph.node:
            if node.op_type == "Gelu":
                # The exact function is the faster one here, and differs by less than the rounding.
                self._add("Gelu", node.input[0], output=node.output[0])
            elif node.op_type == "MatMul" and self._is_large_layer(node.input[1]):
                self._round_product(node)
            elif node.op_type == "Gather" and np.prod(self._shape(node.input[0])) > _LARGE_TABLE:
                table = self._constant(self._array(node.input[0]).astype(np.float16))
                rows = self._add("Gather", table, node.input[1])
                self._add("Cast", rows, output=node.output[0], to=TensorProto.FLOAT)
            else:
                self._nodes.append(node)
        used = {name for node in self._nodes for name in node.input}
        weights = [tensor for name, tensor in self._weights.items() if name in used]
        graph = self._graph
        graph.CopyFrom(helper.make_graph(self._nodes, "tower", graph.input, graph.output, weights))

    def _round_product(self, node: Any) -> None:
        matrix = self._array(node.input[1])
        rotated = (hadamard() @ matrix.reshape(-1, BLOCK, matrix.shape[1])).reshape(matrix.shape)
        steps = np.maximum(np.abs(rotated).max(axis=0), 1e-12) / LEVELS
        rounded = self._constant(np.round(rotated / steps).astype(np.int8))
        if node.input[0] not in self._scaled:
            self._scaled[node.input[0]] = self._rotate_and_scale(node.input[0])
        tokens, sizes = self._scaled[node.input[0]]
        product = self._add(
            "DynamicQuantizeMatMul", tokens, rounded, self._constant(steps), domain="com.microsoft"
        )
        self._add("Mul", product, sizes, output=node.output[0])

    def _rotate_and_scale(self, inputs: str) -> tuple[str, str]:
        """Tokens whose largest value is 1, and what each was divided by."""
        blocks = self._add("Reshape", inputs, self._constant(np.array([-1, BLOCK])))
        turned = self._add("MatMul", blocks, self._constant(hadamard()))
        rotated = self._add("Reshape", turned, self._add("Shape", inputs))
        largest = self._add("ReduceMax", self._add("Abs", rotated), self._constant(np.array([-1])))
        sizes = self._add("Max", largest, self._constant(np.array(1e-12, np.float32)))
        return self._add("Mul", rotated, self._add("Reciprocal", sizes)), sizes

    def _is_large_layer(self, name: str) -> bool:
        return len(shape := self._shape(name)) == 2 and is_worth_rounding(*shape)

    def _shape(self, name: str) -> list[int]:
        return list(self._weights[name].dims) if name in self._weights else []

    def _array(self, name: str) -> Any:
        return numpy_helper.to_array(self._weights[name])

    def _constant(self, array: Any) -> str:
        name = f"constant_{len(self._weights)}"
        self._weights[name] = numpy_helper.from_array(array, name)
        return name

    def _add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"step_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


if __name__ == "__main__":
    kind, name, folder = sys.argv[1:]
    try:
        export(TOWERS[kind](name), Path(folder))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_MODEL)
