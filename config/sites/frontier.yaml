# Frontier (OLCF), MI250X. Not tried there: these settings come from the Frontier user guide.
# Module versions age quickly, so run 'memsweep plan' first.
campaign: frontier
site:
  # account: abc123
  toolchains:
    - {name: default, modules: [PrgEnv-amd, craype-accel-amd-gfx90a, rocm]}
  partitions:
    - name: mi250x
      gpu: MI250X
      slurm:
        partition: batch
        # qos: debug
        exclusive: true
        cpus: 56  # the node is yours anyway, and the benchmark keeps to the cores nearest its GPU
        memory: 0
        extra: [--gpus-per-task=1, --gpu-bind=closest]
