"""A drinks machine, and the adapter through which `fewest run` tests it against vending.scxml.

    fewest run vending.scxml -- python3 vending.py [wrong-target] [wrong-guard] [missing-output]

Each word plants that fault.
"""

import json
import sys
from dataclasses import dataclass
from typing import Any

Message = dict[str, Any]

PRICE = 3
CAPACITY = 2


@dataclass
class Vending:
    """The implementation under test."""

    faults: list[str]
    state: str = "idle"
    interrupted: str = "idle"
    credit: int = 0
    stock: int = CAPACITY

    def handle(self, event: str, args: Message) -> list[Message]:
        """Takes one event, and gives the outputs that it causes."""
        match self.state, event:
            case "service", "close":
                self.state = self.interrupted
            case "service", _:
                pass
            case _, "open":
                self.state, self.interrupted = "service", self.state
            case "idle", "coin":
                self.state, self.credit = "paying", 1
            case "paying", "coin":
                self.credit += 1
                self.state = "choosing" if self.credit == PRICE else "paying"
            case ("paying", "cancel") | ("choosing", "timeout"):
                is_astray = event == "cancel" and "wrong-target" in self.faults
                self.state = "choosing" if is_astray else "idle"
                if event == "cancel" or "missing-output" not in self.faults:
                    return [{"event": "refund", "args": {"coins": self.credit}}]
            case "choosing", "choose":
                self.state, self.stock = "pouring", self.stock - 1
                return [{"event": "pour", "args": {"drink": args["drink"]}}]
            case "pouring", "taken":
                has_more = self.stock >= 0 if "wrong-guard" in self.faults else self.stock > 0
                self.state = "idle" if has_more else "empty"
            case "empty", "refill":
                self.state, self.stock = "idle", CAPACITY
        return []


def main() -> None:
    """The adapter: one answer for each line of input."""
    machine = Vending(sys.argv[1:])
    for line in sys.stdin:
        request = json.loads(line)
        outputs = [] if "start" in request else machine.handle(request["event"], request["args"])
        print(json.dumps({"states": [machine.state], "outputs": outputs}), flush=True)


if __name__ == "__main__":
    main()
