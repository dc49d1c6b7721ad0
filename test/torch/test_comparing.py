"""The comparison that the other tests rest on can fail."""

import pytest
import torch
from comparing import assert_same, check
from rockc.ops.table import ROWS


@pytest.mark.parametrize(
    "row",
    [lambda site, x, n: x * x * 1.0001, lambda site, x, n: abs(x) * x],
    ids=["slightly off", "wrong sign"],
)
def test_a_wrong_row_is_caught(monkeypatch, row):
    monkeypatch.setitem(ROWS, "pow", row)
    with pytest.raises(AssertionError, match="not close"):
        check(lambda x: x**2, torch.randn(4, 8))


def test_a_fallback_is_caught(monkeypatch):
    monkeypatch.delitem(ROWS, "pow")
    with pytest.raises(AssertionError):
        check(lambda x: x**2, torch.randn(4, 8))


def test_other_strides_and_lost_aliases_are_caught():
    x = torch.randn(4, 4)
    with pytest.raises(AssertionError):
        assert_same(x.T.contiguous().T, x)
    with pytest.raises(AssertionError):
        assert_same((x, x.clone()), (x, x))
