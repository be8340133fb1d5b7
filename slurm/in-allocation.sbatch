#!/bin/bash
#SBATCH --job-name=memsweep
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=7
#SBATCH --time=1:00:00
#SBATCH --output=memsweep-%j.out
#
# The whole campaign inside one job, with no process on the login node. With memsweep on PATH:
#
#   sbatch --partition=mi200 --gres=gpu:1 slurm/in-allocation.sbatch [memsweep run options]
#
# It probes, builds, measures and reports on the node that it gets, under the name of its Slurm partition (or
# $MEMSWEEP_PARTITION). Near its time limit it stops cleanly; submit it again to go on. Submit one for each
# partition, with --dependency=singleton so that they take turns, and they share one campaign and one report.
set -euo pipefail

name=${MEMSWEEP_PARTITION:-$SLURM_JOB_PARTITION}
exec memsweep run "$@" --config "site={partitions: [{name: '${name//[^A-Za-z0-9._+-]/-}'}]}"
