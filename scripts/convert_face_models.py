"""Rebuild the ONNX face models from the .tflite files in the mediapipe 0.10.21 wheel.

    pip install onnx tflite flatbuffers ai-edge-litert
    pip download --no-deps mediapipe==0.10.21
    python scripts/convert_face_models.py mediapipe-0.10.21-*.whl src/lipread/assets/face

The graphs become channels-first, opset 17. The mesh's three MediaPipe-only operators are rewritten
with standard ones, and its eye and iris branches are dropped.
"""

import sys
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import onnx
import tflite
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers
from onnx import helper, numpy_helper

Outputs = dict[str, tuple[str, list[int]]]  # TFLite's name: our name and shape

MODELS: dict[str, tuple[str, Outputs]] = {
    "detect_short": (
        "face_detection/face_detection_short_range.tflite",
        {"regressors": ("boxes", [896, 16]), "classificators": ("logits", [896])},
    ),
    "detect_full": (
        "face_detection/face_detection_full_range_sparse.tflite",
        {"Identity": ("boxes", [2304, 16]), "Identity_1": ("logits", [2304])},
    ),
    "mesh_lips": (
        "face_landmark/face_landmark_with_attention.tflite",
        {
            "output_mesh_identity": ("mesh", [468, 3]),
            "conv_faceflag": ("logit", [1]),
            "output_lips": ("lips", [80, 2]),
        },
    ),
}


class Source:
    """A TFLite graph. Tensors are known by their index."""

    def __init__(self, content: bytes) -> None:
        self.model = tflite.Model.GetRootAsModel(content, 0)
        self.graph = self.model.Subgraphs(0)
        operators = map(self.graph.Operators, range(self.graph.OperatorsLength()))
        self.producers = {operator.Outputs(0): operator for operator in operators}
        if any(self.kind(tensor) == "DENSIFY" for tensor in self.producers):
            self.densified = Interpreter(
                model_content=content,
                experimental_preserve_all_tensors=True,
                experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            )
            self.densified.allocate_tensors()
            self.densified.invoke()

    def kind(self, tensor: int) -> str:
        code = self.model.OperatorCodes(self.producers[tensor].OpcodeIndex())
        return (code.CustomCode() or b"").decode() or tflite.opcode2name(code.BuiltinCode())

    def shape(self, tensor: int) -> list[int]:
        return self.graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def options(self, tensor: int, kind: type) -> Any:  # noqa: ANN401
        options, table = kind(), self.producers[tensor].BuiltinOptions()
        options.Init(table.Bytes, table.Pos)
        return options

    def value(self, tensor: int) -> np.ndarray:
        if tensor in self.producers:
            if self.kind(tensor) == "DENSIFY":
                return self.densified.get_tensor(tensor)
            assert self.kind(tensor) == "DEQUANTIZE"
            return self.value(self.producers[tensor].Inputs(0))
        stored = self.graph.Tensors(tensor)
        dtype = [np.float32, np.float16, np.int32][stored.Type()]
        return (
            self.model.Buffers(stored.Buffer())
            .DataAsNumpy()
            .view(dtype)
            .reshape(self.shape(tensor))
        )


class Converter:
    """Builds the ONNX nodes that each asked-for tensor needs, and no others."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names = {source.graph.Inputs(0): "image"}

    def model(self, name: str, outputs: Outputs, origin: str) -> onnx.ModelProto:
        graph = self.source.graph
        tensors = {graph.Tensors(i).Name().decode(): i for i in graph.OutputsAsNumpy().tolist()}
        results = []
        for old, (new, shape) in outputs.items():
            shaped = self.op("Reshape", self.get(tensors[old]), self.ints(shape))
            self.nodes.append(helper.make_node("Identity", [shaped], [new]))
            results.append(helper.make_tensor_value_info(new, onnx.TensorProto.FLOAT, shape))
        shape = [1, 3, *self.source.shape(graph.Inputs(0))[1:3]]
        image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, shape)
        return helper.make_model(
            helper.make_graph(self.nodes, name, [image], results, self.constants),
            opset_imports=[helper.make_opsetid("", 17)],
            ir_version=8,
            doc_string=f"Converted from MediaPipe {origin} (Apache-2.0, Google)",
        )

    def op(self, kind: str, *inputs: str, **attributes: object) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def floats(self, values: object, dtype: type = np.float32) -> str:
        array = np.array(values, dtype, order="C")
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def ints(self, values: object) -> str:
        return self.floats(values, np.int64)

    def weights(self, values: np.ndarray) -> str:
        """Half-precision weights stay so on disk; the cast is folded when the model loads."""
        if values.dtype == np.float16:
            return self.op("Cast", self.floats(values, np.float16), to=onnx.TensorProto.FLOAT)
        return self.floats(values)

    def get(self, tensor: int) -> str:
        if tensor not in self.names:
            self.names[tensor] = self.build(
                tensor, *self.source.producers[tensor].InputsAsNumpy().tolist()
            )
        return self.names[tensor]

    def build(self, tensor: int, first: int, *rest: int) -> str:
        source, op, shape = self.source, self.op, self.source.shape(tensor)
        x = self.get(first)
        match source.kind(tensor):
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self.convolution(tensor, first, *rest)
            case "MAX_POOL_2D":
                options = source.options(tensor, tflite.Pool2DOptions)
                kernel = [options.FilterHeight(), options.FilterWidth()]
                return op("MaxPool", x, **self.window(first, kernel, options))
            case "RELU":
                return op("Relu", x)
            case "PRELU":
                # As depthwise convolutions: a real PRelu costs ONNX Runtime its fast x86 layout.
                slope = source.value(rest[0]).reshape(-1, 1, 1, 1).astype(np.float32)
                return op("Add", self.scale(x, slope), self.scale(op("Relu", x), 1 - slope))
            case "ADD":
                total = op("Add", x, self.get(rest[0]))
                if not source.producers[tensor].BuiltinOptions():
                    return total
                return self.activate(total, source.options(tensor, tflite.AddOptions))
            case "MUL":
                return op("Mul", x, self.floats(source.value(rest[0])))
            case "PAD":
                return op("Pad", x, self.ints(source.value(rest[0])[[0, 3, 1, 2]].T.ravel()))
            case "RESHAPE":
                if len(source.shape(first)) == 4 and source.shape(first)[1:3] != [1, 1]:
                    x = op("Transpose", x, perm=[0, 2, 3, 1])
                return op("Reshape", x, self.ints(shape))
            case "STRIDED_SLICE" if shape == source.shape(first):
                return x
            case "CONCATENATION" if len(shape) == 3:
                axis = source.options(tensor, tflite.ConcatenationOptions).Axis()
                return op("Concat", x, *map(self.get, rest), axis=axis)
            case "DEPTH_TO_SPACE":
                size = source.options(tensor, tflite.DepthToSpaceOptions).BlockSize()
                return op("DepthToSpace", x, blocksize=size)
            case "RESIZE_BILINEAR":
                assert source.options(tensor, tflite.ResizeBilinearOptions).HalfPixelCenters()
                return op("Resize", x, "", "", self.ints([1, shape[3], *shape[1:3]]), mode="linear")
            case "Landmarks2TransformMatrix":
                options = source.producers[tensor].CustomOptionsAsNumpy().tobytes()
                return self.lip_box(x, flexbuffers.Loads(options))
            case "TransformTensorBilinear":
                return self.warp(first, rest[0], *shape[1:3])
            case "TransformLandmarks":
                points = op("Concat", x, self.floats(np.tile([0, 1], (1, shape[1], 1))), axis=2)
                return self.transform(points, self.get(rest[0]))
        raise NotImplementedError(source.kind(tensor))

    def convolution(self, tensor: int, image: int, kernels: int, bias: int) -> str:
        depthwise = self.source.kind(tensor) != "CONV_2D"
        kind = tflite.DepthwiseConv2DOptions if depthwise else tflite.Conv2DOptions
        options = self.source.options(tensor, kind)
        weights = self.source.value(kernels).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        inputs = self.get(image), self.weights(weights), self.weights(self.source.value(bias))
        group = self.source.shape(image)[3] if depthwise else 1
        window = self.window(image, list(weights.shape[2:]), options)
        return self.activate(self.op("Conv", *inputs, group=group, **window), options)

    def window(self, image: int, kernel: list[int], options: Any) -> dict[str, list[int]]:  # noqa: ANN401
        sides = np.array(self.source.shape(image)[1:3])
        strides = np.array([options.StrideH(), options.StrideW()])
        padding = ((-(-sides // strides) - 1) * strides + kernel - sides).clip(0)
        padding *= options.Padding() != tflite.Padding.VALID
        pads = np.concatenate([padding // 2, padding - padding // 2])
        return {"kernel_shape": kernel, "strides": strides.tolist(), "pads": pads.tolist()}

    def activate(self, x: str, options: Any) -> str:  # noqa: ANN401
        assert options.FusedActivationFunction() in (0, 1)
        return self.op("Relu", x) if options.FusedActivationFunction() else x

    def scale(self, x: str, factors: np.ndarray) -> str:
        return self.op("Conv", x, self.floats(factors), kernel_shape=[1, 1], group=len(factors))

    def lip_box(self, mesh: str, options: dict[str, Any]) -> str:
        """The lips' rotated bounding box, as a matrix from their crop to the feature map."""
        assert options["target_rotation_radians"] == 0
        op, floats, ints = self.op, self.floats, self.ints
        points = op("Gather", op("Reshape", mesh, ints([468, 3])), ints([0, 1]), axis=1)
        right = op("Gather", points, ints([options["right_rotation_idx"]]))
        along = op("Sub", right, op("Gather", points, ints([options["left_rotation_idx"]])))
        along = op("Div", along, op("Max", op("ReduceL2", along), floats([1e-6])))
        rotation = op("Concat", along, op("MatMul", along, floats([[0, 1], [-1, 0]])), axis=0)
        inverse = op("Transpose", rotation)
        level = op("MatMul", op("Gather", points, ints(options["subset_idxs"])), inverse)
        high, low = op("ReduceMax", level, axes=[0]), op("ReduceMin", level, axes=[0])
        width, height = options["output_width"], options["output_height"]
        middle = op("Mul", op("Add", high, low), floats([0.5]))
        centre = op("Transpose", op("MatMul", middle, rotation))
        extent = op("Sub", high, low)
        zoom = floats([options["scale_x"] / width, options["scale_y"] / height])
        linear = op("Mul", inverse, op("Mul", extent, zoom))
        shift = op("Sub", centre, op("MatMul", linear, floats([[width / 2], [height / 2]])))
        rows = op("Concat", linear, floats(np.zeros((2, 1))), shift, axis=1)
        return op("Reshape", op("Concat", rows, floats(np.eye(4)[2:]), axis=0), ints([1, 4, 4]))

    def warp(self, features: int, matrix: int, height: int, width: int) -> str:
        y, x = np.mgrid[:height, :width] + 0.5
        cells = self.floats(np.stack([x, y, 0 * x, 0 * x + 1], -1).reshape(1, -1, 4))
        points = self.transform(cells, self.get(matrix))
        rows, columns = self.source.shape(features)[1:3]
        scaled = self.op("Mul", points, self.floats([2 / columns, 2 / rows]))
        centred = self.op("Sub", scaled, self.floats([1]))
        grid = self.op("Reshape", centred, self.ints([1, height, width, 2]))
        return self.op("GridSample", self.get(features), grid, align_corners=0)

    def transform(self, points: str, matrix: str) -> str:
        moved = self.op("MatMul", points, self.op("Transpose", matrix, perm=[0, 2, 1]))
        return self.op("Gather", moved, self.ints([0, 1]), axis=2)


def main(wheel: Path, folder: Path) -> None:
    sys.setrecursionlimit(10_000)
    with ZipFile(wheel) as archive:
        for name, (member, outputs) in MODELS.items():
            source = Source(archive.read(f"mediapipe/modules/{member}"))
            model = Converter(source).model(name, outputs, Path(member).name)
            onnx.checker.check_model(model, full_check=True)
            onnx.save(model, folder / f"{name}.onnx")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
