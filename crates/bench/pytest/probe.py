"""A pytest plugin that tells the benchmark each outcome, and the time from the first test to the first failure."""

from __future__ import annotations

import json
import os
from pathlib import Path
from time import perf_counter

import pytest

starts: list[float] = []
ends: list[float] = []
alarms: list[float] = []
failures: list[tuple[int, float, float, float]] = []
outcomes: dict[str, list[str]] = {}


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if os.environ["PROBE_HOLLOW"]:
        for item in items:
            vars(item)["runtest"] = lambda: None


def pytest_sessionstart(session: pytest.Session) -> None:
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    write_line = getattr(terminal, "write_line")  # noqa: B009

    def watched(line: str, **markup: bool) -> None:
        write_line(line, **markup)
        if line.startswith("first failure: "):
            alarms.append(perf_counter())

    vars(terminal)["write_line"] = watched


def pytest_runtest_logstart() -> None:
    starts.append(perf_counter())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport() -> None:
    ends.append(perf_counter())


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    outcomes.setdefault(report.nodeid, []).append(report.outcome)
    if report.failed:
        now, start = perf_counter(), starts[0]
        failures.append((len(starts), ends[-1] - start, min([*alarms, now]) - start, now - start))


def pytest_unconfigure() -> None:
    seen = {name: sorted(set(own)) for name, own in outcomes.items()}
    Path(os.environ["PROBE_FILE"]).write_text(json.dumps({"outcomes": seen, "failures": failures[:1]}))
