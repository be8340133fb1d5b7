"""The programming models: one entry each."""

from memsweep.models.base import Context, Missing, Model, NeedsGpu, Recipe, Unsuited
from memsweep.models.cpu import Cpu
from memsweep.models.hip import Hip
from memsweep.models.hip_cpu import HipCpu
from memsweep.models.hip_python import HipPython
from memsweep.models.kokkos import Kokkos
from memsweep.models.openmp import OpenMp
from memsweep.models.raja import Raja
from memsweep.models.sycl import Sycl

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        Hip(),
        OpenMp(),
        Kokkos(),
        Raja(),
        Sycl(),
        HipPython(),
        HipCpu(),
        Cpu(),
    )
}

__all__ = ["MODELS", "Context", "Missing", "Model", "NeedsGpu", "Recipe", "Unsuited"]
