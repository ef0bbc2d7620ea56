# The one reader of the files in which gpuleased leaves a job's variables; JobVariables.java has their format. It serves
# all that starts a job's processes, and so needs no daemon, starts no program and evaluates nothing.

_gpulease_dir=${GPULEASE_RUN_DIR:-/run/gpulease}
# What the files said, by name.
declare -A _gpulease_given=()
# The variables that have been set or unset, for a hook that has to print them.
_gpulease_changed=()

# Adds the NAME=value lines of a file in the run dir to _gpulease_given.
_gpulease_read() {
  local LC_ALL=C TMOUT=0 line
  while IFS='' read -r line; do
    [[ $line != [A-Z]*=* ]] || _gpulease_given[${line%%=*}]=${line#*=}
  done 2>/dev/null <"$_gpulease_dir/$1"
}

# Whether this host has GPUs, and this process can open those whose minor numbers are listed in $1 and no others.
_gpulease_opens_only() {
  local file options=$- wrong=''
  set +f
  for file in /dev/nvidia[0-9]*; do
    if [[ ,$1, == *,"${file#/dev/nvidia}",* ]]; then [[ -r $file ]]; else [[ -c $file && ! -r $file ]]; fi || wrong=yes
  done
  [[ $options != *f* ]] || set -f
  [[ -z $wrong ]]
}

# Reads the files of job $1, and leaves this process's CUDA_VISIBLE_DEVICES in _gpulease_gpus: numbers from 0 if it is in
# the job's fence by now. Fails if the job has no value on this host.
_gpulease_read_job() {
  _gpulease_given=()
  [[ $1 == */* ]] || { _gpulease_read "jobs/$1.starter"; _gpulease_read "jobs/$1.env"; }
  _gpulease_gpus=${_gpulease_given[CUDA_VISIBLE_DEVICES]-}
  if [[ -n ${_gpulease_given[FENCED_DEVICES]-} ]] && _gpulease_opens_only "${_gpulease_given[FENCED_MINORS]-}"; then
    _gpulease_gpus=${_gpulease_given[FENCED_DEVICES]}
  fi
  [[ -n $_gpulease_gpus ]]
}

# Whether a process of the job that was read last should ask the daemon for its fence.
_gpulease_has_fence() {
  [[ -n ${_gpulease_given[FENCED_DEVICES]-} ]] ||
    [[ ${_gpulease_gpus:--1} == -1 && -e $_gpulease_dir/fence && ! -e $_gpulease_dir/leave-alone ]]
}

# Exports the variable $1 with the value $2, or unsets it if there is none.
_gpulease_set() {
  if (($# > 1)); then export "$1=$2"; else unset "$1"; fi
  _gpulease_changed+=("$1")
}

# Exports what was read, but for the GPUs and the rank agent, which depend on what the process came with.
_gpulease_export_given() {
  local name
  for name in "${!_gpulease_given[@]}"; do
    case $name in
      CUDA_VISIBLE_DEVICES | GPULEASE_RANK_AGENT | GPULEASE_FORMAT) ;;
      CUDA_* | NVIDIA_* | GPULEASE_*) _gpulease_set "$name" "${_gpulease_given[$name]}" ;;
    esac
  done
}

# Shows the GPUs $1. Containers prefer copies of the variable: with $2 these are made, and else only kept true.
_gpulease_show() {
  local copy
  # Ray counts -1 as one GPU. Outside a fence it is still the safer value, since scripts take an empty one for "all".
  if [[ $1 == -1 ]] && _gpulease_opens_only ''; then set -- '' "${2-}"; fi
  _gpulease_set CUDA_VISIBLE_DEVICES "$1"
  _gpulease_set CUDA_DEVICE_ORDER PCI_BUS_ID
  for copy in {APPTAINER,SINGULARITY}ENV_CUDA_VISIBLE_DEVICES; do
    [[ -z ${2-}${!copy+set} ]] || _gpulease_set "$copy" "$1"
  done
}

# For a job without GPUs. A copy of -1 would hide from containers what gpu-free later grants.
_gpulease_hide() {
  local copy
  [[ ! -e $_gpulease_dir/leave-alone ]] || return
  for copy in {APPTAINER,SINGULARITY}ENV_CUDA_VISIBLE_DEVICES NVIDIA_VISIBLE_DEVICES; do
    [[ -z ${!copy+set} ]] || _gpulease_set "$copy"
  done
  _gpulease_show -1
}

# Has Open MPI start the ranks of job $1 through gpulease-rank, if the daemon says so. The user's own agent stays, and
# one of ours that was inherited goes, unless $2 is given and it is this job's.
_gpulease_name_rank_agent() {
  local name agent=${_gpulease_given[GPULEASE_RANK_AGENT]-}
  for name in OMPI_MCA_orte_fork_agent PRTE_MCA_odls_base_exec_agent; do
    if [[ ${!name-} == */libexec/gpulease-rank\ * && (-z ${2-} || ${!name} != *" $1") ]]; then
      _gpulease_set "$name"
    fi
    [[ -n ${!name+set} || -z $agent ]] || _gpulease_set "$name" "$agent $1"
  done
}
