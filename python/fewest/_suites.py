"""Making and measuring suites. Types are named through the package, which imports them only on demand."""

from __future__ import annotations

import fewest

from . import _native


def generate(
    model: fewest.hints.Model,
    strength: int | None = None,
    constraints: fewest.hints.Constraints | None = None,
    *,
    groups: fewest.hints.Groups | None = None,
    fast: bool = False,
    effort: int | None = None,
    time: fewest.hints.Time | None = None,
    n: int | None = None,
    keep: fewest.hints.Tests | None = None,
    seed: int = 0,
    method: fewest.hints.Method | None = None,
    boundaries: bool = False,
    step: float | None = None,
    goal: str | None = None,
    syntax: str | None = None,
    jobs: int | None = None,
) -> fewest.hints.Suite:
    """The fewest tests that hold every valid combination of `strength` values, best first.

    Args:
        model: the values of each parameter; or a model's path, or its text.
        strength: how many parameters each combination joins, from 1 to 6. By default the model's own, or 2.
        constraints: expressions such as `"os == mac => py != '3.9'"`, and functions whose arguments are named after
            parameters and that return whether those values may stand together.
        groups: a higher strength for some parameters, such as `{("os", "py", "db"): 3}`.
        fast: stop soon after the first complete suite.
        effort: search this many times as long as by default.
        time: search for this long. Only this makes the result depend on the machine.
        n: the most tests, with as much coverage as they can give.
        keep: tests that come first, whole or in part. Those that no longer fit are mended, with a warning.
        seed: chooses among suites that are about equally good.
        method: "locating" adds tests until the failing ones tell which combination is the cause.
        boundaries: reduce each range to its ends, its middle and both sides of every limit.
        step: reduce each range to steps of this share of its length.
        goal: what to cover in a state machine or a decision table.
        syntax: the model's syntax, if its ending and content do not tell.
        jobs: the most threads. The suite does not depend on it.
    """
    return _native.generate(locals())


def sample(
    model: fewest.hints.Model,
    n: int,
    constraints: fewest.hints.Constraints | None = None,
    *,
    method: fewest.hints.SamplingMethod = "sobol",
    seed: int = 0,
    skip: int | None = None,
    scramble: bool = True,
    default_chance: float | None = None,
    boundary_chance: float | None = None,
    step: float | None = None,
    syntax: str | None = None,
) -> fewest.hints.Suite:
    """`n` valid tests, spread evenly over the values and ranges. See `generate` for the arguments that it has too.

    Args:
        method: the sequence of points.
        skip: how many points to leave out at the start.
        scramble: whether to scramble them by `seed`, or take the textbook's.
        default_chance: the chance that a parameter is left at its default.
        boundary_chance: the chance that a range takes its least, middle or greatest number.
    """
    return _native.sample(locals())


def cover(
    model: fewest.hints.Model,
    tests: fewest.hints.Tests,
    strength: int | None = None,
    constraints: fewest.hints.Constraints | None = None,
    *,
    groups: fewest.hints.Groups | None = None,
    most_missing: int | None = 1000,
    boundaries: bool = False,
    step: float | None = None,
    goal: str | None = None,
    syntax: str | None = None,
) -> fewest.Coverage:
    """Measures any tests against a model. See `generate` for the arguments that it has too.

    Args:
        tests: dicts, or a suite's path.
        most_missing: how many of the missing combinations to list; `None` for all.
    """
    return fewest.Coverage(*_native.cover(locals()))
