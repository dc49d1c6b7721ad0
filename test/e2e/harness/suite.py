"""Expands a suite file, in rocMLIR's format, into lines of rock-gen flags."""

import itertools
import random
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path

from harness.sweeps import SWEEPS


@dataclass(frozen=True)
class Line:
    name: str
    flags: list[str]
    expect: dict  # checks beyond the numbers, such as `launches`


def split_flags(text, arch):
    """rocMLIR's other placeholders choose its checks and its data, and rock-run has its own."""
    words = shlex.split(text.replace("%arch", shlex.quote(arch)))
    return [word for word in words if not re.fullmatch(r"%\w+", word)]


def excluded(test, point):
    """A point is left out only if it matches every one of the test's exclude tables."""
    tables = test.get("exclude", [])
    return tables and all(point[table["name"]] in table["values"] for table in tables)


def spell(config, point):
    """An axis's value goes where the config has `{its name}`, or else at the end."""
    for axis, value in point:
        slot, option = f"{{{axis['name']}}}", f"{axis.get('prefix', '')}{value}"
        config = config.replace(slot, option) if slot in config else f"{config} {option}"
    return config


def expectations(suite, test, point):
    expect = suite.get("expect", {}) | test.get("expect", {})
    for axis, value in point:
        expect |= axis.get("expect", {}).get(value, {})
    return expect


def expand_axes(document, arch):
    axes = document.get("axis", [])
    suffix = document.get("suffix", "").partition("|")[0]
    for suite in document.get("suite", []):
        for test_number, test in enumerate(suite["test"], 1):
            for number, values in enumerate(itertools.product(*(axis["values"] for axis in axes)), 1):
                point = list(zip(axes, values, strict=True))
                if not excluded(test, {axis["name"]: value for axis, value in point}):
                    flags = split_flags(f"{spell(test['config'], point)} {suffix}", arch)
                    expect = expectations(suite, test, point)
                    yield Line(f"{suite['name']}_{test_number}_{number}", flags, expect)


def expand_sweeps(document):
    """Each line has a seed of its own, so a longer sweep begins with the lines of a shorter one."""
    for sweep in document.get("sweep", []):
        for number in range(1, sweep["count"] + 1):
            draw = random.Random(f"{sweep['seed']}/{number}")
            yield Line(f"{sweep['name']}_{number}", SWEEPS[sweep["operation"]](draw).split(), {})


def read_suite(path, arch):
    document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    lines = [*expand_axes(document, arch), *expand_sweeps(document)]
    if not lines:
        raise ValueError("it holds no test")
    return lines
