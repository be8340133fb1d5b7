# Adastra (CINES), MI250X and MI300A. Not tried there: these settings come from WarpX's machine files and users' scripts.
# Module versions age quickly, so run 'memsweep plan' first.
campaign: adastra
site:
  # account: abc1234
  toolchains:
    - {name: mi250, modules: [cpe/25.09, craype-accel-amd-gfx90a, craype-x86-trento, rocm/6.4.3, PrgEnv-amd]}
    - {name: mi300, modules: [cpe/24.07, craype-accel-amd-gfx942, craype-x86-genoa, PrgEnv-cray, amd-mixed]}
  partitions:  # chosen by constraint alone
    - {name: mi250x, gpu: MI250X, toolchains: [mi250], slurm: {constraint: MI250, gpus_per_node: 1}}
    - {name: mi300a, gpu: MI300A, toolchains: [mi300], slurm: {constraint: MI300, gpus_per_node: 1, cpus: 24}}
