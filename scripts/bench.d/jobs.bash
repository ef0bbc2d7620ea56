# Torque jobs, whose hooks are called as pbs_mom calls them. The current directory is the first host's node.

job_number=0

# Hands a job with $1 GPUs on each of these hosts to their MOMs. The others' nodes are in directories of their names.
submit_job() {
  local host
  job=$((++job_number)).bench resources="nodes=$(($# - 1)):gpus=$1"
  job_hosts=("${@:2}")
  job_variables=("PBS_JOBID=$job" PBS_NODENUM=0 "PBS_MSHOST=$2" "PBS_RESOURCE_NODES=${resources#*=}"
    "PBS_NODEFILE=$PWD/torque/aux/$job" "PBS_GPUFILE=$PWD/torque/aux/${job}gpu")
  printf '%s\n' "${job_hosts[@]}" >"torque/aux/$job"
  for host in . "${job_hosts[@]:1}"; do
    : >"$host/torque/mom_priv/jobs/$job.JB"
  done
}

# Runs a command with the variables of the job that was last submitted.
in_job() {
  local -x "${job_variables[@]}"
  "$@"
}

prologue() {
  "$tree/libexec/torque/prologue" "$job" "$user" "$user" job.sh "$resources" batch '' "$PWD/torque/mom_priv/jobs/$job.SC"
}

starter() {
  "$tree/libexec/torque/job-starter" "$@"
}

epilogue() {
  "$tree/libexec/torque/epilogue" "$job" "$user" "$user" job.sh 0 "$resources" '' batch '' 0 "$PWD/torque/mom_priv/jobs/$job.SC"
}
user=$(id -un)
