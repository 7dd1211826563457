"""Explores one function with CrossHair, and prints its seconds, its paths, and whether those were all.

The functions are those of subjects.rs. Start-up and imports are not timed.
"""

# `True if ... else False` forks the path where the Rust functions do.
# ruff: noqa: SIM210

import sys
import time
from collections import Counter

from crosshair.core_and_libs import (
    AnalysisKind,
    MessageType,
    analyze_function,
    run_checkables,
)
from crosshair.options import AnalysisOptionSet

WARNING = (15, 25, 35)
NEAR_RANGE = (370, 1000, 2000)
NEAR_HEIGHT = (300, 400, 600)


def triangle(a: int, b: int, c: int) -> int:
    """
    pre: (-10000 <= a) & (a <= 10000) & (-10000 <= b) & (b <= 10000) & (-10000 <= c) & (c <= 10000)
    post: True
    """
    if a <= 0 or b <= 0 or c <= 0 or a + b <= c or a + c <= b or b + c <= a:
        return 0
    if a == b and b == c:
        return 1
    return 2 if a == b or b == c or a == c else 3


def date(year: int, month: int, day: int) -> int:
    """
    pre: (0 <= year) & (year <= 10000) & (-10000 <= month) & (month <= 10000) & (-10000 <= day) & (day <= 10000)
    post: True
    """
    is_leap = True if year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) else False
    if month == 2:
        days = 29 if is_leap else 28
    else:
        days = 30 if month == 4 or month == 6 or month == 9 or month == 11 else 31
    return 1 if month >= 1 and month <= 12 and day >= 1 and day <= days else 0


def sort(a: int, b: int, c: int, d: int, e: int) -> int:
    """
    post: True
    """
    items, swaps = [a, b, c, d, e], 0
    for end in range(1, 5):
        at = end
        while at > 0 and items[at - 1] > items[at]:
            items[at - 1], items[at] = items[at], items[at - 1]
            at -= 1
            swaps += 1
    return swaps


def after(altitude: int, rate: int, seconds: int) -> int:
    # Rust rounds towards zero. Doing so here would take a branch, and give CrossHair more paths.
    return altitude + rate * seconds // 60


def collision(
    altitude: int,
    rate: int,
    other: int,
    other_rate: int,
    distance: int,
    closure: int,
    height: int,
    ceiling: int,
    age: int,
    replies: int,
    intent: int,
    mode: int,
) -> str:
    """
    pre: (0 <= altitude) & (altitude <= 60000) & (-10000 <= rate) & (rate <= 10000)
    pre: (0 <= other) & (other <= 60000) & (-10000 <= other_rate) & (other_rate <= 10000)
    pre: (0 <= distance) & (distance <= 60000) & (-600 <= closure) & (closure <= 600)
    pre: (0 <= height) & (height <= 2500) & (10000 <= ceiling) & (ceiling <= 51000) & (0 <= age) & (age <= 255)
    pre: (0 <= replies) & (replies <= 8) & (0 <= intent) & (intent <= 2) & (0 <= mode) & (mode <= 2)
    post: True
    """
    if mode == 0 or not (age <= 1 or age <= 6 and replies >= 5):
        return "clear"
    layer = 0 if altitude < 5000 else 1 if altitude < 20000 else 2
    warning, near = WARNING[layer], NEAR_HEIGHT[layer]

    def is_closing_within(seconds: int) -> bool:
        return distance < NEAR_RANGE[layer] or closure > 0 and distance < closure * seconds

    def is_level_with(seconds: int, feet: int) -> bool:
        now, then = other - altitude, after(other, other_rate, seconds) - after(altitude, rate, seconds)
        return abs(now) < feet or abs(then) < feet or now > 0 and then < 0 or now < 0 and then > 0

    if mode == 2 and height > 1000 and is_closing_within(warning) and is_level_with(warning, near):
        threat = after(other, other_rate, warning)
        above, below = after(altitude, 1500, warning) - threat, threat - after(altitude, -1500, warning)
        can_climb = True if altitude + 1000 < ceiling and intent != 1 else False
        can_descend = True if height > 1100 and intent != 2 else False
        if can_climb and (above >= below or not can_descend and above >= near):
            return "climb"
        return "descend" if can_descend and (below > above or below >= near) else "level off"
    return "traffic" if is_closing_within(warning + 15) and is_level_with(0, 850) else "clear"


def main() -> None:
    counts: Counter[str] = Counter()
    options = AnalysisOptionSet(
        analysis_kind=[AnalysisKind.PEP316],
        per_condition_timeout=float(sys.argv[2]),
        max_uninteresting_iterations=sys.maxsize,
        report_all=True,
        stats=counts,
    )
    checks = analyze_function(globals()[sys.argv[1]], options)
    start = time.perf_counter()
    messages = run_checkables(checks)
    is_complete = [message.state for message in messages] == [MessageType.CONFIRMED]
    print(time.perf_counter() - start, counts["num_paths"], int(is_complete))


if __name__ == "__main__":
    main()
