import math

import pytest
import torch
from comparing import check
from torch.nn import functional as F

MAGNITUDES = [
    0,
    1e-30,
    1e-7,
    1e-3,
    0.1,
    0.4,
    0.49,
    0.5,
    0.9,
    1,
    1.001,
    1.5,
    2.5,
    3,
    7,
    20,
    80,
    1e5,
    1e30,
    math.inf,
]
EDGES = torch.tensor([*MAGNITUDES, *(-float(x) for x in MAGNITUDES), math.nan])
RELATIVE = (2e-5, 1e-37)  # so that a result near 0 must have its digits too

UNARY = "abs acos acosh asin asinh atan atanh ceil cosh exp exp2 expm1 floor isinf isnan log log10 log1p log2"
UNARY += " neg reciprocal relu round rsqrt sigmoid sign signbit sinh sqrt trunc"
BINARY = "add atan2 copysign div eq fmax fmin ge gt hypot le logical_and logical_or logical_xor lt maximum"
BINARY += " minimum mul ne sub"


@pytest.mark.parametrize("name", UNARY.split())
def test_unary_at_the_edges(name):
    check(lambda x: getattr(torch, name)(x), EDGES, tolerance=RELATIVE)


@pytest.mark.parametrize("name", BINARY.split())
def test_binary_at_the_edges(name):
    check(lambda x, y: getattr(torch, name)(x[:, None], y), EDGES, EDGES.clone(), tolerance=RELATIVE)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_activations(dtype):
    def activations(x):
        smooth = [F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.elu(x, 0.7), F.softplus(x), x.tanh()]
        return *smooth, F.leaky_relu(x, 0.2), F.hardtanh(x), x.clamp(-0.5, 2), x.sin(), x.cos(), x.erf()

    check(activations, (torch.randn(5, 37) * 3).to(dtype))


def test_tangent_near_its_poles_and_zeros():
    check(lambda x: x.tan(), torch.arange(-40, 40) * (math.pi / 4) + 1e-4, tolerance=RELATIVE)


def test_sinc():
    check(lambda x: x.sinc(), torch.arange(-20, 20) / 2, tolerance=RELATIVE)


def test_powers():
    check(
        lambda x, n: (x**3, x**-2, x.abs() ** 1.7, 2**x, x**n, n**2, n**0),
        torch.randn(40),
        torch.arange(40) % 4,
    )


@pytest.mark.parametrize("dtype", [torch.int8, torch.int32, torch.int64, torch.float32], ids=str)
def test_divisions_round_as_pytorch_does(dtype):
    def divisions(x, y):
        return x // y, x % y, x.fmod(y), x.div(y, rounding_mode="trunc"), x / y, x // 7, x % -7

    divisors = torch.tensor([-49, -7, -3, -1, 1, 2, 41, 47, 55, 61], dtype=dtype)
    check(divisions, torch.arange(-125, 125, dtype=dtype)[:, None], divisors)


def test_a_whole_quotient_survives_rounding():
    divisors = torch.arange(1.0, 200)
    multiples = torch.arange(-4.0, 5)[:, None] * divisors
    check(
        lambda x, y: ((x / y).long(), (x / y).floor(), (x / y).ceil(), (x / (2 * y)).round()),
        multiples,
        divisors,
    )


def test_casts_truncate_and_wrap():
    def casts(x, n):
        floats = [x.to(dtype) for dtype in (torch.int8, torch.int32, torch.int64, torch.bool)]
        return (
            *floats,
            x.abs().byte(),
            n.to(torch.int8),
            n.byte(),
            n.byte().float(),
            n.bool(),
            n.bool().half(),
        )

    check(casts, torch.tensor([-100.9, -2.5, -0.5, 0, 0.5, 1.5, 2.5, 99.99]), torch.arange(-300, 300, 20))


def test_types_promote():
    def mixed(b, u, i, h, s):
        return (
            b + b,
            b * 3,
            u + 200,
            u * u,
            u - i,
            i / 2,
            i * 0.5,
            h + i,
            h * s,
            u > -1,
            i == 2.5,
            h == 0.1,
            ~b,
            ~u,
        )

    b, u = torch.tensor([True, False, True]), torch.tensor([0, 100, 255], dtype=torch.uint8)
    i, h = torch.tensor([2, -3, 127], dtype=torch.int8), torch.tensor([0.1, 2, -3], dtype=torch.float16)
    check(mixed, b, u, i, h, torch.tensor(1.5, dtype=torch.float64))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int64], ids=str)
def test_bits(dtype):
    x, amounts = torch.randint(-100, 100, (9, 1)).to(dtype), torch.tensor([0, 1, 7, 15, 70], dtype=dtype)
    check(lambda x, n: (x << n, x >> n, x & n, x | 5, x ^ n), x, amounts)


def test_float64_arithmetic_keeps_its_precision():
    check(
        lambda x, y: (x * y + 0.1) / y,
        torch.randn(9, dtype=torch.float64),
        torch.randn(9, dtype=torch.float64),
    )


def test_float64_functions_are_left_to_pytorch():
    check(lambda x: x.exp() + 1, torch.randn(9, dtype=torch.float64), fallbacks=["aten.exp.default"])
