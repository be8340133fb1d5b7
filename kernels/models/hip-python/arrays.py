"""Arrays that the CPU can fill and check wherever they lie, at memory speed and without NumPy."""

from __future__ import annotations

import ctypes
import os
from array import array
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterable  # noqa: UP035

from allocators import ALLOCATORS, libc
from gpu import call, synchronize
from hip import hip

# Contents repeat with a prime period, so that an index that is off by a block still meets other values.
PERIOD = 65521
TYPE_CODES = {"double": "d", "float": "f"}
_STAGED_PERIODS = 128

libc.memcmp.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


class Pattern:
    """The first period of an array's contents."""

    def __init__(self, dtype: str, values: Iterable[float]) -> None:
        self.values = array(TYPE_CODES[dtype], values)
        self._address, self._size = self.values.buffer_info()[0], self.values.itemsize

    def write(self, memory: int, count: int) -> None:
        self._each_period(memory, count, lambda at, size: not ctypes.memmove(at, self._address, size))

    def compare(self, memory: int, count: int, first: int = 0) -> str:
        """What is wrong with the elements from `first` on, which start at `memory`, or ""."""
        for start in self._each_period(memory, count, lambda at, size: libc.memcmp(at, self._address, size)):
            raw = ctypes.string_at(memory + start * self._size, min(PERIOD, count - start) * self._size)
            for index, found in enumerate(array(self.values.typecode, raw)):
                if repr(found) != repr(self.values[index]):
                    return f"element {first + start + index} is {found}, not {self.values[index]}"
        return ""

    def _each_period(self, memory: int, count: int, visit: Callable[[int, int], object]) -> list[int]:
        """The starts of the periods for which `visit` is true. ctypes lets other threads run during a call."""

        def visit_all(starts: range) -> list[int]:
            return [at for at in starts if visit(memory + at * self._size, min(PERIOD, count - at) * self._size)]

        starts = range(0, count, PERIOD)
        share = max(-(-len(starts) // len(os.sched_getaffinity(0))), 4)
        with ThreadPoolExecutor(len(starts)) as pool:
            shares = pool.map(visit_all, (starts[at : at + share] for at in range(0, len(starts), share)))
            return [start for each in shares for start in each]


def copy(to: int, source: int, size: int, kind: str) -> None:
    call(hip.hipMemcpy, to, source, size, getattr(hip.hipMemcpyKind, f"hipMemcpy{kind}"))
    synchronize()


class Array:
    def __init__(self, allocator: str, dtype: str, length: int) -> None:
        self._dtype, self._length, self._prefetches = dtype, length, allocator == "managed-prefetch"
        self._item = array(TYPE_CODES[dtype]).itemsize
        self.size = length * self._item
        self.device, self.host, self.release = ALLOCATORS[allocator](self.size)

    def to_device(self) -> None:
        if self._prefetches:
            call(hip.hipMemPrefetchAsync, self.device, self.size, call(hip.hipGetDevice), None)
            synchronize()

    def to_host(self) -> None:
        synchronize()
        if self._prefetches:
            call(hip.hipMemPrefetchAsync, self.device, self.size, hip.hipCpuDeviceId, None)
            synchronize()

    def write(self, pattern: Pattern) -> None:
        if self.host:
            pattern.write(self.host, self._length)
            return
        staging, pieces = self._staging()
        pattern.write(staging.host, pieces[0][1])
        for first, count in pieces:
            copy(self.device + first * self._item, staging.host, count * self._item, "HostToDevice")
        staging.release()

    def check(self, expected: Pattern) -> str:
        """Takes the array to the host, and compares every element, bit for bit. Returns what is wrong, or ""."""
        self.to_host()
        if self.host:
            return expected.compare(self.host, self._length)
        staging, pieces = self._staging()
        wrong = ""
        for first, count in pieces:
            ctypes.memset(staging.host, 0xFF, staging.size)  # or a copy that does nothing would pass
            copy(staging.host, self.device + first * self._item, count * self._item, "DeviceToHost")
            wrong = wrong or expected.compare(staging.host, count, first)
        staging.release()
        return wrong

    def _staging(self) -> tuple[Array, list[tuple[int, int]]]:
        """A buffer of whole periods, and the start and length of each piece that goes through it."""
        most = min(self._length, _STAGED_PERIODS * PERIOD)
        pieces = [(first, min(most, self._length - first)) for first in range(0, self._length, most)]
        return Array("pinned", self._dtype, most), pieces
