"""Draws tests from Arm's generator. Each is a folder with a graph, its inputs and the bound on its error."""

import contextlib
import io
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import tosa_tools
from tosa_tools.generator import tosa_verif_build_tests as builder
from tosa_tools.generator.tosa_test_gen import TosaTestGen
from tosa_tools.generator.tosa_test_select import TosaTestSelect

PACKAGE = Path(tosa_tools.__path__[0])
# In a test's name: types, and the marks of special values, of operands that are no constants, and of modes.
TRAITS = re.compile(r"b?[if]\d+(?:e\dm\d)?|_(?:fs|is|full|dyn|mode[A-Z]|rm[A-Z]|pc\d)")


@dataclass(frozen=True)
class Case:
    name: str
    arguments: Any


class Generator:
    def __init__(self, folder: Path, seed: int) -> None:
        library = PACKAGE / "tosa_reference_model" / "libtosa_reference_generate_lib.so"
        flags = ["-o", folder, "--seed", seed, "--generate-lib-path", library, "--tensor-dim-range", "1,14"]
        self.folder, self.seed = folder, seed
        self.options = builder.parseArgs([str(flag) for flag in flags])
        self.arms = TosaTestGen(self.options, builder._get_tosa_version(self.options.tosa_version_str))

    def operators(self) -> list[str]:
        return sorted({self.arms.getOperatorNameStr(key) for key in self.arms.TOSA_OP_LIST})

    def cases(self, operator: str) -> list[Case]:
        keys = [key for key in self.arms.TOSA_OP_LIST if self.arms.getOperatorNameStr(key) == operator]
        shapes, ranks = self.options.target_shapes, self.options.target_ranks
        return [
            Case(str(TosaTestSelect(arguments)), arguments)
            for key in keys
            for arguments in self.arms.genOpTestList(key, shapes, ranks, None, testType="positive")
        ]

    def sample(self, cases: list[Case], most: int) -> list[Case]:
        """Takes from each combination of traits in turn."""
        shuffled = random.Random(self.seed).sample(cases, len(cases))
        by_traits = defaultdict(list)
        for case in shuffled:
            by_traits[tuple(TRAITS.findall(case.name))].append(case)
        return [case for case in chain(*zip_longest(*by_traits.values())) if case][:most]

    def write(self, case: Case) -> Path:
        with contextlib.redirect_stdout(io.StringIO()):
            self.arms.serializeTest(case.arguments)
        return next(self.folder.glob(f"*/{case.name}"))
