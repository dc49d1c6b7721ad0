"""scikit-build-core, then auditwheel, which adds the small shared libraries and sets the platform's tag."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist", "get_requires_for_build_wheel"]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str | list[str]] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as work:
        bare = Path(work, build.build_wheel(work, config_settings))
        repaired = Path(work, "repaired")
        subprocess.run([sys.executable, "-m", "auditwheel", "repair", bare, "-w", repaired], check=True)
        (wheel,) = repaired.iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
