"""The HIP source on the CPU, through the HIP-CPU library."""

from memsweep.models import installs
from memsweep.models.base import Context, Model, Recipe
from memsweep.models.cpu import host_compiler

_ALLOCATORS = ("device", "pinned", "system", "system-huge")


class HipCpu(Model):
    name = "hip-cpu"
    workloads = ("stream", "handover", "convert", "compute")

    def recipes(self, context: Context) -> list[Recipe]:
        install = installs.find(context, self.name, "HIP-CPU", ["share/hip_cpu_rt/cmake/hip_cpu_rtConfig.cmake"])
        defines = {"hip_cpu_rt_ROOT": str(install.prefix)}
        compiler = host_compiler(context)
        return [Recipe(compiler, "cpu", _ALLOCATORS, backend="HIP-CPU", defines=defines, inputs=[install.marker])]
