import os
from pathlib import Path

import pytest
import torch


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["ROCK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def build():
    """The folder that `make` fills, for the tools and the stand-in driver."""
    return Path(os.environ.get("ROCK_BUILD", Path(__file__).parents[2] / "build")).absolute()


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore:rock runs CPU tensors")
    config.addinivalue_line("filterwarnings", "ignore::DeprecationWarning:torch")


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors = (len(stats.get(outcome, [])) for outcome in ("passed", "failed", "error"))
    print(f"{passed} passed, {failed + errors} failed")
