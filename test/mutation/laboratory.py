"""A copy of the project that holds all the mutants, its build, and the running of one file of tests in it."""

import filecmp
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PROJECT = Path(__file__).parents[2].absolute()
OTHERS_TESTS = ("Simulator/", "Package/", "Project/")  # which are not of the compiler
MOST_BYTES = 8 << 30


def resident_bytes(session: int) -> int:
    pages = 0
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            if os.getsid(int(path.name)) == session:
                pages += int((path / "statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE")


def succeeds(command: list[str | Path], seconds: float) -> bool:
    """A fault may make a loop endless, so the command is ended if it takes too long or too much memory."""
    deadline = time.monotonic() + seconds
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        try:
            while time.monotonic() < deadline and resident_bytes(process.pid) < MOST_BYTES:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.5) == 0
            return False
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Laboratory:
    def __init__(self, folder: Path) -> None:
        self.folder, self.source, self.build = folder, folder / "source", folder / "build"

    def copy(self, *pathspecs: str) -> None:
        listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *pathspecs]
        for name in subprocess.check_output(listing, cwd=PROJECT, text=True).splitlines():
            original, copy = PROJECT / name, self.source / name
            if original.is_file() and not (copy.exists() and filecmp.cmp(original, copy, shallow=False)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(original, copy)

    def refresh_tests(self) -> None:
        """Not those in C, which may need a newer compiler than the copy."""
        self.copy("test", ":!*.c", ":!*.h", ":!*.cpp", ":!*CMakeLists.txt")

    def configure(self, cmake_flags: str) -> list[str]:
        """Returns the flags that the compiler's files are parsed with."""
        switch = f"-include {self.source}/test/mutation/switch.h -DMUTATION_FOLDER='\"{self.folder}\"'"
        command = [
            "cmake",
            "-G",
            "Ninja",
            "-S",
            str(self.source),
            "-B",
            str(self.build),
            *shlex.split(cmake_flags),
        ]
        command += [f"-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -w -D_GNU_SOURCE {switch}"]
        subprocess.run(
            command, env=os.environ | {"CC": "clang", "CXX": "clang++"}, stdout=subprocess.DEVNULL, check=True
        )
        entries = json.loads((self.build / "compile_commands.json").read_text())
        words = shlex.split(
            next(
                entry["command"]
                for entry in entries
                if "rock_compiler.dir" in entry["command"] and entry["file"].endswith(".c")
            )
        )
        return words[1 : words.index("-o")]

    def make(self, jobs: int) -> None:
        subprocess.run(["ninja", "--quiet", "-C", self.build, f"-j{jobs}"], check=True)

    def test_files(self) -> list[str]:
        listing = subprocess.check_output(["lit", "--show-tests", self.build / "test"], text=True)
        files = set(re.findall(r":: (\S+?\.\w+)(?:/\S+)?$", listing, re.MULTILINE))
        return sorted(name for name in files if not name.startswith(OTHERS_TESTS))

    def passes(self, test: str, mutant: int | None, seconds: float) -> bool:
        active = self.folder / "active"
        (self.folder / "reached").write_text("")
        if mutant is None:
            active.unlink(missing_ok=True)
        else:
            active.write_text(str(mutant))
        folder = (self.build / "test" / test).parent
        return succeeds(
            ["lit", "-j1", "--max-failures=1", f"--filter=:: {re.escape(test)}(/|$)", folder], seconds
        )

    def reached(self) -> list[int]:
        """The mutants that would have acted in the last run, if none was active."""
        return sorted(set(map(int, (self.folder / "reached").read_text().split())))
