"""HIP, with AMD's compilers or, from the same source, with nvcc."""

from memsweep.models import compilers
from memsweep.models.base import Context, Model, NeedsGpu, Recipe

HIP_ALLOCATORS = (
    "device",
    "device-fine",
    "pinned",
    "pinned-coarse",
    "registered",
    "managed",
    "managed-prefetch",
    "managed-coarse",
    "system",
    "system-huge",
)
# CUDA has no notion of grain.
_CUDA_ALLOCATORS = tuple(name for name in HIP_ALLOCATORS if not name.endswith(("-fine", "-coarse")))
_KERNEL = "__global__ void trial(int* x) { *x = 1; }\n"


def hip_compiler(context: Context, *preferred: str) -> str:
    """The compiler for HIP source on this partition."""
    if not context.targets:
        raise NeedsGpu
    if context.nvidia:
        candidates = ["nvcc", f"{context.env.get('CUDA_HOME', '/usr/local/cuda')}/bin/nvcc"]
        flags = ["-x", "cu", f"-arch={context.targets[0]}", "-c"]
        return compilers.choose(context, candidates, _KERNEL, flags, hint="Load a CUDA module that has nvcc.")
    offload = [f"--offload-arch={target}" for target in context.targets]
    flags = ["-x", "hip", *offload, *compilers.path_flags(context), "-c"]
    hint = "Add a ROCm module, such as rocm, to the toolchain's modules, or set its cxx."
    source = f"#include <hip/hip_runtime.h>\n{_KERNEL}"
    return compilers.choose(context, [*preferred, *compilers.amd_compilers(context.env)], source, flags, hint=hint)


class Hip(Model):
    name = "hip"
    workloads = ("stream", "handover", "convert", "atomics", "transfer", "guidelines", "compute")
    default_allocators = None
    default_workloads = ("stream", "handover")
    forms = ("plain", "tuned")

    def recipes(self, context: Context) -> list[Recipe]:
        allocators, backend = (_CUDA_ALLOCATORS, "CUDA") if context.nvidia else (HIP_ALLOCATORS, "HIP")
        return [Recipe(hip_compiler(context), "gpu", allocators, context.targets, backend)]
