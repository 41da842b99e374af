"""Several ONNX models as one, which gives the mean of their answers and all their embeddings."""

from collections.abc import Sequence

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import compose, helper, numpy_helper

from radioclf.model.cnn import Outputs
from radioclf.model.preprocessing.becker import central

# Protocol buffers stop at 2 GiB. The rest of it is for the graph.
MAX_BYTES = 2**31 - 2**24


def crop(inputs: NDArray[np.float32], shape: list[int]) -> NDArray[np.float32]:
    """What a member that takes a smaller central crop sees of the ensemble's inputs."""
    if list(inputs.shape[1:]) == shape:
        return inputs
    window = _window(inputs.shape[1], shape[0])
    return np.ascontiguousarray(inputs[:, window, window])


def mean_of(members: Sequence[bytes], shape: list[int]) -> bytes:
    """`shape` is the largest of the members' inputs."""
    inputs = helper.make_tensor_value_info("inputs", onnx.TensorProto.FLOAT, ["batch", *shape])
    merged = helper.make_model(helper.make_graph([], "ensemble", [inputs], []))
    graph = merged.graph
    for number, weights in enumerate(members):
        member = onnx.load_from_string(weights)
        names = [output.name for output in member.graph.output]
        compose.add_prefix(member, f"member{number}/", inplace=True)
        _feed(graph, member.graph.input[0], shape)
        graph.node.extend(member.graph.node)
        graph.initializer.extend(member.graph.initializer)
    for name in names:
        parts = [f"member{number}/{name}" for number in range(len(members))]
        is_joined = name == "embedding"
        graph.node.append(
            helper.make_node("Concat", parts, [name], axis=1)
            if is_joined
            else helper.make_node("Mean", parts, [name])
        )
        graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    merged.ir_version = member.ir_version
    del merged.opset_import[:]
    merged.opset_import.extend(member.opset_import)
    return merged.SerializeToString()


def merged_outputs(members: Sequence[Outputs]) -> Outputs:
    """What `mean_of` should give, from what its members give."""
    parts = {name: [member[name] for member in members] for name in members[0]}
    return {
        name: np.hstack(each) if name == "embedding" else np.mean(each, axis=0)
        for name, each in parts.items()
    }


def member_of(ensemble: bytes, number: int) -> bytes:
    """One of the models that `mean_of` was given, with the ensemble's input."""
    model = onnx.load_from_string(ensemble)
    prefix = f"member{number}/"
    graph = model.graph
    nodes = [node for node in graph.node if node.output[0].startswith(prefix)]
    nodes += [helper.make_node("Identity", [prefix + o.name], [o.name]) for o in graph.output]
    weights = [tensor for tensor in graph.initializer if tensor.name.startswith(prefix)]
    graph.CopyFrom(helper.make_graph(nodes, "member", graph.input, graph.output, weights))
    return model.SerializeToString()


def _feed(graph: onnx.GraphProto, wanted: onnx.ValueInfoProto, shape: list[int]) -> None:
    window = _window(shape[0], wanted.type.tensor_type.shape.dim[1].dim_value)
    limits = {"starts": [window.start] * 2, "ends": [window.stop] * 2, "axes": [1, 2]}
    if window.stop - window.start == shape[0]:
        graph.node.append(helper.make_node("Identity", ["inputs"], [wanted.name]))
        return
    constants = [
        numpy_helper.from_array(np.array(values, np.int64), f"{wanted.name}/{name}")
        for name, values in limits.items()
    ]
    graph.initializer.extend(constants)
    sources = ["inputs", *(constant.name for constant in constants)]
    graph.node.append(helper.make_node("Slice", sources, [wanted.name]))


def _window(outer: int, inner: int) -> slice:
    start = central(inner).start - central(outer).start
    return slice(start, start + inner)
