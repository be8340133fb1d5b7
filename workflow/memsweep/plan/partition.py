"""One partition's plan."""

from dataclasses import dataclass

from memsweep.build.built import Built
from memsweep.campaign import Run
from memsweep.config import Partition
from memsweep.plan.cases import Cases
from memsweep.plan.jobs import Job, pack
from memsweep.plan.sizes import Room
from memsweep.prepare import Prepared
from memsweep.probe.node import Node
from memsweep.store import Store


@dataclass(frozen=True)
class Plan:
    cases: Cases
    jobs: list[Job]


def plan_partition(
    run: Run, partition: Partition, prepared: Prepared, builds: list[Built], store: Store | None
) -> Plan:
    """With a `store`, only what lacks a record goes into jobs."""
    node, request = prepared.node or Node(), prepared.request
    cases = Cases(run.config, partition, builds, Room(node, request.memory_mb * 2**20 if request else None))
    to_do = store.to_do(cases.tasks, builds) if store else {task.fingerprint: task.repeats for task in cases.tasks}
    return Plan(cases, pack(cases.tasks, to_do, builds, node, request))
