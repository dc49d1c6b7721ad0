"""Options, the cache, and the records."""

import pytest
import rockc
import torch
from comparing import check, compiled, run_python


def layer(x, w):
    return torch.relu(x @ w)


def check_layer(**options):
    torch.compiler.reset()
    return check(layer, torch.randn(8, 16), torch.randn(16, 16), options=options)


def test_the_package_needs_no_pytorch():
    run_python("-c", "import sys, rockc; assert rockc.graphs() == [] and 'torch' not in sys.modules")


def test_the_simulator_warns_once():
    program = "import torch\nfor f in torch.sin, torch.cos: torch.compile(f, backend='rock')(torch.ones(3))"
    assert run_python("-W", "always::UserWarning", "-c", program).stderr.count("rock runs CPU tensors") == 1


def test_options_reach_the_compiler():
    assert len(check_layer().launches) == 1
    assert len(check_layer(no_fuse=True).launches) > 1
    assert "on gfx90a" in check_layer(arch="gfx90a").explanation


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"arch": "gfx1"}, "gfx950"),
        ({"colour": "red"}, "unknown option 'colour'"),
        ({"split_kv": "maybe"}, "takes off, auto or a number"),
        ({"alias": "0=0"}, "follows from the graph"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed, match=complaint):
        compiled(torch.sin, options)(torch.ones(3))


def test_bad_mode():
    with pytest.raises(torch._dynamo.exc.BackendCompilerFailed, match="unknown mode 'fast'"):
        torch.compile(torch.sin, backend="rock", mode="fast")(torch.ones(3))


def test_a_second_compile_comes_from_the_cache_and_has_a_record(tmp_path):
    first = check_layer(cache=tmp_path)
    (entry,) = tmp_path.iterdir()
    manifest = (entry / "launch.json").stat()
    second = check_layer(cache=tmp_path)
    assert list(tmp_path.iterdir()) == [entry]
    assert (entry / "launch.json").stat().st_mtime_ns == manifest.st_mtime_ns
    assert rockc.graphs()[-2:] == [first, second]
    assert second.launches[0] in second.explanation


def test_a_cache_that_cannot_be_written_costs_a_warning(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="not cached"):
        check_layer(cache=tmp_path / "file" / "cache")
