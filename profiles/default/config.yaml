# Snakemake reads this unasked, and it overrides --profile key by key, so it holds only what suits every run.

# Steps on this machine run one at a time. Builds and benchmarks use the cores by themselves.
cores: 1
local-cores: 1
scheduler: greedy

# One partition's failure must not cost the others' results.
keep-going: true

# memsweep locks each campaign itself, with a lock that a killed run does not leave behind.
nolock: true
rerun-incomplete: true

# Every step of a run is new, so the reason is always the same.
quiet: [reason, host]
