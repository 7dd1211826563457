"""Prints scikit-fuzzy's priorities for a file of rules and a list of inputs, and its best time for them."""

import json
import operator
import sys
import time
import tomllib
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import skfuzzy
from skfuzzy import control


def with_sets(variable: Any, sets: dict[str, list[float]]) -> Any:
    for name, corners in sets.items():
        shape = skfuzzy.trimf if len(corners) == 3 else skfuzzy.trapmf
        variable[name] = shape(variable.universe, corners)
    return variable


def either(one: Any, other: Any) -> Any:
    return one + other - one * other


def run(settings: dict[str, Any], rows: Any, samples: int) -> tuple[list[float], float]:
    inputs = {
        name: with_sets(control.Antecedent(np.unique(np.concatenate(list(sets.values()))), name), sets)
        for name, sets in settings["inputs"].items()
    }
    method = "centroid" if settings["defuzzify"] == "centroid" else "mom"
    priority = with_sets(control.Consequent(np.linspace(0, 1, samples), "priority", method), settings["priority"])
    norms = (np.fmin, np.fmax) if settings["and"] == "min" else (np.multiply, either)
    priority.accumulation_method = norms[1]
    rules = []
    for line in settings["rules"].splitlines()[1:]:
        *cells, conclusion = line.split()
        named = [(own, cell) for own, cell in zip(inputs.values(), cells, strict=True) if cell != "*"]
        parts = [reduce(operator.or_, (own[name] for name in cell.split("|"))) for own, cell in named]
        rules.append(control.Rule(reduce(operator.and_, parts), priority[conclusion], None, *norms))
    simulation = control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)
    start = time.perf_counter()
    # Whole columns at once are its quickest way.
    simulation.inputs(dict(zip(inputs, rows.T, strict=True)))
    simulation.compute()
    return simulation.output["priority"].tolist(), time.perf_counter() - start


def main() -> None:
    settings = tomllib.loads(Path(sys.argv[1]).read_text())["fuzzy"]
    rows = np.array(json.loads(Path(sys.argv[2]).read_text()))
    print(json.dumps({"priorities": run(settings, rows, 20_001)[0], "seconds": run(settings, rows, 21)[1]}))


main()
