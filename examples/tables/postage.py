"""An implementation of postage.csv with a mistake at one limit.

Try: fewest run examples/tables/postage.csv --boundaries -- python3 examples/tables/postage.py
"""

import json
import sys


def postage(weight: float, zone: str, express: bool) -> tuple[float, int]:
    if zone == "abroad":
        return (12 + 2 * weight, 7) if weight < 10 else (45, 14)
    if weight > 2:
        return 4.5 + 0.8 * weight, 3
    return (9, 1) if express else (4.5, 3)


price, days = postage(**json.load(sys.stdin))
print(json.dumps({"price": price, "days": days}))
