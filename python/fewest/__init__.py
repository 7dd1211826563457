"""The fewest tests that cover what matters.

>>> import fewest
>>> len(fewest.generate({"os": ["linux", "mac"], "py": ["3.12", "3.13"], "tls": [False, True]}))
4

PYTEST_DONT_REWRITE
"""

# Nothing is imported before it is used, not even `typing`: the `fewest` command starts through this file.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as hints
    from ._native import __version__ as __version__
    from ._parametrize import parametrize
    from ._ranking import order, reduce
    from ._results import Cause, Coverage, Failure, Report
    from ._run import run
    from ._suites import cover, generate, sample
    from ._values import Range, Value

__all__ = [
    "Cause",
    "Coverage",
    "Failure",
    "Range",
    "Report",
    "Value",
    "cover",
    "generate",
    "order",
    "parametrize",
    "reduce",
    "run",
    "sample",
]

_HOMES = {
    "_native": ["__version__"],
    "_parametrize": ["parametrize"],
    "_ranking": ["order", "reduce"],
    "_results": ["Cause", "Coverage", "Failure", "Report"],
    "_run": ["run"],
    "_suites": ["cover", "generate", "sample"],
    "_values": ["Range", "Value"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "hints":
            return __import__(f"{__name__}.hints", fromlist=["Model"])
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(__import__(f"{__name__}.{home}", fromlist=[name]), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
