#!/usr/bin/env bash
# jobs/submit sweep DIR --inputs N [OPTION]...: the arguments are those of `ampt sweep`.
#SBATCH --job-name=ampt-sweep
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120

# Slurm runs a copy of this file, so it must say where the original lies.
set -e
command=$(squeue --noheader --job "$SLURM_JOB_ID" --format %o)
JOBS=${AMPT_JOBS:-${command%%/sweep.sbatch*}}
# shellcheck source=jobs/common.sh
. "$JOBS/common.sh"

start_job
run_ampt sweep "$@"
