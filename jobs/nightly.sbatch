#!/usr/bin/env bash
# jobs/submit nightly [OPTION]...: tunes each project of site.sh from its last result, and fails if any fails
# or regresses. The options go to `ampt tune`.
#SBATCH --job-name=ampt-nightly
#SBATCH --output=%x-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --dependency=singleton

# Slurm runs a copy of this file, so it must say where the original lies.
set -e
command=$(squeue --noheader --job "$SLURM_JOB_ID" --format %o)
JOBS=${AMPT_JOBS:-${command%%/nightly.sbatch*}}
# shellcheck source=jobs/common.sh
. "$JOBS/common.sh"

start_job
failed=()
for name in $(printf '%s\n' "${!NIGHTLY_PROJECTS[@]}" | sort); do
  folder=$NIGHTLY_RESULTS/$name
  mkdir -p "$folder"
  # A requeued job goes on in the folder that it began, also on another day.
  night=$(find "$folder" -maxdepth 1 -name "*-$SLURM_JOB_ID" -mtime -30 -printf '%f\n' -quit)
  night=${night:-$(date +%F)-$SLURM_JOB_ID}
  options=(--out "$folder/$night" --fail-on-regression "${NIGHTLY_OPTIONS[@]}" "$@")
  if [[ -e $folder/latest ]]; then options+=(--from "$folder/latest"); fi
  if [[ -n ${NIGHTLY_REFERENCES[$name]-} ]]; then options+=(--reference "${NIGHTLY_REFERENCES[$name]}"); fi

  echo "== $name: $folder/$night"
  status=0
  run_ampt tune "${NIGHTLY_PROJECTS[$name]}" "${options[@]}" || status=$?
  outcome="failed with status $status"
  if ((status == 0 || status == 13)); then
    ln -sfn "$night" "$folder/latest"
    outcome=$("$AMPT" report "$folder/$night" | grep -E '^(Verdict|Previous patch|Regression):' | paste -sd ';')
  fi
  grep -qsF "$night " "$folder/history.txt" || echo "$night $outcome" >>"$folder/history.txt"
  if ((status != 0)); then failed+=("$name: $outcome"); fi
done

if ((${#failed[@]})); then
  printf 'ampt: %s\n' "${failed[@]}" >&2
  exit 1
fi
