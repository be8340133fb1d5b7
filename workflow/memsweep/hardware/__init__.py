"""What is known about GPUs, and how to recognise one."""

from memsweep.hardware.gpu import Gpu, preferred, split_arch
from memsweep.hardware.rocminfo import Rocminfo
from memsweep.hardware.rules import (
    CACHE_FACTOR,
    MARK_MARGIN,
    MARK_SIZE,
    Mark,
    crosses_link,
    faults,
    in_cache,
    loses_atomics,
    pass_mark,
)
from memsweep.hardware.catalog import Allocator, Product, identify, named, products, table

__all__ = [
    "CACHE_FACTOR",
    "MARK_MARGIN",
    "MARK_SIZE",
    "Allocator",
    "Gpu",
    "Mark",
    "Product",
    "Rocminfo",
    "crosses_link",
    "faults",
    "identify",
    "in_cache",
    "loses_atomics",
    "named",
    "pass_mark",
    "preferred",
    "products",
    "split_arch",
    "table",
]
