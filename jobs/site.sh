# shellcheck shell=bash disable=SC2034
# All that differs from one cluster to the next. Edit this file, or name a second one in AMPT_SITE whose
# settings replace these. CHECKOUT is the folder above this one.

# One task for each GPU. Cores compile candidates, so ask for all that come with it.
RESOURCES=(--ntasks=4 --gpus-per-task=1 --cpus-per-task=8 --time=2:00:00)
# Such as --account=NAME, --partition=NAME, or --mail-type=FAIL to hear of a regression.
SUBMIT_OPTIONS=()

# Runs first in every job: load the compilers, CUDA and MPI here, and point TMPDIR at the node's own disk.
prepare_environment() {
  :
}

AMPT=$(command -v ampt || echo "$CHECKOUT/build/bin/ampt")
LAUNCH=(srun --mpi=pmix --kill-on-bad-exit)
MOST_REQUEUES=20

NIGHTLY_RESULTS=$HOME/ampt-nightly
declare -gA NIGHTLY_PROJECTS=(
  [lavamd]=$CHECKOUT/apps/rodinia/lavamd
  [cfd]=$CHECKOUT/apps/rodinia/cfd
  [backprop]=$CHECKOUT/apps/rodinia/backprop
  [lulesh]=$CHECKOUT/apps/lulesh
)
# A git revision or folder to judge a project's accuracy against, such as [lulesh]=v2.0.
declare -gA NIGHTLY_REFERENCES=()
NIGHTLY_OPTIONS=(--time-limit 25m)
