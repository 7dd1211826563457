"""Measures --fewest-order on a copy of any project whose tests pass with this Python. Needs a Unix system."""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from faults import faults_in

WITHOUT = ["-p", "no:fewest"]
WITH = ["--fewest-order"]

# A fault may make a list grow without end.
MOST_MEMORY = 4 << 30


class Failure(NamedTuple):
    """A test's place, and the seconds from the first test's start until it raised, was shown, and had its report."""

    place: int
    raised: float
    shown: float
    reported: float

    def __str__(self) -> str:
        return f"test {self.place} at {self.raised:.3f} s, reported at {self.reported:.3f} s"


class Run(NamedTuple):
    seconds: float
    outcomes: dict[str, list[str]]
    first_failure: Failure | None


class Project:
    def __init__(self, original: Path, scratch: Path, arguments: list[str]) -> None:
        self.root = shutil.copytree(original, scratch / "project", ignore=shutil.ignore_patterns(".pytest_cache"))
        self.history = scratch / "history"
        self._report, self._arguments = scratch / "report.json", arguments

    def run(self, flags: list[str], *, hollow: bool = False, limit: float | None = None) -> Run:
        """With `hollow`, the bodies of the tests are left out."""
        paths = os.pathsep.join(map(str, [self.root / "src", self.root, Path(__file__).resolve().parent]))
        own = {
            "PYTHONPATH": paths,
            "PROBE_FILE": str(self._report),
            "PROBE_HOLLOW": "1" * hollow,
            "PYTHONHASHSEED": "0",
        }
        history = [] if flags[:2] == WITHOUT else [f"--fewest-history={self.history}"]
        command = [sys.executable, "-m", "pytest", "-q", "-p", "probe", *flags, *history, *self._arguments]
        self._report.write_text('{"outcomes": {}, "failures": []}')
        start = perf_counter()
        subprocess.run(command, cwd=self.root, env=os.environ | own, capture_output=True, timeout=limit, check=False)
        seconds, report = perf_counter() - start, json.loads(self._report.read_text())
        return Run(seconds, report["outcomes"], next(map(Failure._make, report["failures"]), None))


def measure_overhead(project: Project, pairs: int, *, hollow: bool) -> tuple[float, float]:
    """The least seconds without the plugin and with it, in runs that take turns to go first."""
    recorded = project.history.read_bytes()
    times: tuple[list[float], list[float]] = ([], [])
    for pair in range(pairs):
        for side in (pair % 2, 1 - pair % 2):
            times[side].append(project.run([WITHOUT, WITH][side], hollow=hollow).seconds)
    project.history.write_bytes(recorded)
    print(
        f"  without: {' '.join(f'{own:.2f}' for own in times[0])}; with: {' '.join(f'{own:.2f}' for own in times[1])}"
    )
    return min(times[0]), min(times[1])


def measure_faults(project: Project, files: list[Path], count: int, seed: int, plain: Run) -> None:
    faults = [fault for file in files for fault in faults_in(file)]
    random.Random(seed).shuffle(faults)
    recorded, missed = project.history.read_bytes(), 0
    found: list[tuple[Failure, Failure]] = []
    for fault in faults:
        if len(found) == count:
            break
        name, source = f"{fault.file.relative_to(project.root)}:{fault.line}", fault.file.read_bytes()
        _write_source(fault.file, fault.planted_in(source))
        try:
            ordered = project.run([*WITH, "-x"], limit=2 * plain.seconds)
            # A fault that the whole suite misses in one order is not run again in the other.
            default = project.run([*WITHOUT, "-x"], limit=2 * plain.seconds) if ordered.first_failure else ordered
        except subprocess.TimeoutExpired:
            print(f"{name}: hangs")
            continue
        finally:
            _write_source(fault.file, source)
            project.history.write_bytes(recorded)
        if ordered.first_failure and default.first_failure:
            found.append((default.first_failure, ordered.first_failure))
            print(f"{name}: {default.first_failure}; ordered, {ordered.first_failure}")
        elif ordered.first_failure:
            missed += 1
            print(f"{name}: FAILS ONLY WHEN ORDERED")
        else:
            print(f"{name}: {'no test fails' if ordered.outcomes else 'no test starts'}")
    print(f"{len(found)} faults found in both orders, and {missed} only when ordered")
    for moment in ("raised", "shown", "reported") if found else ():
        times = [(getattr(late, moment), getattr(soon, moment)) for late, soon in found]
        ratios = sorted(late / soon for late, soon in times)
        late, soon = (median(side) for side in zip(*times))
        print(f"  {moment}: median {late:.3f} s, ordered {soon:.3f} s;", end=" ")
        print(f"median ratio {median(ratios):.1f}, from {ratios[0]:.1f} to {ratios[-1]:.0f}")


def _write_source(file: Path, source: bytes) -> None:
    file.write_bytes(source)
    # Python takes a file of the same size and second for unchanged.
    for compiled in file.parent.glob(f"__pycache__/{file.stem}.*"):
        compiled.unlink()


def compare(title: str, plain: Run, other: Run) -> None:
    differing = [
        name for name in plain.outcomes | other.outcomes if plain.outcomes.get(name) != other.outcomes.get(name)
    ]
    moved = sum(one != two for one, two in zip(plain.outcomes, other.outcomes))
    print(f"{title}: {other.seconds:.2f} s, {moved} tests moved, {len(differing)} outcomes differ", *differing[:3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="the project's folder")
    parser.add_argument("package", help="the folder in it whose files get the faults")
    parser.add_argument("--faults", type=int, default=21, help="plant faults until tests have found so many")
    parser.add_argument("--seed", type=int, default=0, help="chooses the faults")
    parser.add_argument("--pairs", type=int, default=3, help="whole runs with and without the plugin, for its overhead")
    parser.add_argument("--pytest", default="", help="further arguments for pytest")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))

    with tempfile.TemporaryDirectory() as scratch:
        project = Project(arguments.project, Path(scratch), arguments.pytest.split())
        files = sorted((project.root / arguments.package).rglob("*.py"))
        project.run([*WITHOUT, "--collect-only"])
        plain = project.run(WITHOUT)
        if plain.first_failure or not plain.outcomes or not files:
            sys.exit("the project needs tests that all pass, and Python files in its package")
        print(f"{len(plain.outcomes)} tests in {plain.seconds:.2f} s")
        compare("recording", plain, project.run(WITH))
        print(f"  the history has {project.history.stat().st_size} bytes")
        if arguments.pairs:
            before, after = measure_overhead(project, arguments.pairs, hollow=False)
            print(f"overhead, whole runs: {after / before - 1:+.1%}")
            idle, busy = measure_overhead(project, 2 * arguments.pairs, hollow=True)
            print(
                f"overhead, without the tests' bodies: {busy - idle:.3f} s, or {(busy - idle) / before:.1%} of a whole run"
            )
        if arguments.faults:
            recorded, source = project.history.read_bytes(), files[0].read_bytes()
            # No test runs this line, so all are suspects and all are ranked.
            _write_source(files[0], source + b"\n\n\n\npass\n")
            compare("all reordered", plain, project.run(WITH))
            _write_source(files[0], source)
            project.history.write_bytes(recorded)
            measure_faults(project, files, arguments.faults, arguments.seed, plain)


if __name__ == "__main__":
    main()
