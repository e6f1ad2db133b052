"""Runs the wheel's litert-benchmark, and adds what that lacks: the operators that XNNPACK left, and the outputs."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import benchmark_litert_model

RESULT_FILE = Path("litert-result.json")


def undelegated_operators(model: str) -> list[str]:
    """Follows the graph back from its outputs. Delegated nodes stay listed, but lie on no path."""
    interpreter = Interpreter(model)
    interpreter.allocate_tensors()
    names = {tensor["index"]: tensor["name"] for tensor in interpreter.get_tensor_details()}
    # A delegate's nodes come last, so they take the place of those that they stand for.
    makers = {tensor: node for node in interpreter._get_ops_details() for tensor in node["outputs"]}

    reached = {}
    tensors = [tensor["index"] for tensor in interpreter.get_output_details()]
    while tensors:
        node = makers.get(tensors.pop())
        if node is not None and node["index"] not in reached:
            reached[node["index"]] = node
            tensors.extend(node["inputs"])

    left = [node for _, node in sorted(reached.items()) if node["op_name"] != "DELEGATE"]
    return [f"{names.get(node['outputs'][0])} ({node['op_name']})" for node in left]


def real_values(interpreter: Any, tensor: dict[str, Any]) -> Any:
    scale, zero_point = tensor["quantization"]
    values = interpreter.get_tensor(tensor["index"]).ravel()
    return (values.astype(numpy.float32) - zero_point) * scale if scale else values


def save_outputs(model: str, threads: int, seed: int) -> None:
    """Integers that are not quantized are often indexes or masks, for which 1 is always valid."""
    interpreter = Interpreter(model, num_threads=threads)
    interpreter.allocate_tensors()
    random = numpy.random.default_rng(seed)
    for tensor in interpreter.get_input_details():
        dtype = numpy.dtype(tensor["dtype"])
        values = random.uniform(-1, 1, tensor["shape"])
        scale, zero_point = tensor["quantization"]
        if scale:
            values = (values / scale + zero_point).round().clip(numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
        elif dtype.kind != "f":
            values = numpy.ones(tensor["shape"])
        interpreter.set_tensor(tensor["index"], values.astype(dtype))

    interpreter.invoke()
    outputs = [real_values(interpreter, tensor) for tensor in interpreter.get_output_details()]
    numpy.save(f"output-{seed}.npy", numpy.concatenate(outputs))


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--seed", type=int)
    own, sys.argv[1:] = parser.parse_known_args()
    if own.seed is not None and {"--use_gpu", "--use_npu"} & set(sys.argv):
        parser.error("SEED works only on the CPU")

    sys.argv.append(f"--result_json={RESULT_FILE}")
    benchmark_litert_model.main()

    result = json.loads(RESULT_FILE.read_text())
    if not result["fully_accelerated"] and result["accelerators"] == ["CPU"]:
        for operator in undelegated_operators(benchmark_litert_model.parse_args().model):
            print(f"Not delegated: {operator}")
    if own.seed is not None:
        arguments = benchmark_litert_model.parse_args()
        save_outputs(arguments.model, arguments.num_threads, own.seed)


if __name__ == "__main__":
    main()
