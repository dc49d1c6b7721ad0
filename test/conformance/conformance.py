"""Runs Arm's tests of every TOSA operator through rock, and judges them by Arm's reference model."""

import argparse
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import left_out
from cases import Generator
from judge import Failure, Unpredictable, judge

MAX_MESSAGE = 600


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument(
        "--work", type=Path, default=Path("build/conformance"), help="failed tests stay in its `tests`"
    )
    parser.add_argument(
        "--arch",
        default="gfx950,gfx1201,gfx942,gfx1100,gfx90a",
        metavar="CHIP,...",
        help="the tests take them in turn",
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="operators")
    parser.add_argument("--each", type=int, default=40, metavar="N", help="the most tests of an operator")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


class Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.chips = options, options.arch.split(",")
        shutil.rmtree(options.work / "tests", ignore_errors=True)
        self.generator = Generator(options.work / "tests", options.seed)
        self.omitted: dict[str, set[str]] = defaultdict(set)  # operators, by reason
        self.totals: Counter[str] = Counter()
        self.turns: Iterator[str] = cycle(self.chips)

    def next_chip(self, operator: str, name: str) -> str | None:
        for chip in islice(self.turns, len(self.chips)):
            reason = left_out.reason_in(left_out.ON_CHIP.get(chip, {}), name)
            if not reason:
                return chip
            self.omitted[reason].add(f"some {operator} on {chip}")
        return None

    def start_operator(self, pool: ThreadPoolExecutor, operator: str) -> dict[Path, tuple[str, Future[None]]]:
        if reason := left_out.reason_in(left_out.OPERATORS, operator):
            self.omitted[reason].add(operator)
            return {}
        kept, tests = [], {}
        for case in self.generator.cases(operator):
            if reason := left_out.reason_in(left_out.TESTS, case.name):
                self.omitted[reason].add(f"some {operator}")
            else:
                kept.append(case)
        for case in self.generator.sample(kept, self.options.each):
            if chip := self.next_chip(operator, case.name):
                folder = self.generator.write(case)
                tests[folder] = chip, pool.submit(judge, folder, self.options.bin, chip)
        return tests

    def finish_test(self, folder: Path, chip: str, verdict: Future[None]) -> str:
        try:
            verdict.result()
        except Unpredictable:
            return "unpredictable"
        except Failure as failure:
            print(f"FAIL {folder} on {chip}: {str(failure)[:MAX_MESSAGE]}")
            return "failed"
        shutil.rmtree(folder)
        return "passed"

    def run_operator(self, pool: ThreadPoolExecutor, operator: str) -> None:
        tests = self.start_operator(pool, operator)
        outcomes = Counter(self.finish_test(folder, *test) for folder, test in tests.items())
        if outcomes:
            print(f"{operator}: {', '.join(f'{n} {outcome}' for outcome, n in outcomes.items())}", flush=True)
        self.totals += outcomes


def main() -> int:
    options = parse_options()
    run = Run(options)
    operators = [name for name in run.generator.operators() if re.search(options.only, name)]
    if not operators:
        sys.exit(f"error: no operator matches '{options.only}'")
    with ThreadPoolExecutor(options.jobs) as pool:
        for operator in operators:
            run.run_operator(pool, operator)
    for reason, names in run.omitted.items():
        print(f"left out, since {reason}: {', '.join(sorted(names))}")
    print(f"{run.totals['passed']} passed, {run.totals['failed']} failed")
    return 1 if run.totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
