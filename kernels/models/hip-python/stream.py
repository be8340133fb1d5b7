"""stream: steady-state bandwidth, and apart from it the cost of the first touch."""

from __future__ import annotations

import ctypes
import math
import random
from functools import partial

import driver
import numa
from arrays import PERIOD, Array, Pattern
from driver import Case, timed
from events import phase
from gpu import blocks_for

_BYTES = {"double": 8, "float": 4}
# How many times x and y each kernel's result holds.
_MAPS = {"copy": (1, 0), "mul": (3, 0), "add": (1, 1), "triad": (1, 3)}
_DOT_BYTES_PER_THREAD = 16


class Bench:
    """Inputs are small whole numbers, so that a block's sum is exact in float, and the total in double."""

    def __init__(self, case: Case, dtype: str) -> None:
        self.case, self.dtype, self.n = case, dtype, case.length(_BYTES[dtype])
        choices = random.Random(0).choices
        self.xs, self.ys = (choices(range(1, end), k=min(self.n, PERIOD)) for end in (32, 8))
        phase("allocate")
        self.arrays = self.out, self.x, self.y = [Array(case.options.allocator, dtype, self.n) for _ in range(3)]

    def run(self) -> None:
        self.first_touch()
        for kernel in _MAPS:
            self.elementwise(kernel)
        self.dot()
        phase("free")
        for array in self.arrays:
            array.release()

    def combination(self, times_x: int, times_y: int) -> Pattern:
        return Pattern(self.dtype, (times_x * x + times_y * y for x, y in zip(self.xs, self.ys)))  # noqa: B905

    def first_touch(self) -> None:
        phase("fill")
        patterns = Pattern(self.dtype, [math.nan] * PERIOD), self.combination(1, 0), self.combination(0, 1)
        fill = timed(*(partial(array.write, each) for array, each in zip(self.arrays, patterns)))  # noqa: B905
        phase("triad: first kernel")
        name, addresses = f"triad_{self.dtype}", [array.device for array in self.arrays]
        timed(self.case.kernels.launcher(name, 1, 0, *addresses))  # loads the code, and touches nothing
        launch = self.case.kernels.launcher(name, blocks_for(self.n), self.n, *addresses)
        first = timed(*(array.to_device for array in self.arrays), launch)
        numa.report_placement(self.x.host)
        wrong = self.out.check(self.combination(*_MAPS["triad"]))
        self.case.report("first-touch", self.dtype, [first], wrong, details={"fill_s": fill, "first_kernel_s": first})

    def elementwise(self, kernel: str) -> None:
        phase(f"{kernel} (plain, {self.dtype})")
        addresses = [array.device for array in self.arrays]
        launch = self.case.kernels.launcher(f"{kernel}_{self.dtype}", blocks_for(self.n), self.n, *addresses)
        poison = self.case.kernels.launcher("poison", blocks_for(self.out.size // 4), self.out.size // 4, addresses[0])
        timed(self.out.to_device, poison)
        seconds = self.case.sample_steady(lambda: timed(launch))
        moved = self.out.size * (3 if _MAPS[kernel][1] else 2)
        self.case.report(kernel, self.dtype, seconds, self.out.check(self.combination(*_MAPS[kernel])), moved)

    def dot(self) -> None:
        phase(f"dot (plain, {self.dtype})")
        products = [x * y for x, y in zip(self.xs, self.ys)]  # noqa: B905
        expected = self.n // PERIOD * sum(products) + sum(products[: self.n % PERIOD])
        blocks = blocks_for(self.n, _DOT_BYTES_PER_THREAD // _BYTES[self.dtype])
        sums, answer = Array("device", "double", blocks), Array("pinned", "double", 1)
        launcher, result = self.case.kernels.launcher, ctypes.c_double.from_address(answer.host)
        by_block = launcher(f"dot_{self.dtype}", blocks, self.n, sums.device, self.x.device, self.y.device)
        total = launcher("total", 1, blocks, answer.device, sums.device)
        wrong = []

        def take() -> float:
            result.value = math.nan
            seconds = timed(by_block, total)
            if result.value != expected:
                wrong.append(f"the sum is {result.value}, not {expected}")
            return seconds

        seconds = self.case.sample_steady(take)
        self.case.report("dot", self.dtype, seconds, "".join(wrong[:1]), 2 * self.x.size)
        sums.release()
        answer.release()


def measure(case: Case) -> None:
    for dtype in case.options.dtypes.split(","):
        Bench(case, dtype).run()


def main() -> None:
    driver.run(measure)
