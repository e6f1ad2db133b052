"""Writes the tiny models with random weights that the tests run: tiny-models.py FOLDER

Each of ONNX and .tflite is a stack of four convolutions, in three variants:

plain     every backend has all its operators
heavy     the third convolution has a 7x7 window in place of 3x3
stray     there is also an operator that neither XNNPACK nor ArmCL has
"""

import sys
from pathlib import Path
from typing import Any

import flatbuffers
import gguf
import numpy
import onnx
from ai_edge_litert import schema_py_generated as tflite

CHANNELS = 16
WINDOWS = {"plain": [3, 3, 3, 3], "heavy": [3, 3, 7, 3], "stray": [3, 3, 3, 3]}
RANDOM = numpy.random.default_rng(1)


def weights(*shape: int) -> Any:
    return RANDOM.normal(0, 0.05, shape).astype(numpy.float32)


def onnx_model(variant: str, side: int) -> bytes:
    nodes, constants, last = [], [], "image"
    for number, window in enumerate(WINDOWS[variant], 1):
        name = f"conv{number}"
        constants.append(onnx.numpy_helper.from_array(weights(CHANNELS, CHANNELS, window, window), f"{name}.w"))
        attributes = {"kernel_shape": [window] * 2, "pads": [window // 2] * 4}
        nodes.append(onnx.helper.make_node("Conv", [last, f"{name}.w"], [name], name, **attributes))
        last = name
    if variant == "stray":
        nodes.append(onnx.helper.make_node("Cos", [last], ["stray"], "stray"))
        last = "stray"

    shape = ["batch", CHANNELS, side, side]
    ends = [[onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)] for name in ("image", last)]
    graph = onnx.helper.make_graph(nodes, variant, *ends, constants)
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


class FlatGraph:
    """A chain of operators that all keep the image's shape."""

    def __init__(self, side: int) -> None:
        self.shape = [1, side, side, CHANNELS]
        self.graph = tflite.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.model = tflite.ModelT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [tflite.BufferT()], []
        self.graph.inputs = self.graph.outputs = [self.add_tensor("image")]

    def add_tensor(self, name: str, constant: Any = None) -> int:
        tensor = tflite.TensorT()
        tensor.name, tensor.shape = name, self.shape
        if constant is not None:
            tensor.shape, tensor.buffer = list(constant.shape), len(self.model.buffers)
            tensor.type = getattr(tflite.TensorType, constant.dtype.name.upper())
            self.model.buffers.append(tflite.BufferT())
            self.model.buffers[-1].data = list(constant.tobytes())
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def append(self, name: str, code: int, options: Any, constants: list[Any]) -> None:
        kind = tflite.OperatorCodeT()
        kind.builtinCode = kind.deprecatedBuiltinCode = code
        operator = tflite.OperatorT()
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.builtinOptions = options
        operator.builtinOptionsType = getattr(tflite.BuiltinOptions, type(options).__name__.removesuffix("T"))
        more = [self.add_tensor(f"{name}.{index}", constant) for index, constant in enumerate(constants)]
        operator.inputs = self.graph.outputs + more
        operator.outputs = self.graph.outputs = [self.add_tensor(name)]
        self.model.operatorCodes.append(kind)
        self.graph.operators.append(operator)

    def pack(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def tflite_model(variant: str, side: int) -> bytes:
    graph = FlatGraph(side)
    for number, window in enumerate(WINDOWS[variant], 1):
        options = tflite.Conv2DOptionsT()
        options.strideH = options.strideW = 1
        constants = [weights(CHANNELS, window, window, CHANNELS), weights(CHANNELS)]
        graph.append(f"conv{number}", tflite.BuiltinOperator.CONV_2D, options, constants)
    if variant == "stray":
        axis = numpy.array([2], numpy.int32)
        graph.append("stray", tflite.BuiltinOperator.REVERSE_V2, tflite.ReverseV2OptionsT(), [axis])
    return graph.pack()


def write_gguf(path: Path) -> None:
    """One block of a Llama with no vocabulary."""
    width = 64
    writer = gguf.GGUFWriter(path, "llama")
    counts = {"block_count": 1, "context_length": 256, "attention.head_count": 1}
    for key, value in {**counts, "embedding_length": width, "feed_forward_length": width, "vocab_size": width}.items():
        writer.add_uint32(f"llama.{key}", value)
    writer.add_float32("llama.attention.layer_norm_rms_epsilon", 1e-6)
    writer.add_string("tokenizer.ggml.model", "no_vocab")

    in_block = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_gate", "ffn_down"]
    q4_0 = gguf.GGMLQuantizationType.Q4_0
    for name in ["token_embd", *(f"blk.0.{part}" for part in in_block)]:
        writer.add_tensor(f"{name}.weight", gguf.quantize(weights(width, width), q4_0), raw_dtype=q4_0)
    for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
        writer.add_tensor(f"{name}.weight", 1 + weights(width))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for variant in WINDOWS:
        (folder / f"{variant}.onnx").write_bytes(onnx_model(variant, side=96))
        # Arm NN runs this one under an emulator.
        (folder / f"{variant}.tflite").write_bytes(tflite_model(variant, side=32))
    write_gguf(folder / "plain.gguf")


if __name__ == "__main__":
    main()
