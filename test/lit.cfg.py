"""How lit finds and runs rock's tests. Point lit at the build folder: `lit -sv build/test/Tools`."""

import os
import shutil
from pathlib import Path

import lit.formats

source = Path(__file__).parent
build = Path(config.rock_build)

config.name = "rock"
config.test_format = lit.formats.ShTest()
config.suffixes = {".mlir", ".s", ".test"}
config.excludes = {"Inputs"}
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")

# LLVM comes before the user's PATH, which may hold the tools of another version.
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), config.llvm_bin, os.environ["PATH"]])
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["ROCK_DEVICE"] = lit_config.params.get("device", "simulator")
config.substitutions += [
    ("%{build}", str(build)),
    ("%{mlir-dir}", config.mlir_dir),
    ("%libRock", str(build / "lib" / "libRock.so")),
    # Runs a command with stand-ins for HIP and the CUDA driver.
    ("%stand-in", f"env ROCK_DEVICE= LD_LIBRARY_PATH={build}/test/Runtime/stand-in"),
    ("%{source}", str(source.parent)),
    ("%examples", str(source.parent / "examples")),
    ("%python", "/usr/bin/python3"),
]

if lit_config.params.get("tier") == "full":
    config.available_features.add("full")
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
if shutil.which("dpkg-shlibdeps") and config.llvm_bin.startswith("/usr/lib/llvm-"):
    config.available_features.add("debian")
if others := sorted(path for path in Path("/usr/lib").glob("*/libLLVM-*.so*") if "-22" not in path.name):
    config.available_features.add("another-llvm")
    config.substitutions.append(("%{another-llvm}", str(others[-1])))
