"""Prints pedalboard's wall and CPU milliseconds a test: with a reset, then with a reload."""

import sys
import time
from collections.abc import Callable

import numpy as np
import pedalboard


def measure(test: Callable[[], object], count: int) -> tuple[float, float]:
    test()
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in range(count):
        test()
    return (time.perf_counter() - wall) * 1000 / count, (time.process_time() - cpu) * 1000 / count


def main() -> None:
    path, count = sys.argv[1], int(sys.argv[2])
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 44100)).astype(np.float32)
    kept = [pedalboard.load_plugin(path)]
    reset = measure(lambda: kept[0].process(noise, 44100, buffer_size=512, reset=True), count)
    kept.clear()
    reload = measure(lambda: pedalboard.load_plugin(path).process(noise, 44100, buffer_size=512), 5)
    print("\ntimes", *reset, *reload)


if __name__ == "__main__":
    main()
