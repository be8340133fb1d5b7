# A cluster with MI200 and MI300A partitions:  snakemake --profile slurm
# 'memsweep init' writes one for your site, and README.md in this folder explains every key.
campaign: first-look
site:
  toolchains:
    - {name: default, modules: [rocm, amdclang]}
  partitions:
    - {name: mi200, slurm: {partition: mi200}}
    - {name: mi300a, slurm: {partition: mi300a}}
