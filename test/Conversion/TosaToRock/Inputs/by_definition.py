"""Compares with TOSA's own definitions, written in numpy. All the numbers are whole, so equality is exact."""

import sys
from pathlib import Path

import numpy as np
from simulate import cast, simulate, tensor

random = np.random.default_rng(0)


def transposed_convolution(folder: Path, element: str, stride: int, pad: tuple[int, int, int, int]) -> None:
    total, zeros, dtype = ("i32", (-9, 5), np.int8) if element == "i8" else ("f32", (0.0, 0.0), np.float32)
    image, filters = random.integers(-20, 20, (2, 5, 4, 3)), random.integers(-20, 20, (6, 3, 2, 3))
    # Each pixel adds a copy of the filters. A margin of 2 lets the padding be cut out, whatever its sign.
    height, width = 4 * stride + 3, 3 * stride + 2
    canvas = np.zeros((2, height + 4, width + 4, 6))
    for y, x in np.ndindex(5, 4):
        copy = np.einsum("nc,oyxc->nyxo", image[:, y, x] - zeros[0], filters - zeros[1])
        canvas[:, 2 + y * stride : 5 + y * stride, 2 + x * stride : 4 + x * stride] += copy
    expected = canvas[:, 2 - pad[0] : 2 + height + pad[1], 2 - pad[2] : 2 + width + pad[3]]
    a, b, c, zero = (
        tensor(image, element),
        tensor(filters, element),
        tensor(expected, total),
        f"tensor<1x{element}>",
    )
    graph = f"""func.func @main(%image: {a}, %filters: {b}) -> {c} {{
      %bias = arith.constant dense<{7 if element == "i8" else 7.0}> : tensor<1x{total}>
      %0 = arith.constant dense<{zeros[0]}> : {zero}
      %1 = arith.constant dense<{zeros[1]}> : {zero}
      %y = tosa.transpose_conv2d %image, %filters, %bias, %0, %1 {{acc_type = {total},
          out_pad = array<i64: {", ".join(map(str, pad))}>, stride = array<i64: {stride}, {stride}>}}
          : ({a}, {b}, tensor<1x{total}>, {zero}, {zero}) -> {c}
      return %y : {c}
    }}"""
    np.testing.assert_array_equal(
        simulate(folder, graph, image.astype(dtype), filters.astype(dtype)), expected + 7
    )


def integer_resize(folder: Path) -> None:
    """Four times as fine, with an offset that starts before the image."""
    image = random.integers(-128, 128, (1, 5, 3, 2))
    expected = image
    for axis in (1, 2):
        extent = image.shape[axis]
        whole, share = np.divmod(np.arange(-3, 4 * extent), 4)
        before, after = (expected.take(whole + step, axis, mode="clip") for step in (0, 1))
        share = share.reshape([-1 if i == axis else 1 for i in range(4)])
        expected = before * (4 - share) + after * share
    a, b = tensor(image, "i8"), tensor(expected, "i32")
    graph = f"""func.func @main(%image: {a}) -> {b} {{
      %scale = tosa.const_shape {{values = dense<[4, 1, 4, 1]> : tensor<4xindex>}} : () -> !tosa.shape<4>
      %offset = tosa.const_shape {{values = dense<-3> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %border = tosa.const_shape {{values = dense<3> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %y = tosa.resize %image, %scale, %offset, %border {{mode = BILINEAR}}
          : ({a}, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> {b}
      return %y : {b}
    }}"""
    np.testing.assert_array_equal(simulate(folder, graph, image.astype(np.int8)), expected)


def unsigned_casts(folder: Path) -> None:
    every_byte = np.arange(256)
    np.testing.assert_array_equal(cast(folder, every_byte.astype(np.uint8), "ui8", "f32"), every_byte)
    np.testing.assert_array_equal(
        cast(folder, (257 * every_byte).astype(np.uint16), "ui16", "i32"), 257 * every_byte
    )
    reals = np.arange(-10, 300, 0.5, dtype=np.float32)
    np.testing.assert_array_equal(cast(folder, reals, "f32", "ui8"), np.rint(reals).clip(0, 255))


def main(folder: Path) -> None:
    for element in ("f32", "i8"):
        transposed_convolution(folder, element, 2, (1, 0, 0, 2))
        transposed_convolution(folder, element, 3, (-2, -1, 1, -1))
    integer_resize(folder)
    unsigned_casts(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
