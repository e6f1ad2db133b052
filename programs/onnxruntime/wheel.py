"""Times a model on ONNX Runtime's Python package, which has no onnxruntime_perf_test.

It takes the main options of that program, and prints its figures under the same labels.
"""

import argparse
import statistics
import time
from typing import Any

import numpy
import onnxruntime

CPU = "CPUExecutionProvider"
# ONNX's names for types that NumPy calls otherwise.
NUMPY_TYPES = {"float": "float32", "double": "float64"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("-e", dest="provider", default="cpu")
    parser.add_argument("-x", dest="threads", type=int, default=0)
    parser.add_argument("-r", dest="iterations", type=int, default=20)
    parser.add_argument("-p", dest="profile", metavar="PREFIX")
    parser.add_argument("-f", dest="sizes", metavar="DIMENSION:SIZE", action="append", default=[])
    parser.add_argument("--seed", type=int, help="of the inputs; the outputs go to output-SEED.npy")
    arguments = parser.parse_args()
    if arguments.iterations < 1:
        parser.error("ITERATIONS must be at least 1")
    return arguments


def provider_named(name: str) -> str:
    wanted = name.lower().removesuffix("executionprovider") + "executionprovider"
    known: list[str] = onnxruntime.get_all_providers()
    return next((provider for provider in known if provider.lower() == wanted), name)


def open_session(arguments: argparse.Namespace) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    if arguments.profile:
        options.enable_profiling = True
        options.profile_file_prefix = arguments.profile
    for assignment in arguments.sizes:
        dimension, _, size = assignment.rpartition(":")
        options.add_free_dimension_override_by_name(dimension, int(size))

    provider = provider_named(arguments.provider)
    # XNNPACK has threads of its own.
    is_xnnpack = provider == "XnnpackExecutionProvider"
    settings = {"intra_op_num_threads": str(arguments.threads)} if is_xnnpack else {}
    providers: list[Any] = [CPU] if provider == CPU else [(provider, settings), CPU]
    return onnxruntime.InferenceSession(arguments.model, options, providers=providers)


def seeded_inputs(session: Any, seed: int) -> dict[str, Any]:
    """Integers are often indexes or masks, for which 1 is always valid."""
    random = numpy.random.default_rng(seed)
    inputs = {}
    for tensor in session.get_inputs():
        shape = [size if isinstance(size, int) else 1 for size in tensor.shape]
        kind = tensor.type.removeprefix("tensor(").removesuffix(")")
        dtype = numpy.dtype(NUMPY_TYPES.get(kind, kind))
        values = random.uniform(-1, 1, shape) if dtype.kind == "f" else numpy.ones(shape)
        inputs[tensor.name] = values.astype(dtype)
    return inputs


def seconds_of_one_run(session: Any, inputs: dict[str, Any]) -> float:
    start = time.perf_counter()
    session.run(None, inputs)
    return time.perf_counter() - start


def save_outputs(session: Any, inputs: dict[str, Any], seed: int) -> None:
    outputs = [numpy.ravel(output) for output in session.run(None, inputs)]
    numpy.save(f"output-{seed}.npy", numpy.concatenate(outputs))


def main() -> None:
    arguments = parse_arguments()
    print(f"ONNX Runtime version: {onnxruntime.__version__}")
    start = time.perf_counter()
    session = open_session(arguments)
    print(f"Session creation time cost: {time.perf_counter() - start} s")

    inputs = seeded_inputs(session, arguments.seed or 0)
    print(f"First inference time cost: {seconds_of_one_run(session, inputs)} s")
    times = [seconds_of_one_run(session, inputs) for _ in range(arguments.iterations)]
    if arguments.profile:
        session.end_profiling()
    if arguments.seed is not None:
        save_outputs(session, inputs, arguments.seed)

    print(f"Min Latency: {min(times)} s")
    print(f"Max Latency: {max(times)} s")
    print(f"P50 Latency: {statistics.median(times)} s")
    print(f"Average inference time cost: {statistics.fmean(times)} s")


if __name__ == "__main__":
    main()
