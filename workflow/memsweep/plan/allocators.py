"""Which allocators a model runs."""

from collections.abc import Sequence

from memsweep.config import Sweep
from memsweep.models import Model
from memsweep.workloads import WORKLOADS

# Managed memory and malloc pointers in a kernel can hang an NVIDIA card, so there they run only by name.
_SAFE_ON_NVIDIA = ("device", "pinned", "mapped")


def control_allocator(offered: Sequence[str]) -> str:
    return "device" if "device" in offered else "system"


def chosen_allocators(sweep: Sweep, model: Model, workload: str, offered: Sequence[str], on_nvidia: bool) -> list[str]:
    """The control, which always runs, and then those that are wanted and have a meaning for the workload."""
    entry = WORKLOADS[workload]
    wanted = sweep.allocators or model.default_allocators or offered
    if on_nvidia and not sweep.allocators:
        safe = _SAFE_ON_NVIDIA if entry.kernels_touch_memory else (*_SAFE_ON_NVIDIA, "system")
        wanted = [name for name in wanted if name in safe]
    meaningful = [name for name in offered if name in wanted and name in (entry.allocators or offered)]
    return list(dict.fromkeys([control_allocator(offered), *meaningful]))
