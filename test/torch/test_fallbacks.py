"""What rock cannot compute runs in PyTorch."""

import logging

import rockc
import torch
from comparing import assert_same, check, compiled, kernels, run_python
from rockc import records
from rockc.ops.table import ROWS
from rockc.tosa.value import unary


def test_an_unknown_op_runs_between_launches_and_is_logged_once(caplog, monkeypatch):
    monkeypatch.setattr(records, "logged", set())
    with caplog.at_level(logging.WARNING, "rockc"):
        for rows in 3, 4:
            record = check(
                lambda x: (x * 2).lgamma() + 1, torch.rand(rows, 8), fallbacks=["aten.lgamma.default"]
            )
    assert len(record.launches) == 2
    assert caplog.messages == ["PyTorch runs aten.lgamma.default: rock lacks this op"]


def test_an_op_that_needs_nothing_from_rock_splits_nothing():
    record = check(
        lambda x, y: x * 2 + y.lgamma(), torch.rand(8), torch.rand(8), fallbacks=["aten.lgamma.default"]
    )
    assert len(record.launches) == 1


def test_a_view_is_not_stored_for_a_later_part():
    def step(x, w):
        turned = w.T
        return (x @ turned).digamma() @ turned

    record = check(step, torch.rand(8, 16), torch.rand(16, 16), fallbacks=["aten.digamma.default"])
    assert kernels(record, "gemm") == len(record.launches) == 2


def test_sizes_that_depend_on_the_data():
    def step(x):
        return ((x * 2 > 1).nonzero() * 3).sum(0) + 1

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        check(
            step,
            torch.randn(5, 8),
            fallbacks=["aten.nonzero.default", "aten.mul.Tensor", "aten.sum.dim_IntList"],
        )


def test_complex_numbers():
    check(
        lambda x: torch.fft.rfft(x + 1).abs() * 2,
        torch.randn(3, 8),
        fallbacks=["aten._fft_r2c.default", "aten.abs.default"],
    )


def test_random_numbers_are_eagers():
    def step(x):
        return torch.rand_like(x * 2) + torch.randn(8) + torch.nn.functional.dropout(x)

    x, function = torch.randn(4, 8), compiled(step)
    torch.manual_seed(1)
    got = function(x)
    torch.manual_seed(1)
    assert_same(got, step(x))


def test_control_flow():
    def step(x):
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)) + 1

    check(step, torch.rand(8), fallbacks=["cond"])


def test_an_op_whose_strides_are_not_the_traced_ones():
    @torch.library.custom_op("test::turned", mutates_args=())
    def turned(x: torch.Tensor) -> torch.Tensor:
        return x.T.contiguous().T

    turned.register_fake(torch.empty_like)
    x = torch.randn(4, 8)
    assert_same(compiled(lambda x: turned(x).cumsum(0))(x), x.cumsum(0))


def test_a_part_that_does_not_compile(monkeypatch):
    monkeypatch.setitem(ROWS, "sin", lambda site, x: unary("tosa.no_such_op", x))
    record = check(lambda x: x.sin() + 1, torch.randn(8), fallbacks=["aten.add.Tensor", "aten.sin.default"])
    assert "no_such_op" in record.reasons["aten.sin.default"]


def test_a_device_that_rock_does_not_know():
    assert compiled(lambda x: x + 1)(torch.ones(3, device="meta")).is_meta
    assert rockc.graphs()[-1].reasons == {"aten.add.Tensor": "rock does not run on meta"}


def test_tensor_parallelism(tmp_path):
    run_python("tensor_parallel.py", tmp_path)
