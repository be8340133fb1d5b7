"""What is known about GPUs, and how to recognise one."""

from memsweep.hardware.catalog import Allocator, Product, identify, named, products, table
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
    own_target,
    pass_mark,
    xnack_switch,
)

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
    "own_target",
    "pass_mark",
    "preferred",
    "products",
    "split_arch",
    "table",
    "xnack_switch",
]
