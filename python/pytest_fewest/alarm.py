"""Names the first failure as soon as it is raised. pytest shows it only after drawing its traceback, which is slow."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Generator

LONGEST_ERROR = 200


class Alarm:
    def __init__(self, config: pytest.Config) -> None:
        self._plugins = config.pluginmanager
        self._has_rung = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, None, None]:
        # A unittest case keeps its exception aside until the report is made.
        raised = next(iter(getattr(item, "_excinfo", None) or [call.excinfo]))
        if raised and not self._has_rung and not _may_be_excused(item, raised.value):
            self._has_rung = True
            error = raised.exconly().partition("\n")[0]
            self._write(f"first failure: {item.nodeid} - {error[:LONGEST_ERROR]}")
        yield

    def _write(self, line: str) -> None:
        terminal, capture = map(self._plugins.get_plugin, ["terminalreporter", "capturemanager"])
        if terminal:
            # A subtest is reported while its test's output is still being captured.
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                # Unlike the progress of a file, that of `-q` is not known to leave the line open.
                terminal.ensure_newline()
                terminal.write("\n" if terminal._tw.width_of_current_line else "")
                terminal.write_line(line, red=True)
                terminal.flush()


def _may_be_excused(item: pytest.Item, error: BaseException) -> bool:
    return _is_no_failure(error) or any(mark.name in ("xfail", "flaky") for mark in item.iter_markers())


def _is_no_failure(error: BaseException) -> bool:
    # What several fixtures raise in their teardown comes as a group.
    if type(error).__name__ == "BaseExceptionGroup":
        return all(map(_is_no_failure, getattr(error, "exceptions", ())))
    skip_test = getattr(sys.modules.get("unittest"), "SkipTest", ())
    return isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, skip_test))
