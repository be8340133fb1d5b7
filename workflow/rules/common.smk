RUN = wiring.runs + "/{run}"
PARTITION = RUN + "/{partition}"
SETTINGS = str(wiring.run.settings)
STEP = [sys.executable, "-m", "memsweep.flow.steps"]

# Rules that take this resource run one at a time. Threads would not do: with Slurm, Snakemake does not count them.
workflow.register_resource("this_machine", 1)


wildcard_constraints:
    run=r"[0-9T]+-[0-9a-f]+",
    partition=r"[^/]+",
    part=r"\d+",


def probe_if_needed(wildcards):
    prepared = checkpoints.prepare_partition.get(**wildcards).output
    return [*prepared, *(rules.probe_node.output if wiring.stages(wildcards).prepared().needs_probe else [])]


def earlier_part(wildcards):
    """A partition's parts run in turn, so that two never share a node."""
    part = int(wildcards.part)
    return [f"{PARTITION}/measured/{part - 1}.json"] if part > 1 else []


def measured_parts(wildcards):
    jobs = checkpoints.plan_partition.get(**wildcards).output
    return [*jobs, *(f"{PARTITION}/measured/{part}.json" for part in wiring.stages(wildcards).parts())]
