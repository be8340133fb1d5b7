"""All that can be checked on the login node before a partition's first job."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from memsweep import modules
from memsweep.campaign import Run
from memsweep.config import Partition
from memsweep.probe.node import Node, named, probe
from memsweep.slurm.admission import admitted
from memsweep.slurm.cluster import SlurmError
from memsweep.slurm.request import Request
from memsweep.text import digest


class Prepared(BaseModel):
    """With a `problem`, the partition gets no job. Without a `node`, it needs a probe."""

    problem: str = ""
    request: Request | None = None
    node: Node | None = None

    @property
    def needs_probe(self) -> bool:
        return not self.problem and self.node is None


def prepare(run: Run, partition: Partition) -> Prepared:
    config = run.config
    failures = []
    toolchains = config.site.toolchains_of(partition)
    for toolchain in toolchains:
        try:
            modules.load(config.site, partition, toolchain)
        except modules.ModuleError as error:
            failures.append(str(error))
    problems = list(dict.fromkeys(failures)) if len(failures) == len(toolchains) else []
    request = None
    if partition.slurm:
        try:
            request = admitted(config, partition)
        except SlurmError as error:
            problems.append(str(error))
    if problems:
        return Prepared(problem=" ".join(problems), request=request)
    node = named(config, partition) or (_remembered(run, partition) if partition.slurm else probe(config, partition))
    return Prepared(request=request, node=node)


def probe_memo(run: Run, partition: Partition) -> Path:
    """Where a probe's answer is kept for later runs, while the partition means the same nodes."""
    reach = partition.model_dump(exclude={"slurm": {"time", "account", "qos"}, "toolchains": True})
    return run.campaign / "state" / f"probe-{partition.name}-{digest(reach)}.json"


def _remembered(run: Run, partition: Partition) -> Node | None:
    try:
        node = Node.model_validate_json(probe_memo(run, partition).read_bytes())
    except (OSError, ValidationError):
        return None
    node.product = node.gpu.entry(run.config.site.gpus) if node.gpu else None
    return node
