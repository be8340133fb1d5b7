# AMD's training cluster (AAC), MI300A. Not tried there: these settings come from AMD's HPCTrainingExamples.
# Module versions age quickly, so run 'memsweep plan' first.
campaign: amd-aac
site:
  toolchains:
    - {name: default, modules: [rocm, amdclang]}  # rocm-new on AAC7; add kokkos and hip-python to sweep those
  partitions:
    - {name: mi300a-spx, slurm: {partition: PPAC_MI300A_SPX, gpus: 1}}
    - {name: mi300a-cpx, slurm: {partition: PPAC_MI300A_CPX, gpus: 1}}
