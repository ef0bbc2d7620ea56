# The hooks for Slurm and HTCondor, called as those systems call them, at a usual size and at ten times that.

section_schedulers() {
  local size
  for size in 1 10; do
    scene "Slurm's hooks: $((2 * size)) of $((8 * size)) GPUs, a task on each" hooks slurm_job "$size"
    scene "HTCondor's hooks: $((2 * size)) of $((8 * size)) GPUs, a job ad of $((110 * size)) lines" hooks condor_job "$size"
  done
}

# hooks FUNCTION SIZE. The function runs one job, and gets the indices of its GPUs.
hooks() {
  local GPUS=$((8 * $2)) chosen try
  make_node
  start_used_daemon --node-name n1
  for ((try = $(fewer 8); try > 0; try--)); do
    mapfile -t chosen < <(shuf -i "0-$((GPUS - 1))" -n $((2 * $2)) | sort -n)
    pause 0.02
    "$1" "${chosen[@]}"
  done
}

slurm_job() {
  local hooks=$tree/libexec/slurm devices=$*
  local -x SLURM_JOB_ID=$((++job_number)) SLURM_JOB_USER=$user SLURMD_NODENAME=n1 SLURM_NODELIST=n1 \
    SLURM_JOB_CPUS_PER_NODE=$# SLURM_JOB_GPUS=${devices// /,} CUDA_VISIBLE_DEVICES=${devices// /,}
  timed prolog "$hooks/prolog"
  must_be_leased $#
  repeat $# timed 'task prolog' "$hooks/task-prolog"
  expect PBS_GPUFILE
  timed epilog "$hooks/epilog"
  must_be_leased 0
}

condor_job() {
  local hooks=$tree/libexec/htcondor index uuids all
  mapfile -t all <gpus
  for index; do
    uuids+=${uuids:+,}${all[index]%% *}
  done
  local -x _CONDOR_JOB_AD=$PWD/job.ad _CONDOR_SLOT=slot1 _CONDOR_AssignedGPUs=$uuids CUDA_VISIBLE_DEVICES=$uuids
  {
    seq -f "Other%g = $RANDOM" $((55 * $# - 3))
    printf '%s\n' "ClusterId = $((++job_number))" 'ProcId = 0' 'Cmd = "/bin/true"'
  } >job.ad
  timed prepare-job "$hooks/prepare-job"
  must_be_leased $#
  timed job-wrapper "$hooks/job-wrapper" printenv PBS_GPUFILE
  timed job-exit "$hooks/job-exit" exit
  must_be_leased 0
}

# These hooks succeed whatever happens, lest they take a node down.
must_be_leased() {
  await "$1 GPUs to be leased" has_gpus leased "$1"
}
