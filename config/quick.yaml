# This machine, with the compilers that are at hand:  make run
campaign: quick
site:
  toolchains:
    - {name: default}
  partitions:
    - {name: local}
sweep:
  workloads: [stream]
  repeats: 3
  seconds: 0.1
