"""`--fewest-order` and `--fewest-budget`: reads the history, applies its plan, and writes it again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pytest

from fewest._native import Budget, History, Notes

from .alarm import Alarm
from .fixtures import Places
from .recording import Recorder
from .wording import counted, duration

if TYPE_CHECKING:
    from pathlib import Path

    from fewest._native import Plan

# Our own mark, that of pytest-dependency, and that of the recipe in pytest's manual.
IN_ORDER_WITHIN_FILE = {"fewest_in_order", "dependency", "incremental"}

# Those of pytest-order and pytest-ordering.
IN_ORDER_EVERYWHERE = {"order", "run"}


class Ordering:
    def __init__(self, config: pytest.Config, lines: list[str]) -> None:
        self._config, self._lines = config, lines
        budget = config.option.fewest_budget
        try:
            self._budget = None if budget is None else Budget(budget)
        except ValueError as error:
            raise pytest.UsageError(f"--fewest-budget: {error}") from None
        self._notes = Notes()
        self._sent: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._history = History()
        self._path: Path | None = None
        self._excuse: str | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._sent is not None:
            # Workers must agree on the order, so none looks at the files itself.
            self._history.receive(self._sent["fewest_history"])
            self._excuse = self._sent["fewest_excuse"]
            return
        config = self._config
        config.pluginmanager.register(Alarm(config))
        given = config.option.fewest_history
        try:
            path = config.invocation_params.dir / given if given else _own_path(config)
        except OSError as error:
            self._excuse = f"pytest's cache cannot hold a history ({error.strerror})"
            return
        trouble, is_precious = self._history.read(path, config.rootpath)
        self._path = None if is_precious and given else path
        if trouble:
            self._excuse = f"the history {trouble}" if self._path else f"{given} {trouble}, and is left as it is"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput.update(fewest_history=self._history.to_bytes(), fewest_excuse=self._excuse)

    def order(self, items: list[pytest.Item], named: set[str], failed: set[str]) -> list[pytest.Item]:
        config, places = self._config, Places()
        chains: dict[object, int] = {}
        tests = [
            (item.nodeid, places.number_of(item), _chain(item, chains), item.nodeid in named, item.nodeid in failed)
            for item in items
        ]
        workers = (self._sent or {}).get("workercount", 1) if config.getoption("dist", "no") != "each" else 1
        plan = self._history.plan(tests, places.all, self._budget, workers, config.option.fewest_coverage)
        if not config.getoption("setuponly", False):
            traced = {items[test].nodeid for test in plan.traced}
            config.pluginmanager.register(Recorder(config, self._notes, places, traced))
        if config.getoption("stepwise", False):
            self._lines.append("--stepwise needs pytest's own order, so the tests keep it")
            return items
        if plan.is_blind:
            excuse = self._excuse or "the history knows none of these tests"
            self._lines.append(f"{excuse}, so all tests run in pytest's own order")
        else:
            self._lines.extend(self._account(plan, len(items)))
        return [items[test] for test in plan.order]

    def _account(self, plan: Plan, collected: int) -> list[str]:
        reasons = ["that failed last time", "not run before", "on changed lines", "less suspect"]
        first = ", ".join(f"{count:,} {reason}" for count, reason in zip(plan.counts, reasons) if count)
        lines = [
            f"tests put first: {first}" if first else "no change or failure to go by, so the order is pytest's own"
        ]
        if self._budget:
            kept = len(plan.order)
            urgent = f", of which {plan.urgent_left_out:,} failed last time or ran lines that have changed"
            lines.append(
                f"the budget keeps {kept:,} of {counted(collected, 'test')} "
                f"(about {duration(plan.seconds)} of {duration(plan.all_seconds)}) and leaves out {collected - kept:,}"
                f"{urgent if plan.urgent_left_out else ''}"
            )
        return lines

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._notes.merge(getattr(node, "workeroutput", {}).get("fewest_notes", b""))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, report: pytest.TestReport) -> None:
        self._notes.test(report.nodeid, 0.0, True, False, None)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if self._sent is not None:
            vars(self._config)["workeroutput"]["fewest_notes"] = self._notes.to_bytes()
        elif self._path:
            try:
                self._history.write(self._path, self._config.rootpath, self._notes, self._budget is None)
            except OSError as error:
                self._lines.append(f"the history cannot be written to {self._path}: {error}")


def _own_path(config: pytest.Config) -> Path:
    cache: pytest.Cache | None = getattr(config, "cache", None)
    return cache.mkdir("fewest") / "history" if cache else config.rootpath / ".fewest-history"


def _chain(item: pytest.Item, chains: dict[object, int]) -> int | None:
    for mark in item.iter_markers():
        if mark.name in IN_ORDER_WITHIN_FILE:
            is_local = mark.kwargs.get("scope") not in ("session", "package")
            return chains.setdefault(item.path if is_local else None, len(chains))
        if mark.name in IN_ORDER_EVERYWHERE:
            return chains.setdefault(None, len(chains))
    return None
