"""`fewest.parametrize`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from itertools import islice
from typing import Any

from . import hints
from ._values import Value
from .hints import Constraints, Model

LONGEST_LABEL = 40

# The generator refuses more, so an endless iterator is cut here.
MOST_VALUES = 1 << 16

# A case with one of these may show nothing about its other values.
MASKING_MARKS = {"skip", "skipif", "xfail"}


class Rows(list[object]):
    """The argument of the mark. The plugin finds in `settings` what each row's values are called."""

    settings: list[list[tuple[str, str]]]


def parametrize(
    model: Model | None = None,
    /,
    *,
    strength: int | None = None,
    constraints: Constraints = (),
    seed: int = 0,
    indirect: bool | Sequence[str] = False,
    scope: Any = None,
    **more: Any,
) -> hints.MarkDecorator:
    """Marks a test to run once for each row of a covering suite, with ids such as `os:linux-tls:True`.

    After a `model`, further keywords go to `fewest.generate`. Without one, they are the parameters themselves.
    A value may be a `pytest.param` with an id or marks. `indirect` and `scope` are as in `pytest.mark.parametrize`.
    """
    import pytest

    from ._suites import generate

    given: Any
    given, options = (more, {}) if model is None else (model, more)
    if "time" in options:
        raise ValueError("time would give other cases from run to run; use effort")
    constraints = list(constraints) if isinstance(constraints, Iterator) else constraints
    options.update(strength=strength, constraints=constraints, seed=seed)
    columns = {name: _Column(name, values) for name, values in given.items()} if isinstance(given, Mapping) else {}
    if any(column.has_masks for column in columns.values()):
        # As negative values they get rows of their own. If no such suite exists, the whole model decides.
        with suppress(ValueError):
            options["keep"] = generate({name: own.with_masks_negative for name, own in columns.items()}, **options)
    tests = generate({name: own.values for name, own in columns.items()} if columns else given, **options)

    names = [re.sub(r"\W", "_", name) for name in tests[0]]
    rows = Rows()
    rows.settings = []
    for test in tests:
        known = [columns[name].known.get(id(value)) if columns else None for name, value in test.items()]
        labels = [own[0] if own else label(value) or str(value) for own, value in zip(known, test.values())]
        marks = [mark for own in known if own for mark in own[1]]
        rows.settings.append(list(zip(names, labels)))
        rows.append(pytest.param(*test.values(), marks=marks, id="-".join(map(":".join, zip(names, labels)))))
    return pytest.mark.parametrize(names, rows, indirect=indirect, scope=scope)


def label(value: object) -> str | None:
    """A short text for a value, if there is one that is the same in every process."""
    text: object
    if isinstance(value, Enum):
        text = value.name
    elif value is None or isinstance(value, (str, float, complex)) or isinstance(value, int) and abs(value) < 10**40:
        text = str(value)
    elif isinstance(value, bytes):
        text = repr(value)[2:-1]
    elif isinstance(value, (tuple, list)) and 0 < len(value) < LONGEST_LABEL:
        parts = [None if isinstance(part, (tuple, list)) else label(part) for part in value]
        text = all(parts) and "+".join(map(str, parts))
    else:
        text = getattr(value, "__name__", None) if callable(value) else None
    if not isinstance(text, str) or len(text) > LONGEST_LABEL or text == "<lambda>":
        return None
    return (text if text.isprintable() else ascii(text)[1:-1]) or "empty"


class _Column:
    """One parameter's values without their `pytest.param`s."""

    def __init__(self, name: str, given: Any) -> None:
        import pytest

        self.values = self.with_masks_negative = given
        self.has_masks = False
        self.known: dict[int, tuple[str, Collection[Any]]] = {}
        """The label and the marks of each object, by its identity."""
        if not isinstance(given, Iterable) or isinstance(given, (str, bytes, Mapping, range)):
            return
        if isinstance(given, (set, frozenset)):
            given = sorted(given, key=lambda value: label(value) or repr(value))
        self.values, self.with_masks_negative = [], []
        taken: dict[str, object] = {}
        for place, entry in enumerate(islice(given, MOST_VALUES + 1)):
            marks: Collection[Any] = ()
            if isinstance(entry, type(pytest.param())):
                if len(entry.values) != 1:
                    raise ValueError(f"a pytest.param of `{name}` must hold one value, not {len(entry.values)}")
                marks, entry = entry.marks, Value(entry.values[0], name=entry.id if isinstance(entry.id, str) else None)
            marked = entry if isinstance(entry, Value) else Value(entry)
            value, kind = marked.value, type(marked.value).__name__
            text = marked.name or label(value) or f"{kind}{place}"
            if taken.setdefault(text, value) is not value:
                text = f"{text}.{kind}{place}"
            self.known.setdefault(id(value), (text, marks))
            masks = any(mark.name in MASKING_MARKS for mark in marks)
            self.has_masks |= masks
            self.values.append(marked)
            self.with_masks_negative.append(Value(value, name=marked.name, negative=True) if masks else marked)
