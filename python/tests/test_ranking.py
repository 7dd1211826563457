import itertools
import random

import pytest
from oracle import command

import fewest

COVERAGE = {"small": {1}, "wide": {1, 2, 3, 4}, "left": [1, 2], "right": (3, 4), ("any", "key"): {"other"}}


def test_new_coverage_comes_first_unless_something_failed_or_changed():
    assert fewest.order(COVERAGE, technique="additional")[:2] == ["wide", ("any", "key")]
    assert fewest.order(COVERAGE, failed=["small"])[0] == "small"
    assert fewest.order(COVERAGE, changed={4})[:2] == ["right", "wide"]
    assert fewest.order({"a": [], "b": []}, failed={"b"}) == ["b", "a"]
    assert fewest.order({}) == fewest.reduce({}) == []


@pytest.mark.parametrize("seed", range(10))
def test_elements_are_the_same_just_if_they_are_equal(seed):
    dice = random.Random(seed)
    pool = [*range(6), -1, -2, True, 2.0, 2.5, 10**6, 2**31 - 1, 2**31, 2.0**31, 2**61, 2**80, "a", (1, 2), None]
    coverage = {test: dice.choices(pool, k=dice.randint(1, 7)) for test in range(12)}
    changed = [*dice.sample(pool, 3), 77, "uncovered"]
    names = {own: f"e{at}" for at, own in enumerate(pool + changed)}
    named = {test: [names[own] for own in row] for test, row in coverage.items()}
    for technique in ["total", "additional"]:
        assert fewest.order(coverage, technique=technique) == fewest.order(named, technique=technique)
    hit = {test for test, row in coverage.items() if set(row) & set(changed)}
    assert set(fewest.order(coverage, changed=changed)[: len(hit)]) == hit


def test_budgets_and_shards_cut_the_order():
    durations = dict.fromkeys(COVERAGE, 30)
    whole = fewest.order(COVERAGE, durations=durations)
    for budget in [60, "1m", "40%"]:
        assert fewest.order(COVERAGE, durations=durations, budget=budget) == whole[:2]
    shards = [fewest.order(COVERAGE, shard=(index, 2)) for index in [1, 2]]
    assert sorted(shards[0] + shards[1], key=str) == sorted(COVERAGE, key=str)


@pytest.mark.parametrize("seed", range(10))
def test_reduce_finds_the_cheapest_cover(seed):
    dice = random.Random(seed)
    coverage = {test: set(dice.sample(range(14), dice.randint(1, 5))) for test in range(9)}
    durations = {test: dice.randint(1, 20) for test in coverage}
    subsets = (own for size in range(10) for own in itertools.combinations(coverage, size))
    covers = [set(own) for own in subsets if set().union(*map(coverage.get, own)) == set().union(*coverage.values())]
    for by, cost in [("count", len), ("time", lambda tests: sum(map(durations.get, tests)))]:
        reduced = fewest.reduce(coverage, by=by, durations=durations)
        assert set(reduced) in covers and cost(reduced) == min(map(cost, covers))


def test_files_give_the_commands_order(tmp_path):
    lines = {"a": [1], "b": [1, 2, 3], "c": [4], "d": [2, 3]}
    records = (
        f"TN:{test}\nSF:x.c\n" + "".join(f"DA:{n},1\n" for n in own) + "end_of_record\n" for test, own in lines.items()
    )
    coverage, history = tmp_path / "tests.lcov", tmp_path / "history.csv"
    coverage.write_text("".join(records))
    history.write_text("build,test,duration,failed\n1,a,1,0\n1,b,5,0\n1,c,1,0\n1,d,1,1\n")
    assert fewest.order(coverage, history=history) == command("order", coverage, "--history", history).stdout.split()
    assert fewest.order(history=[history])[0] == "d"
    assert sorted(fewest.reduce([str(coverage)])) == ["b", "c"]
    assert sorted(fewest.reduce([coverage, history], by="time")) == ["a", "c", "d"]


@pytest.mark.parametrize(
    ("arguments", "error", "complaint"),
    [
        ({"inputs": 5}, TypeError, "inputs"),
        ({"inputs": []}, ValueError, "inputs"),
        ({"inputs": {"a": "text"}}, TypeError, "inputs"),
        ({"inputs": {"a": []}}, ValueError, "inputs must hold per-test coverage"),
        ({"inputs": "no/such.lcov"}, FileNotFoundError, "no/such"),
        ({"technique": "aditional"}, ValueError, "did you mean `additional`"),
        ({"budget": "soon"}, ValueError, "budget"),
        ({"budget": 60}, ValueError, "durations"),
        ({"by": "time"}, ValueError, "durations"),
        ({"by": "luck"}, ValueError, "by must"),
        ({"shard": (3, 2)}, ValueError, "shard"),
        ({"shard": "1/2"}, TypeError, "shard"),
        ({"durations": {"wide": float("nan")}}, ValueError, "durations"),
        ({"failed": "wide"}, TypeError, "failed"),
        ({"diff": "main"}, ValueError, "diff"),
    ],
)
def test_a_wrong_argument_is_named(arguments, error, complaint):
    with pytest.raises(error, match=complaint):
        fewest.reduce(**{"inputs": COVERAGE, **arguments})
