"""The wheel's commands. Each becomes the native tool of its name."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn

TOOLS = Path(__file__).parent / "bin"


def become(tool: str) -> NoReturn:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(TOOLS / tool, [tool, *sys.argv[1:]])


rock_compile = partial(become, "rock-compile")
rock_gen = partial(become, "rock-gen")
rock_opt = partial(become, "rock-opt")
rock_run = partial(become, "rock-run")
rock_tune = partial(become, "rock-tune")
