# shellcheck shell=bash
# What the job scripts share. The caller sets JOBS to this folder.
set -euo pipefail

CHECKOUT=$(dirname "$JOBS")
# shellcheck source=jobs/site.sh
. "$JOBS/site.sh"
# shellcheck source=/dev/null
[[ -z ${AMPT_SITE-} ]] || . "$AMPT_SITE"

warned=false
launcher=

# Slurm's warning goes to this shell, since one sent straight to mpirun can be lost.
forward_warning() {
  warned=true
  [[ -z $launcher ]] || kill -USR1 "$launcher" 2>/dev/null || true
}

start_job() {
  trap forward_warning USR1
  # srun does not inherit this from sbatch in every version.
  export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
  prepare_environment
}

requeue() {
  if ((${SLURM_RESTART_COUNT:-0} >= MOST_REQUEUES)); then
    echo "ampt: not finished after $MOST_REQUEUES requeues; submit the job again to resume it" >&2
    exit 10
  fi
  echo "ampt: the time limit is near; everything is saved, and the job goes back into the queue"
  scontrol requeue "$SLURM_JOB_ID"
  exit 10
}

# Runs ampt on all ranks and returns its status. If the warning stops it, the job is requeued instead.
run_ampt() {
  local status=0
  if $warned; then requeue; fi
  "${LAUNCH[@]}" "$AMPT" "$@" &
  launcher=$!
  # A trap ends `wait` early.
  while kill -0 "$launcher" 2>/dev/null; do wait "$launcher" || true; done
  wait "$launcher" || status=$?
  launcher=
  if $warned && ((status != 0)); then requeue; fi
  return "$status"
}
