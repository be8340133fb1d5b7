checkpoint prepare_partition:
    output:
        PARTITION + "/prepared.json",
    localrule: True
    message:
        "Checking the modules and the Slurm request of {wildcards.partition}"
    shell:
        "{STEP:q} prepare {SETTINGS:q} {wildcards.partition:q}"


rule probe_node:
    input:
        prepared=PARTITION + "/prepared.json",
    output:
        PARTITION + "/node.json",
    resources:
        **wiring.resources(measuring=False),
    message:
        "Probing a node of {wildcards.partition}"
    shell:
        "{STEP:q} probe {SETTINGS:q} {wildcards.partition:q}"


rule build_partition:
    input:
        node=probe_if_needed,
    output:
        PARTITION + "/builds.json",
    localrule: True
    resources:
        this_machine=1,
    message:
        "Building for {wildcards.partition}"
    shell:
        "{STEP:q} build {SETTINGS:q} {wildcards.partition:q}"


checkpoint plan_partition:
    input:
        builds=PARTITION + "/builds.json",
    output:
        directory(PARTITION + "/jobs"),
    localrule: True
    message:
        "Planning {wildcards.partition}"
    shell:
        "{STEP:q} plan {SETTINGS:q} {wildcards.partition:q}"
