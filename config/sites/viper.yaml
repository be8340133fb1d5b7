# Viper-GPU (MPCDF), MI300A. Not tried there: these settings come from a user's published job scripts.
# Module versions age quickly, so run 'memsweep plan' first.
campaign: viper
site:
  toolchains:
    - {name: default, modules: [gcc/13, rocm/6.3]}
  partitions:
    - name: mi300a
      slurm:
        constraint: apu
        gres: gpu:2  # both of the node's APUs, which a change of mode needs
        # extra: [--mi300-partition=cpx]  # spx, tpx or cpx; give each mode a partition of its own
