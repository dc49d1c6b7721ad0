#!/usr/bin/python3
"""Plants small faults in a copy of the compiler, and reports those that no test catches.

One run of the tests, with no fault on, notes where each would have made a difference. One fault at a time
then meets only those tests, the quickest first, until one fails. Run again, it goes on where it stopped,
and takes in new tests.
"""

import argparse
import hashlib
import json
import shutil
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import mutants
from laboratory import Laboratory

LONGEST_TEST_SECONDS = 1800


@dataclass
class Test:
    digest: str
    seconds: float
    reaches: list[int]
    spares: list[int] = field(default_factory=list)  # of those mutants, the ones that it has passed with


@dataclass
class Progress:
    mutants: list[str]
    catchers: list[str | None]  # for each mutant, the test that failed
    tests: dict[str, Test]
    has_all_tests: bool = False

    @staticmethod
    def load(path: Path) -> "Progress":
        saved = json.loads(path.read_text())
        saved["tests"] = {name: Test(**test) for name, test in saved["tests"].items()}
        return Progress(**saved)

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self)))
        draft.replace(path)

    def untried(self, mutant: int) -> list[str]:
        names = [
            name for name, test in self.tests.items() if mutant in test.reaches and mutant not in test.spares
        ]
        return [] if self.catchers[mutant] else names


def begin(laboratory: Laboratory, options: argparse.Namespace) -> Progress:
    shutil.rmtree(laboratory.folder, ignore_errors=True)
    laboratory.copy(".")
    drawn = mutants.draw(laboratory.source, laboratory.configure(options.cmake), options.seed, options.count)
    mutants.plant(laboratory.source, drawn)
    return Progress(list(map(str, drawn)), [None] * len(drawn), {})


def survey(laboratory: Laboratory, progress: Progress, path: Path) -> None:
    for name in laboratory.test_files():
        digest = hashlib.sha256((laboratory.source / "test" / name).read_bytes()).hexdigest()
        if name in progress.tests and progress.tests[name].digest == digest:
            continue
        start = time.monotonic()
        passed = laboratory.passes(name, None, LONGEST_TEST_SECONDS)
        if not passed:
            print(f"warning: {name} fails with no fault, so it is left out", flush=True)
        progress.tests[name] = Test(digest, time.monotonic() - start, laboratory.reached() if passed else [])
        progress.save(path)
    progress.has_all_tests = True
    progress.save(path)


def hunt(laboratory: Laboratory, progress: Progress, path: Path) -> None:
    """The mutants take turns, so that a survivor does not hold up those that a quick test would catch."""
    spent = [0.0] * len(progress.mutants)
    while at_large := [mutant for mutant in range(len(spent)) if progress.untried(mutant)]:
        mutant = min(at_large, key=lambda mutant: spent[mutant])
        name = min(progress.untried(mutant), key=lambda name: progress.tests[name].seconds)
        test = progress.tests[name]
        spent[mutant] += test.seconds
        if laboratory.passes(name, mutant, 60 + 10 * test.seconds):
            test.spares.append(mutant)
        else:
            progress.catchers[mutant] = name
            print(f"caught {mutant} by {name}: {progress.mutants[mutant]}", flush=True)
        progress.save(path)


def report(progress: Progress) -> None:
    if not progress.has_all_tests:
        print(f"the run with no fault is not over; it has done {len(progress.tests)} files of tests")
        return
    for mutant, description in enumerate(progress.mutants):
        reaching = sum(mutant in test.reaches for test in progress.tests.values())
        if untried := len(progress.untried(mutant)):
            print(f"undecided {mutant}, with {untried} of {reaching} files of tests to go: {description}")
        elif not progress.catchers[mutant]:
            print(f"survived {mutant}, which acts in {reaching} files of tests: {description}")
    print(f"{sum(map(bool, progress.catchers))} of {len(progress.mutants)} mutants caught")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--work", type=Path, default=Path("build/mutants"), help="holds a folder for each seed and count"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60, choices=range(1, 4097), metavar="N")
    parser.add_argument("--jobs", type=int, default=1, help="of the build")
    parser.add_argument("--cmake", default="", metavar="FLAGS")
    parser.add_argument("--report", action="store_true", help="run nothing, and say how far it is")
    options = parser.parse_args()
    laboratory = Laboratory(options.work.absolute() / f"{options.seed}-{options.count}")
    path = laboratory.folder / "progress.json"
    if options.report and not path.exists():
        sys.exit(f"error: {laboratory.folder} holds no run")
    progress = Progress.load(path) if path.exists() else begin(laboratory, options)
    if not options.report:
        progress.save(path)
        laboratory.refresh_tests()
        laboratory.make(options.jobs)
        survey(laboratory, progress, path)
        hunt(laboratory, progress, path)
    report(progress)
    return 0


if __name__ == "__main__":
    sys.exit(main())
