"""HIP's ten allocators, as in kernels/models/hip/allocators.cpp."""

from __future__ import annotations

import ctypes
import mmap
from typing import Callable, NamedTuple  # noqa: UP035

from events import Skip
from gpu import call
from hip import hip

_HUGE_PAGE = 2 << 20

libc = ctypes.CDLL(None)
libc.malloc.restype = libc.aligned_alloc.restype = ctypes.c_void_p


class Block(NamedTuple):
    device: int  # the address that kernels use
    host: int  # the address that the CPU uses; 0 if it must copy
    release: Callable[[], object]


def _device(memory: int) -> Block:
    return Block(memory, 0, lambda: call(hip.hipFree, memory))


def _device_fine(size: int) -> Block:
    status, memory = hip.hipExtMallocWithFlags(size, hip.hipDeviceMallocFinegrained)
    if int(status) or not memory:
        raise Skip(
            f"The GPU gave no {size} bytes of fine-grained memory ({status.name}). On a PCIe card it may have no such "
            "pool unless HSA_FORCE_FINE_GRAIN_PCIE=1 is set."
        )
    return _device(int(memory))


def _pinned(size: int, flags: int) -> Block:
    # The bindings give the highest flag as a negative number, and then refuse it.
    memory = int(call(hip.hipHostMalloc, size, flags & 0xFFFFFFFF))
    return Block(memory, memory, lambda: call(hip.hipHostFree, memory))


def _registered(size: int) -> Block:
    pageable = _system(size)
    call(hip.hipHostRegister, pageable.host, size, hip.hipHostRegisterMapped)
    on_device = int(call(hip.hipHostGetDevicePointer, pageable.host, 0))
    return Block(on_device, pageable.host, lambda: (call(hip.hipHostUnregister, pageable.host), pageable.release()))


def _managed(size: int) -> Block:
    memory = int(call(hip.hipMallocManaged, size, hip.hipMemAttachGlobal))
    return _device(memory)._replace(host=memory)


def _managed_coarse(size: int) -> Block:
    block = _managed(size)
    call(hip.hipMemAdvise, block.device, size, hip.hipMemoryAdvise.hipMemAdviseSetCoarseGrain, call(hip.hipGetDevice))
    return block


def _from_libc(memory: int | None, size: int) -> Block:
    if not memory:
        raise Skip(f"malloc could not give {size} bytes. Choose a smaller size.")
    return Block(memory, memory, lambda: libc.free(ctypes.c_void_p(memory)))


def _system(size: int) -> Block:
    return _from_libc(libc.malloc(ctypes.c_size_t(size)), size)


def _system_huge(size: int) -> Block:
    whole_pages = ctypes.c_size_t(-(-size // _HUGE_PAGE) * _HUGE_PAGE)
    block = _from_libc(libc.aligned_alloc(ctypes.c_size_t(_HUGE_PAGE), whole_pages), size)
    libc.madvise(ctypes.c_void_p(block.host), whole_pages, mmap.MADV_HUGEPAGE)
    return block


ALLOCATORS: dict[str, Callable[[int], Block]] = {
    "device": lambda size: _device(int(call(hip.hipMalloc, size))),
    "device-fine": _device_fine,
    "pinned": lambda size: _pinned(size, hip.hipHostMallocDefault),
    "pinned-coarse": lambda size: _pinned(size, hip.hipHostMallocNonCoherent),
    "registered": _registered,
    "managed": _managed,
    "managed-prefetch": _managed,
    "managed-coarse": _managed_coarse,
    "system": _system,
    "system-huge": _system_huge,
}
