"""Does one test of fewest.toml with the binary that FEWEST names, and fails if that breaks a promise of the manual."""

from __future__ import annotations

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
FEWEST = os.environ["FEWEST"]

# Each syntax's example, and its name for --from.
EXAMPLES = {
    "pict": ("browsers.pict", "pict"),
    "acts": ("printer.acts", "acts"),
    "ctwedge": ("thermostat.ctw", "ctwedge"),
    "toml": ("server.toml", "toml"),
    "ranges": ("filter.toml", "toml"),
    "sheet": ("shipping.csv", "sheet"),
    "casa": ("casa/camera.model", "casa"),
    "dimacs": ("editor.cnf", "dimacs"),
    "table": ("tables/postage.csv", "table"),
    "dmn": ("tables/car-hire.dmn", "dmn"),
    "jdm": ("tables/discount.json", "jdm"),
    "scxml": ("machines/vending.scxml", "scxml"),
    "graphwalker": ("machines/login.json", "graphwalker"),
    "art": ("uml-rt/kettle/kettle.art", "uml-rt"),
    "papyrus": ("uml-rt/kettle/kettle.uml", "uml-rt"),
    "bool": ("interlocks.bool", "bool"),
}
GOALS = {
    "usual": "",
    "one": "-t 1",
    "three": "-t 3",
    "locating": "--method locating",
    "sobol": "--method sobol",
    "random": "--method random",
    "states": "--goal states",
    "pairs": "--goal pairs --max-states 300",
    "leaves": "--goal leaves --max-steps 3",
    "mcdc": "--goal mcdc",
    "masking": "--goal masking-mcdc",
}
RANGES = {"listed": "", "boundaries": "--boundaries", "step": "--step 25%"}
ENDINGS = {"markdown": "md", "github": "json", "tck": "xml", "mermaid": "mmd"}
MISFITS = {"parameters": "--max-states 9", "table": "--step 50%", "machine": "-t 2", "formulas": "--boundaries"}


class Test(NamedTuple):
    syntax: str
    kind: str
    saved: str
    goal: str
    search: str
    ranges: str
    most: str
    seed: str
    format: str
    sink: str
    report: str
    job: str
    answer: str


class Ran(NamedTuple):
    code: int
    out: bytes
    err: str


def expect(is_kept: object, promise: str) -> None:
    if not is_kept:
        sys.exit(f"broken: {promise}")


def fewest(words: str, *codes: int, given: bytes = b"", script: str | None = None) -> Ran:
    """Runs the binary, with a shell's `script` as the command under test, and expects one of the exit codes."""
    command = ["--", "sh", "-c", script] if script else []
    ended = subprocess.run([FEWEST, *words.split(), *command], input=given, capture_output=True, check=False)
    ran = Ran(ended.returncode, ended.stdout, ended.stderr.decode())
    print(f"$ fewest {' '.join(words.split() + command)}\n{ran.err}", end="", file=sys.stderr)
    expect(ran.code in (codes or (0,)), f"the exit code is {codes or 0}, not {ran.code}\n{ran.out[:600]!r}")
    expect("panicked" not in ran.err, "nothing panics")
    expect(("error:" in ran.err) == (ran.code > 1), "an error is named just if the job is not done")
    expect(ran.code != 2 or not ran.out, "a refusal writes nothing")
    return ran


def parsed(data: bytes, keys: str) -> Any:
    answer = json.loads(data)
    expect(answer["version"] == 1 and set(keys.split()) <= set(answer), f"the JSON has its version and {keys}")
    return answer


class Session:
    """A model, the suite that the test asks of it, and a method for each job."""

    def __init__(self, test: Test) -> None:
        self.test = test
        example = HERE.parent.parent / "examples" / EXAMPLES[test.syntax][0]
        for file in [example, *([example.with_suffix(".constraints")] if test.syntax == "casa" else [])]:
            Path(file.name).write_bytes(file.read_bytes())
        self.model, self.text = example.name, example.read_bytes()
        self.suite = f"suite.{ENDINGS.get(test.format, test.format) if test.sink != 'flag' else 'out'}"
        self.is_drawn = test.goal in ("sobol", "random")
        self.is_whole = test.most == "all" and not self.is_drawn
        self.capsule = "--capsule WarmKettle" if "kettle" in self.model else ""
        self.owed = f"{'' if self.is_drawn else GOALS[test.goal]} {RANGES[test.ranges]} {self.capsule}"
        most = "-n 3" if test.most == "three" else "-n 16" if self.is_drawn else ""
        self.wanted = f"{self.owed} {GOALS[test.goal] if self.is_drawn else ''} {most} --seed {test.seed}"
        self.search = "--fast" if test.search == "fast" else "--enough 1000"
        # Points that miss a rule are a finding.
        self.codes = (0, 1) if self.is_drawn and test.kind == "table" else (0,)
        self.report = "" if test.report == "none" else f"--report page.{test.report}"
        self.tests = parsed(self.generate("--json"), "tests")["tests"]

    def generate(self, flags: str, model: str = "", given: bytes = b"") -> bytes:
        return fewest(f"gen {model or self.model} {self.wanted} {self.search} {flags}", *self.codes, given=given).out

    def as_saved(self) -> tuple[str, bytes]:
        """The words that name the model as the user keeps it, and what is on standard input."""
        text, syntax = self.text, f"--from {EXAMPLES[self.test.syntax][1]}"
        if self.test.saved == "windows":
            Path(self.model).write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
        if self.test.saved == "gzip":
            Path(f"{self.model}.gz").write_bytes(gzip.compress(text))
        Path("model").write_bytes(text)
        words = {"gzip": f"{self.model}.gz", "renamed": f"model {syntax}", "piped": f"- {syntax}"}
        return words.get(self.test.saved, self.model), text

    def write_suite(self) -> None:
        """Neither the threads, nor how the model is saved, nor where the suite goes changes a byte of it."""
        test, ids = self.test, [own["id"] for own in self.tests]
        expect(ids and len(set(ids)) == len(ids), "there are tests, each with its own id")
        expect(
            all(("steps" if test.kind == "machine" else "values") in own for own in self.tests), "tests have content"
        )
        expect(test.most == "all" or len(ids) <= 3, "-n is a limit")
        plain = self.generate(f"--format {test.format} -j 1")
        form = f"--format {test.format}" if test.sink != "ending" else ""
        sink = f"-o {self.suite}" if test.sink != "stdout" else ""
        printed = self.generate(f"{form} {sink} -j 3 {self.report}", *self.as_saved())
        expect(bool(sink) != bool(printed), "the suite goes to one place")
        if printed:
            Path(self.suite).write_bytes(printed)
        # A sheet's table and a GraphWalker model go by their file's name, which TCK and a machine's JSON cite.
        is_table = test.format == "tck" or test.syntax == "table" and test.format in ("json", "github")
        has_name = is_table or test.syntax == "graphwalker" or (test.kind, test.format) == ("machine", "json")
        if has_name and test.saved in ("gzip", "renamed", "piped"):
            Path(self.suite).write_bytes(plain)
        expect(Path(self.suite).read_bytes() == plain, "the bytes are the same")
        self.check_page()

    def check_page(self) -> None:
        if not self.report:
            return
        page = Path(f"page.{self.test.report}")
        text = fewest(f"report {page}").out if self.test.report == "json" else page.read_bytes()
        expect(text.rstrip().endswith(b"</html>") != (self.test.report == "md") and text, "the report is whole")
        page.unlink()

    def measure(self, suite: str, flags: str = "") -> Any:
        ran = fewest(f"cover {self.model} {suite} {flags or self.owed} --json", 0, 1)
        answer = parsed(ran.out, "required covered invalid missing")
        expect(not answer["invalid"], "every test is valid")
        expect(len(answer["missing"]) == min(1000, answer["required"] - answer["covered"]), "the rest is missing")
        expect(ran.code == bool(answer["missing"] or answer.get("ambiguous")), "the exit code tells of what is missing")
        return answer

    def read_back(self) -> None:
        self.coverage = self.measure(self.suite)
        expect(self.coverage["tests"] == len(self.tests), "every test reads back")
        expect(not self.is_whole or not self.coverage["missing"], "the suite covers all")
        expect(not self.is_whole or not self.coverage.get("ambiguous"), "a locating suite tells all apart")

    def ask(self, words: str, keys: str, *codes: int, given: bytes = b"", script: str | None = None) -> Any:
        """Runs the job's main command. Gives its JSON, or else its lines."""
        is_json = self.test.answer == "json"
        ran = fewest(f"{words} {self.report} {'--json' * is_json}", *codes, given=given, script=script)
        expect(ran.err.strip(), "there is a closing line")
        self.check_page()
        return parsed(ran.out, keys) if is_json else ran.out.decode().splitlines()

    def cover(self) -> None:
        code = int(bool(self.coverage["missing"] or self.coverage.get("ambiguous")))
        words, given = f"cover {self.model} - {self.owed}", Path(self.suite).read_bytes()
        answer = self.ask(words, "required covered invalid missing", code, given=given)
        if isinstance(answer, dict):
            expect(answer["missing"] == self.coverage["missing"], "a pipe is read as the file is")
        else:
            expect(answer or not code, "findings are listed")

    def check(self) -> None:
        words, given = self.as_saved()
        answer = self.ask(f"check {words}", "findings", given=given)
        faults = [own for own in answer["findings"] if own.get("fault", True)] if isinstance(answer, dict) else answer
        expect(not faults, "the examples have no faults")

    def keep(self) -> None:
        fewest(f"gen {self.model} {self.owed} --fast --seed 3 --keep {self.suite} -o new.json")
        new = parsed(Path("new.json").read_bytes(), "tests")["tests"]
        expect(new[: len(self.tests)] == self.tests, "kept tests come first and stay as they are")
        expect(not self.is_whole or len(new) == len(self.tests), "a whole suite needs no more tests")
        expect(not self.measure("new.json")["missing"], "the new suite covers all")

    def run_words(self) -> str:
        return f"run {self.model} {self.capsule} {RANGES[self.test.ranges]} --suite {self.suite}"

    def run(self) -> None:
        """The command fails on one value of a test. Without parameters, it fails on all."""
        pairs = [(name, value) for own in self.tests for name, value in own.get("values", {}).items()]
        name, value = [own for own in pairs if own[1] is not None][-1] if self.test.kind == "parameters" else ("", "")
        setting = json.dumps({name: value}, separators=(",", ":"))[1:-1]
        Path("pattern").write_text(f"{setting},\n{setting}}}\n" if name else "\n")
        words = f"{self.run_words()} --junit junit.xml {'--max-trials 40' if name else '--no-shrink'}"
        answer = self.ask(words, "tests failed executions causes", 1, script="! grep -qFf pattern")
        failed = pairs.count((name, value)) if name else len(self.tests)
        junit = Path("junit.xml").read_text()
        expect(junit.count("<testcase") == len(self.tests), "JUnit has each test")
        expect(junit.count("<failure") == failed, "just the tests with the value fail")
        if isinstance(answer, dict):
            expect((answer["tests"], answer["failed"]) == (len(self.tests), failed), "the JSON counts them")

    def baseline(self) -> None:
        fewest(f"{self.run_words()} --against sh -o old", script="cat")
        fewest("push old shelf")
        fewest("pull shelf pulled")
        self.ask(
            f"{self.run_words()} --baseline pulled -o new", "tests failed executions causes", 1, script="cat; echo"
        )
        differing = parsed(fewest("compare old new --json", 1).out, "tests failed")
        expect(differing["failed"] == len(self.tests), "every output differs")
        fewest("accept new old")
        fewest("compare old new")

    def shards(self) -> None:
        for index in (1, 2):
            fewest(f"{self.run_words()} --against sh --shard {index}/2 -o part{index}", script="cat")
        fewest("merge part1 -o half", 2)
        self.ask("merge part2 part1 -o whole", "tests failed executions causes")
        merged = parsed(Path("whole/suite.json").read_bytes(), "tests")["tests"]
        expect([own["id"] for own in merged] == [own["id"] for own in self.tests], "the shards make up the suite")
        expect(b"</html>" in fewest("report whole").out, "the folder has a page")

    def rank(self, command: str) -> list[str]:
        """The ids that the command chooses, whose tests cover as much as all do."""
        flags = GOALS[self.test.goal] if self.test.goal in ("one", "three", "mcdc", "masking") else ""
        words = f"{command} {'--model' * (self.test.syntax == 'sheet')} {self.model} {self.suite} {flags}"
        answer = self.ask(words, "tests left_out")
        fewest(f"{words} --format suite -o ranked")
        before, after = (self.measure(suite, flags or "--all") for suite in (self.suite, "ranked"))
        ids: list[str] = answer["tests"] if isinstance(answer, dict) else answer
        expect((after["covered"], after["tests"]) == (before["covered"], len(ids)), "the coverage stays")
        return ids

    def order(self) -> None:
        expect(sorted(self.rank("order")) == sorted(own["id"] for own in self.tests), "an order has each test once")

    def reduce(self) -> None:
        expect(set(self.rank("reduce")) <= {own["id"] for own in self.tests}, "a subset has only the suite's tests")

    def pict(self) -> None:
        strength = {"one": 1, "three": 3}.get(self.test.goal, 2)
        form = "/f:json" if self.test.answer == "json" else ""
        Path("pict.out").write_bytes(fewest(f"pict {self.model} /o:{strength} /r:{self.test.seed} /x {form}").out)
        expect(not self.measure("pict.out", f"-t {strength}")["missing"], "PICT's stand-in covers all")

    def misuse(self) -> None:
        files = {path: path.read_bytes() for path in Path().iterdir()}
        misfit = MISFITS[self.test.kind]
        for words in (
            f"gen {self.model} -o {self.suite}",
            f"cover {self.model} {self.suite}",
            f"run {self.model} -o new",
        ):
            ran = fewest(f"{words} {misfit} {self.report}", 2, script="true" if words.startswith("run") else None)
            expect(misfit.split()[0] in ran.err or "are not run" in ran.err, "the refusal names the flag")
        fewest(f"gen {self.model} -o {self.model}", 2)
        fewest(f"gen {self.model} -o absent/suite", 3)
        expect(files == {path: path.read_bytes() for path in Path().iterdir()}, "a refusal leaves every file alone")


def main() -> None:
    test = Test(*sys.stdin.read().split())
    os.chdir(sys.argv[1])
    session = Session(test)
    session.write_suite()
    if test.format not in ("dot", "mermaid"):
        session.read_back()
    getattr(session, test.job)()


main()
