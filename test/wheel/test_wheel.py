"""The wheel as a user gets it: in an environment of its own, away from the checkout and from LLVM."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2].absolute()
BUILD = Path(os.environ.get("ROCK_BUILD", CHECKOUT / "build")).absolute()
TOOLS = ["rock-compile", "rock-gen", "rock-opt", "rock-run", "rock-tune"]
ATTENTION = "-operation attention -t f16 -seq_len_q 40 -seq_len_k 70 -head_dim_qk 32 -head_dim_v 32 -causal"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


class Home:
    """A folder with a new virtual environment, in which nothing is installed but one package."""

    def __init__(self, folder, package):
        self.folder, self.venv = folder, folder / "venv"
        run(sys.executable, "-m", "venv", "--without-pip", self.venv)
        run(sys.executable, "-m", "pip", "--python", self.venv / "bin" / "python", "install", package)
        (self.package,) = self.venv.glob("lib/*/site-packages/rockc")

    def files(self):
        (record,) = self.package.parent.glob("rockc-*.dist-info/RECORD")
        return sorted(line.split(",")[0] for line in record.read_text().splitlines())

    def shell(self, script):
        """Returns what the script prints. It fails if any of its processes loads a shared LLVM or MLIR."""
        log = self.folder / "loaded"
        shutil.rmtree(log, ignore_errors=True)
        log.mkdir()
        environment = {
            "HOME": str(self.folder),
            "PATH": f"{self.venv / 'bin'}:/usr/bin:/bin",
            "LD_DEBUG": "files",
            "LD_DEBUG_OUTPUT": str(log / "process"),
        }
        output = run("bash", "-eo", "pipefail", "-c", script, cwd=self.folder, env=environment)
        loaded = "".join(file.read_text() for file in log.iterdir())
        assert f"calling init: {self.package}" in loaded
        assert not re.findall(r"file=\S*lib(?:LLVM|MLIR)\S*", loaded)
        return output


@pytest.fixture(scope="module")
def wheel():
    (path,) = BUILD.glob("dist/rockc-*.whl")
    return path


@pytest.fixture
def home(wheel, tmp_path):
    return Home(tmp_path, wheel)


def test_one_small_file_serves_every_python_and_glibc_2_34(wheel):
    assert wheel.stat().st_size < 45e6
    assert min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name))) <= 34
    assert "-py3-none-" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (
            archive.read(name).decode() for name in archive.namelist() if name.endswith("/METADATA")
        )
    assert "Requires-Python: >=3.10\n" in metadata


def test_the_self_test_needs_nothing_else(home):
    assert "2 passed, 0 failed" in home.shell("rock-run --self-test gemm-f32 softmax --device simulator")


def test_the_tools_need_neither_llvm_nor_pytorch(home, wheel):
    version = wheel.name.split("-")[1]
    assert home.shell("; ".join(f"{tool} --version" for tool in TOOLS)).splitlines() == [
        f"{tool} {version}" for tool in TOOLS
    ]
    assert "matches upstream MLIR" in home.shell(f"""
        python -c "import importlib.util, rockc; assert not importlib.util.find_spec('torch')"
        rock-gen {ATTENTION} > graph.mlir
        rock-opt graph.mlir --tosa-to-rock -o kernels.mlir && grep rock.attention kernels.mlir
        rock-tune graph.mlir --trials 2 --no-verify -o tuned.json
        rock-run graph.mlir --tuning tuned.json --verify
        status=0; rock-compile absent.mlir -o bundle || status=$?; test $status = 1
    """)


@pytest.mark.parametrize("arch", ["gfx950", "sm_90a"])
def test_it_compiles_what_the_shared_build_does(home, arch):
    home.shell(f"rock-gen {ATTENTION} > graph.mlir; rock-compile graph.mlir --arch {arch} -o static")
    run(BUILD / "bin" / "rock-compile", "graph.mlir", "--arch", arch, "-o", "shared", cwd=home.folder)
    run("diff", "-r", "static", "shared", cwd=home.folder)


def test_it_compiles_beside_the_shared_build(home):
    script = f"""
import ctypes, pathlib, rockc.native
ctypes.CDLL("{BUILD / "lib" / "libRock.so"}", ctypes.RTLD_GLOBAL)
print(rockc.native.Bundle(pathlib.Path("{CHECKOUT / "examples" / "gemm-bias-gelu.mlir"}"), ()).launches)
"""
    assert "gemm_" in run(home.venv / "bin" / "python", "-c", script, cwd=home.folder)


def test_the_readme_example_runs(home):
    """PyTorch is borrowed from this environment, behind the new one's own rockc."""
    (home.package.parent / "pytorch.pth").write_text(sysconfig.get_path("purelib"))
    example = re.search(r"(?ms)^```python\n(.*?)^```", (CHECKOUT / "README.md").read_text())
    assert example
    check = "import rockc; assert any(graph.launches for graph in rockc.graphs())\n"
    (home.folder / "example.py").write_text(example[1] + check)
    home.shell("python example.py")


def test_a_git_url_gives_the_same_package(home, tmp_path):
    origin = tmp_path / "origin"
    listed = run("git", "-C", CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (CHECKOUT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, origin / name)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    no_settings = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ["init"], ["add", "."], ["commit", "--message", "test"]:
        run(*git, *command, env=no_settings)

    built = Home(tmp_path / "built", f"git+file://{origin}")
    assert "matches upstream MLIR" in built.shell(f"rock-gen {ATTENTION} | rock-run - --verify")
    assert built.files() == home.files()
    for each in home, built:
        each.shell(f"rock-gen {ATTENTION} | rock-compile - -o bundle")
    run("diff", "-r", home.folder / "bundle", built.folder / "bundle")
