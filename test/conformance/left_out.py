"""The tests of Arm's that are not run, each with its reason."""

import re

# By patterns that are searched for in a test's name, which starts with its operator's.
OPERATORS = {
    "control flow and FFTs are not compiled": r"^(cond_if|while_loop|r?fft2d)",
    "these operators are newer than MLIR 22": (
        r"^(argmin|assert_equal_shape|\w+_adaptive|conv2d_block_scaled|matmul_t|reshape_block_scaled|row_gather\w*)$"
    ),
    "a shape is no result of a kernel": r"^const_shape$",
    "MLIR 22 refuses the tosa.pad that Arm's test feeds a computed shape": r"^concat_shape$",
}
TESTS: dict[str, str] = {
    "tensor types that hold their own scales are newer than MLIR 22": r"bs32-",
    "mxint8 is not compiled": r"mi8",
    "unsigned casts are newer than MLIR 22": r"^cast_.*_iu1",
    "MLIR 22 wants one type for a convolution's input and filter": r"conv\dd_.*_(b?f\d+(?:e\dm\d)?)x(?!\1_)",
    "MLIR 22 lets no convolution add in bf16, nor one of 8-bit floats in f32": (
        r"conv\dd_.*(_accbf16|xf8e\dm\d_accf32)"
    ),
}
# Another chip takes these, if there is one.
ON_CHIP = {
    "gfx90a": {
        "the matrix instructions of gfx90a take 16-bit denormals as zeros": r"(matmul|conv\dd)_.*xb?f16_",
    },
}


def reason_in(table: dict[str, str], name: str) -> str | None:
    return next((reason for reason, pattern in table.items() if re.search(pattern, name)), None)
