# LUMI-G, MI250X. Not tried there: these settings come from the LUMI user guide of 2024.
# Module versions age quickly, so run 'memsweep plan' first.
campaign: lumi
site:
  # account: project_465000000
  toolchains:
    - {name: default, modules: [PrgEnv-amd, craype-accel-amd-gfx90a, rocm]}
  partitions:
    - {name: mi250x, gpu: MI250X, slurm: {partition: small-g, gpus_per_node: 1}}
