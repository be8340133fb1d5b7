"""Everything that one partition will run."""

from collections.abc import Iterator
from pathlib import Path

from memsweep import modules
from memsweep.build.built import Built
from memsweep.build.kernels import KernelBuilder, models_of, workloads_of
from memsweep.config import Config, Partition, Toolchain
from memsweep.prepare import Prepared
from memsweep.programs.build import ProgramBuilder, programs_of
from memsweep.record import PROGRAM, Status


def build_partition(config: Config, partition: Partition, prepared: Prepared, campaign: Path | None) -> list[Built]:
    """Builds under `campaign`; with none, only tries the compilers. What fails is returned with its reason."""
    builds: list[Built] = []
    node = prepared.node
    for toolchain in config.site.toolchains_of(partition):
        if node is None:
            builds += _none(config, partition, toolchain, "build-failed", prepared.problem)
        elif prepared.request and prepared.request.asks_for_gpu and not node.targets:
            builds += _none(config, partition, toolchain, "crashed", node.words)
        else:
            try:
                loaded = modules.load(config.site, partition, toolchain)
            except modules.ModuleError as error:
                builds += _none(config, partition, toolchain, "build-failed", str(error))
                continue
            builds += KernelBuilder(config.sweep, toolchain, loaded, node, campaign).build()
            for program in programs_of(config, partition, toolchain):
                builds += ProgramBuilder(program, toolchain, loaded, node, campaign).build()
    return builds


def _none(config: Config, partition: Partition, toolchain: Toolchain, status: Status, reason: str) -> Iterator[Built]:
    """A row for each model that was named, or else for the first, and for each program."""
    models = [model for model in models_of(config.sweep) if workloads_of(config.sweep, model)]
    common = {"toolchain": toolchain.name, "status": status, "reason": reason}
    for model in models[:1] if config.sweep.models is None else models:
        for workload in workloads_of(config.sweep, model):
            yield Built.model_validate({**common, "model": model.name, "workload": workload})
    for program in programs_of(config, partition, toolchain):
        yield Built.model_validate({**common, "model": PROGRAM, "variant": program.name, "workload": PROGRAM})
