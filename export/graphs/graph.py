"""Writing an ONNX graph as text, round a network that can be taken out again."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper, parser

OPSET = 17
_IR_VERSION = 8
_NETWORK = "network/"

Shape = Sequence[int | str]


class Graph:
    """Each step reads values by name, and adds its own."""

    def __init__(self, name: str, shape: Shape) -> None:
        """Its one input has this `name`, and this `shape` for each of a batch."""
        given = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *shape])
        self._model = helper.make_model(
            helper.make_graph([], "radioclf", [given], []),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
            producer_name="radioclf",
        )
        self._graph = self._model.graph
        self._steps = 0

    def add(self, text: str, **constants: ArrayLike) -> None:
        """Add nodes in ONNX's text syntax. The `constants` are known to these nodes alone."""
        self._steps += 1
        own = {name: f"step{self._steps}/{name}" for name in constants}
        nodes = parser.parse_graph(f"step () => () {{ {text} }}").node
        _rename(nodes, lambda name: own.get(name, name))
        self._graph.node.extend(nodes)
        for name, given in constants.items():
            values = np.asarray(given)
            if values.dtype.kind != "b":
                values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
            self._graph.initializer.append(numpy_helper.from_array(values, own[name]))

    def add_network(self, network: bytes, source: str) -> list[str]:
        """Run a network on `source`. Returns its outputs, which go on as ``network_NAME``."""
        inner = onnx.load_from_string(network).graph
        _rename_all(inner, lambda name: _NETWORK + name)
        self._graph.node.append(helper.make_node("Identity", [source], [inner.input[0].name]))
        self._graph.node.extend(inner.node)
        self._graph.initializer.extend(inner.initializer)
        self._graph.value_info.extend([*inner.input, *inner.output])
        names = [output.name.removeprefix(_NETWORK) for output in inner.output]
        for name in names:
            node = helper.make_node("Identity", [_NETWORK + name], [f"network_{name}"])
            self._graph.node.append(node)
        return names

    def give(self, name: str, *shape: int | str, is_boolean: bool = False) -> None:
        """Make a value an output, of this `shape` for each of a batch."""
        kind = onnx.TensorProto.BOOL if is_boolean else onnx.TensorProto.FLOAT
        self._graph.output.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))

    def serialised(self, metadata: Mapping[str, str] | None = None) -> bytes:
        helper.set_model_props(self._model, dict(metadata or {}))
        return self._model.SerializeToString()


def network_in(weights: bytes) -> bytes:
    """Take out the network that `Graph.add_network` was given."""
    model = onnx.load_from_string(weights)
    graph = model.graph
    # The first node only hands the network its input.
    _, *nodes = (node for node in graph.node if node.output[0].startswith(_NETWORK))
    constants = [tensor for tensor in graph.initializer if tensor.name.startswith(_NETWORK)]
    given, *outputs = graph.value_info
    graph.CopyFrom(helper.make_graph(nodes, "network", [given], outputs, constants))
    _rename_all(graph, lambda name: name.removeprefix(_NETWORK))
    del model.metadata_props[:]
    return model.SerializeToString()


def _rename_all(graph: onnx.GraphProto, new: Callable[[str], str]) -> None:
    _rename(graph.node, new)
    for value in (*graph.input, *graph.output, *graph.initializer):
        value.name = new(value.name)


def _rename(nodes: Iterable[onnx.NodeProto], new: Callable[[str], str]) -> None:
    for node in nodes:
        for names in (node.input, node.output):
            # An empty name stands for an optional value that is left out.
            names[:] = [name and new(name) for name in names]
