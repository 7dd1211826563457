"""Ordering and reducing the tests that a project already has."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal

from . import _native
from .hints import Path, Paths, Time


def order(
    inputs: Mapping[Any, Iterable[Hashable]] | Paths = (),
    *,
    technique: Path = "default",
    budget: Time | None = None,
    shard: tuple[int, int] | None = None,
    seed: int = 0,
    durations: Mapping[Any, float] | None = None,
    failed: Iterable[Hashable] | None = None,
    changed: Iterable[Hashable] | None = None,
    history: Paths | None = None,
    diff: Path | None = None,
    tests: Path | None = None,
    level: Literal["line", "branch", "function", "file"] | None = None,
) -> list[Any]:
    """The tests, with the likeliest failures first.

    Args:
        inputs: a dict of what each test covers, or the files that `fewest order` reads.
        technique: a built-in technique, or a TOML file.
        budget: keep only the first tests that fit a time, or a share such as "20%".
        shard: keep only the i-th of n parts of equal duration, counted from 1.
        seed: chooses among random orders.
        durations: with a dict, the seconds that each test takes.
        failed: with a dict, the tests that failed last time.
        changed: with a dict, the covered things that have changed.
        history: with files, past runs, oldest first.
        diff: with files, the change: a git revision or range, or a file.
        tests: with files, a file of today's tests, one a line.
        level: with files, what coverage is counted in.
    """
    return _native.order(locals())


def reduce(
    inputs: Mapping[Any, Iterable[Hashable]] | Paths,
    *,
    by: Literal["count", "time"] = "count",
    effort: int = 1,
    technique: Path = "default",
    budget: Time | None = None,
    shard: tuple[int, int] | None = None,
    seed: int = 0,
    durations: Mapping[Any, float] | None = None,
    failed: Iterable[Hashable] | None = None,
    changed: Iterable[Hashable] | None = None,
    history: Paths | None = None,
    diff: Path | None = None,
    tests: Path | None = None,
    level: Literal["line", "branch", "function", "file"] | None = None,
) -> list[Any]:
    """The cheapest tests that cover the same as all, best first. See `order` for the arguments that it has too.

    Args:
        by: whether to make their number or their duration least.
        effort: search this many times as long as by default.
    """
    return _native.reduce(locals())
