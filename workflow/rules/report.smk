rule update_report:
    input:
        measured=measured_parts,
    output:
        PARTITION + "/reported",
    localrule: True
    resources:
        this_machine=1,
    message:
        "Bringing the report up to date with {wildcards.partition}"
    shell:
        "{STEP:q} report {SETTINGS:q} {wildcards.partition:q}"


rule check_records:
    input:
        reported=expand(PARTITION + "/reported", partition=wiring.partitions, allow_missing=True),
    output:
        report(
            directory(RUN + "/figures"), patterns=["{figure}.svg"], category="Figures", labels={"figure": "{figure}"}
        ),
    localrule: True
    message:
        "Checking the records with ReFrame"
    shell:
        "{STEP:q} check {SETTINGS:q}"
