# Records are not outputs of these rules: Snakemake would delete them when a job fails.


rule measure_node:
    input:
        jobs=PARTITION + "/jobs",
        earlier=earlier_part,
    output:
        PARTITION + "/measured/{part}.json",
    wildcard_constraints:
        partition=wiring.names(on_slurm=True),
    resources:
        **wiring.resources(measuring=True),
    message:
        "Measuring {wildcards.partition}, job {wildcards.part}"
    shell:
        "exec {STEP:q} measure {SETTINGS:q} {wildcards.partition:q} {wildcards.part}"


rule measure_here:
    input:
        jobs=PARTITION + "/jobs",
    output:
        PARTITION + "/measured/{part}.json",
    wildcard_constraints:
        partition=wiring.names(on_slurm=False),
    localrule: True
    resources:
        this_machine=1,
    message:
        "Measuring {wildcards.partition} on this machine"
    shell:
        "exec {STEP:q} measure {SETTINGS:q} {wildcards.partition:q} {wildcards.part}"
