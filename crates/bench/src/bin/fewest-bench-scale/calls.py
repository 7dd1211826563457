"""Calls one function of fewest. Prints the CPU seconds of the import and the call, its units, and the MB of its arguments."""

import json
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any


def prepare(function: str, job: dict[str, Any]) -> Callable[[], object]:
    import fewest

    model, constraints = job.get("model", {}), job.get("constraints", [])
    if function == "generate":
        return partial(fewest.generate, model, constraints=constraints, fast=True)
    if function == "generate-functions":
        return partial(fewest.generate, model, constraints=[as_function(own) for own in constraints], fast=True)
    if function == "sample":
        return partial(fewest.sample, model, job["tests"], constraints=constraints, method="random")
    if function in ("order", "reduce"):
        with open(job["matrix"]) as matrix:
            rows = (line.split("\t") for line in matrix)
            return partial(getattr(fewest, function), {name: set(map(int, row.split())) for name, row in rows})
    tests = fewest.sample(model, job["tests"], constraints=constraints, method="random")
    if function == "cover":
        return partial(fewest.cover, model, tests, constraints=constraints)
    return partial(fewest.run, model, lambda row: row["p1"] != "v1" or row["p2"] != "v1", tests=tests)


def as_function(constraint: str) -> Any:
    premise, conclusion = constraint.split(" => ")
    names = ", ".join(word for word in constraint.split() if word.startswith("p"))
    return eval(f"lambda {names}: not ({premise.replace('&&', 'and')}) or {conclusion}")


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    with open(sys.argv[2]) as file:
        job = json.load(file)
    start = time.process_time()
    import fewest  # noqa: F401

    importing = time.process_time() - start
    before = peak_megabytes()
    call = prepare(sys.argv[1], job)
    arguments = peak_megabytes() - before
    start = time.process_time()
    result = call()
    print(time.process_time() - start + importing, job["units"], arguments)
    del result


main()
