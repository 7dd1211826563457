"""Prints the seconds that a peer takes for one cover of a matrix, without loading, and the cover's size."""

import sys
import time
from pathlib import Path


def submodlib(rows: list[list[int]], elements: int) -> tuple[float, int]:
    from submodlib import SetCoverFunction

    function = SetCoverFunction(n=len(rows), cover_set=[set(row) for row in rows], num_concepts=elements)
    start = time.perf_counter()
    cover = function.maximize(len(rows) - 1, "LazyGreedy", stopIfZeroGain=True, show_progress=False)
    return time.perf_counter() - start, len(cover)


def ortools(rows: list[list[int]], _elements: int) -> tuple[float, int]:
    from ortools.set_cover.python import set_cover

    model = set_cover.SetCoverModel()
    for row in rows:
        model.add_empty_subset(1.0)
        for element in row:
            model.add_element_to_last_subset(element)
    state = set_cover.SetCoverInvariant(model)
    start = time.perf_counter()
    set_cover.LazyElementDegreeSolutionGenerator(state).next_solution()
    set_cover.SteepestSearch(state).next_solution()
    return time.perf_counter() - start, round(state.cost())


def main(peer: str, path: str) -> None:
    numbers: dict[str, int] = {}
    lines = Path(path).read_text().splitlines()
    rows = [[numbers.setdefault(word, len(numbers)) for word in line.split("\t")[1].split()] for line in lines]
    print(*{"submodlib": submodlib, "ortools": ortools}[peer](rows, len(numbers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
