"""Runs the wheel's litert-benchmark, and names the operators that XNNPACK left, which it does not."""

import json
import sys
from pathlib import Path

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


def main() -> None:
    sys.argv.append(f"--result_json={RESULT_FILE}")
    benchmark_litert_model.main()

    result = json.loads(RESULT_FILE.read_text())
    if not result["fully_accelerated"] and result["accelerators"] == ["CPU"]:
        for operator in undelegated_operators(benchmark_litert_model.parse_args().model):
            print(f"Not delegated: {operator}")


if __name__ == "__main__":
    main()
