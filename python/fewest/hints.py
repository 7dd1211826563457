"""The names in the package's annotations. A call does not import them, but `typing.get_type_hints` does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Protocol, Union

Path = Union[str, PathLike[str]]
Paths = Union[Path, Iterable[Path]]
# Not iterables, because a dict of lists of several types is inferred to hold objects.
Model = Union[Mapping[str, object], Path]
Constraint = Union[str, Callable[..., object]]
Constraints = Union[Iterable[Constraint], Constraint]
Groups = Mapping[tuple[str, ...], int]
Suite = list[dict[str, Any]]
Tests = Union[Iterable[Mapping[str, Any]], Path]
Time = Union[float, str, timedelta]
Method = Literal["covering", "locating"]
SamplingMethod = Literal["sobol", "halton", "faure", "weyl", "random", "lcg"]

if TYPE_CHECKING:
    from pytest import MarkDecorator as MarkDecorator  # noqa: PLC0414
else:

    def __getattr__(name: str) -> object:
        """Only `parametrize` needs pytest."""
        if name == "MarkDecorator":
            return __import__("pytest").MarkDecorator
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


class Future(Protocol):
    def result(self) -> Any: ...
    def cancel(self) -> Any: ...


class Executor(Protocol):
    """A `concurrent.futures` executor, or a Dask client."""

    def submit(self, function: Any, /) -> Future: ...
