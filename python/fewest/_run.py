"""Running a function over a suite, here or on an executor."""

from __future__ import annotations

import os
import time
import traceback
from collections import deque
from collections.abc import Callable
from typing import Any

from . import _native
from ._results import Cause, Failure, Report
from ._watching import refuse_unfinished
from .hints import Constraints, Executor, Future, Groups, Model, Tests

EXCERPT_FRAMES = 3
EXCERPT_LENGTH = 2000


def run(
    model: Model,
    function: Callable[..., object],
    strength: int | None = None,
    constraints: Constraints | None = None,
    *,
    executor: Executor | None = None,
    tests: Tests | None = None,
    max_trials: int | None = None,
    groups: Groups | None = None,
    fast: bool = False,
    effort: int | None = None,
    n: int | None = None,
    seed: int = 0,
    boundaries: bool = False,
    step: float | None = None,
    syntax: str | None = None,
) -> Report:
    """Calls `function` for each test of a suite, and finds the causes of its failures.

    See `generate` for the arguments that it has too.

    Args:
        function: takes parameters by name. It fails by raising an exception or by returning `False`.
        executor: a `concurrent.futures` executor or a Dask client. Without one, calls are made on this thread.
        tests: dicts or a suite's path, to run instead of a generated suite.
        max_trials: the most calls after the suite's. By default 2,000, and one for each test.
    """
    arguments = dict(locals())
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}")
    caller = Caller(executor)
    try:
        fields = _native.run(arguments, caller)
    finally:
        caller.cancel()
    fields["causes"] = [Cause(*own) for own in fields["causes"]]
    fields["failures"] = [Failure(*own) for own in fields["failures"]]
    return Report(**fields)


class Attempt:
    """One call, which can be sent to another process. It gives the failure if any, an excerpt, and the seconds."""

    def __init__(self, call: Callable[..., object], values: tuple[object, ...]) -> None:
        self.call = call
        self.values = values
        # Dask would answer a repeat from its cache, and a flaky test would pass for a cause.
        self.nonce = os.urandom(16)

    def __call__(self) -> tuple[str | None, str, float]:
        start = time.perf_counter()
        try:
            result = self.call(*self.values)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 - `pytest.fail` and `sys.exit` raise no Exception.
            failure, excerpt = _describe(error)
        else:
            refuse_unfinished(result)
            failure, excerpt = "a result of False" if _is_false(result) else None, ""
        return failure, excerpt, time.perf_counter() - start


def _is_false(result: object) -> bool:
    """A comparison of NumPy's numbers gives a truth value of its own."""
    return type(result).__name__ in ("bool", "bool_") and not result


def _describe(error: BaseException) -> tuple[str | None, str]:
    """Failures are the same if they raise the same type at the same line. Messages would differ with the values."""
    is_skip = any(kind.__name__ in ("SkipTest", "Skipped", "XFailed") for kind in type(error).__mro__)
    if is_skip or (isinstance(error, SystemExit) and not error.code):
        return None, ""
    frames = [own for own in traceback.walk_tb(error.__traceback__) if not _is_helper(own[0])]
    place = "".join(f" at {os.path.basename(frame.f_code.co_filename)}:{line}" for frame, line in frames[-1:])
    stack = traceback.StackSummary.extract(iter(frames[-EXCERPT_FRAMES:])).format()
    excerpt = "".join(stack + traceback.format_exception_only(type(error), error))[:EXCERPT_LENGTH]
    return _encodable(type(error).__name__ + place), _encodable(excerpt.rstrip())


def _is_helper(frame: Any) -> bool:
    """All of a test's assertions end in the same few lines of unittest or pytest."""
    is_hidden = "__unittest" in frame.f_globals or frame.f_locals.get("__tracebackhide__")
    return bool(is_hidden) or frame.f_globals.get("__package__") == __package__


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class Caller:
    """Starts the calls that the search asks for, and gives their outcomes in the same order."""

    call: Callable[..., object]

    def __init__(self, executor: Executor | None) -> None:
        self.executor = executor
        self.waiting: deque[Attempt] = deque()
        self.futures: deque[Future] = deque()

    def start(self, values: tuple[object, ...]) -> None:
        attempt = Attempt(self.call, values)
        if self.executor is None:
            self.waiting.append(attempt)
        else:
            self.futures.append(self.executor.submit(attempt))

    def next_outcome(self) -> object:
        if self.waiting:
            return self.waiting.popleft()()
        outcome = self.futures[0].result()
        self.futures.popleft()
        return outcome

    def cancel(self) -> None:
        for future in reversed(self.futures):
            future.cancel()
