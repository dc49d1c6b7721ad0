"""The lit format. It makes a test of each line of a suite, with no generated files."""

import re
import tempfile
from pathlib import Path

import lit.formats
import lit.Test

from harness.run import Failure, OtherChip, Run
from harness.suite import read_suite


class LineTest(lit.Test.Test):
    def __init__(self, suite, path_in_suite, config, line):
        super().__init__(suite, (*path_in_suite, line.name), config)
        self.line = line


class SuiteFormat(lit.formats.ShTest):
    """With `only_suite`, that file, from anywhere, takes the place of the folder's own tests.

    With `export`, each line is saved in that folder as a test for the chip `arch`, and does not run.
    """

    def __init__(self, arch, only_suite, export):
        super().__init__()
        self.arch, self.only_suite, self.export = arch, only_suite, export

    def expand(self, file, suite, path_in_suite, lit_config, config):
        try:
            lines = read_suite(file, self.arch)
            if self.export:  # lines that differ only in their chip become one
                lines = {re.sub(r"--?arch[ =]\S+", "", " ".join(line.flags)): line for line in lines}.values()
            return [LineTest(suite, path_in_suite, config, line) for line in lines]
        except KeyError as error:
            return lit_config.fatal(f"{file}: {error} is missing or unknown")
        except (OSError, TypeError, ValueError) as error:
            return lit_config.fatal(f"{file}: {error}")

    def getTestsForPath(self, suite, path_in_suite, lit_config, config):
        if not path_in_suite[-1].endswith(".toml"):
            return super().getTestsForPath(suite, path_in_suite, lit_config, config)
        return self.expand(suite.getSourcePath(path_in_suite), suite, path_in_suite, lit_config, config)

    def getTestsInDirectory(self, suite, path_in_suite, lit_config, config):
        if not self.only_suite:
            return super().getTestsInDirectory(suite, path_in_suite, lit_config, config)
        if len(path_in_suite) > 1:
            return []
        path_in_suite = (*path_in_suite, Path(self.only_suite).name)
        return self.expand(self.only_suite, suite, path_in_suite, lit_config, config)

    def execute(self, test, lit_config):
        if not isinstance(test, LineTest):
            return super().execute(test, lit_config)
        with tempfile.TemporaryDirectory() as work:
            run = Run(Path(work), test.config.environment)
            try:
                if self.export:
                    cut = run.export(test.line, self.arch, Path(self.export, *test.path_in_suite[1:]))
                else:
                    cut = run.check(test.line)
            except OtherChip as refusal:
                return lit.Test.Result(lit.Test.UNSUPPORTED, str(refusal))
            except Failure as failure:
                return lit.Test.Result(lit.Test.FAIL, f"{run.log}{failure}\n")
        result = lit.Test.Result(lit.Test.PASS, run.log)
        if cut:
            result.addMetric("cut", lit.Test.JSONMetricValue(cut))
        return result
