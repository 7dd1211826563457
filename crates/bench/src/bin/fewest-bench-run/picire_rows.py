"""Counts the runs that picire needs for failing rows.

Each line of the input is a JSON object with `causes`, `bans` and `rows`, all lists of lists of [parameter, level], where
level 0 is the default and rows leave it out. Each line of the output is a list with the runs for each row.
picire is not charged for cached or forbidden parts, nor for checking that what it kept still fails.
"""

import json
import sys

import picire

Settings = list[list[int]]


def holds(row: dict[int, int], combinations: list[Settings]) -> bool:
    return any(all(row.get(at, 0) == level for at, level in own) for own in combinations)


def runs(row: Settings, causes: list[Settings], bans: list[Settings]) -> int:
    ran = {frozenset(range(len(row)))}

    def test(config: list[int], _: object) -> object:
        part = {row[index][0]: row[index][1] for index in config}
        if holds(part, bans):
            return picire.Outcome.PASS
        ran.add(frozenset(config))
        return picire.Outcome.FAIL if holds(part, causes) else picire.Outcome.PASS

    picire.DD(test, cache=picire.ConfigCache())(list(range(len(row))))
    return len(ran) - 1


for line in sys.stdin:
    job = json.loads(line)
    print(json.dumps([runs(row, job["causes"], job["bans"]) for row in job["rows"]]))
