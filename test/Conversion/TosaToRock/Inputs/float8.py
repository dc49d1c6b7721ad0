"""Casts to and from an 8-bit float in the simulator, and compares with the format's definition."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from simulate import cast

Floats = NDArray[np.float32]

# The fraction's bits, the bias, the first code that is no number, and what an overflow gives.
FORMATS = {
    "f8E4M3FN": (3, 7, 127, np.nan),
    "f8E5M2": (2, 15, 124, np.inf),
    "f8E4M3FNUZ": (3, 8, 128, np.nan),
    "f8E5M2FNUZ": (2, 16, 128, np.nan),
}


def assert_same(actual: Floats, expected: Floats) -> None:
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


def main(folder: Path, name: str, arch: str) -> None:
    bits, bias, end, overflow = FORMATS[name]
    exponent, fraction = np.divmod(np.arange(end + 1), 1 << bits)
    # The last of these is what the first code that is no number would mean.
    steps = np.ldexp((exponent > 0) + fraction / (1 << bits), np.maximum(exponent, 1) - bias).astype(
        np.float32
    )
    meanings = np.append(steps[:-1], overflow)

    def with_signs(magnitudes: Floats, signed_zero: bool) -> Floats:
        negative = -magnitudes if signed_zero else 0 - magnitudes
        return np.concatenate([magnitudes, negative, [np.nan]]).astype(np.float32)

    signed_zero = not name.endswith("UZ")
    every_value = with_signs(meanings, signed_zero)
    assert_same(cast(folder, every_value, name, "f32", arch), every_value)

    ties = (steps[:-1] + steps[1:]) / 2
    codes = np.arange(end)
    inputs, nearest = zip(
        (steps[:-1], codes),
        (np.nextafter(ties, np.float32(0)), codes),
        (ties, codes + codes % 2),
        (np.nextafter(ties, np.float32(np.inf)), codes + 1),
        (np.array([1e-40, 1e30, np.inf], np.float32), np.array([0, end, end])),
        strict=True,
    )
    narrowed = cast(folder, with_signs(np.concatenate(inputs), signed_zero=True), "f32", name, arch)
    assert_same(narrowed, with_signs(meanings[np.minimum(np.concatenate(nearest), end)], signed_zero))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
