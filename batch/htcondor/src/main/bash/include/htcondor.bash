# What HTCondor's hooks and job wrapper share. They run as the job's user, and never read their stdin.

source relay.bash

# Whether HTCondor gave this job NVIDIA GPUs, and says which.
_gpulease_has_gpus() {
  [[ ${_CONDOR_AssignedGPUs-} == @(GPU-|MIG-|CUDA[0-9])* ]]
}

# Sets _gpulease_id from the job's ad, and _gpulease_facts to the lines of it that the daemon needs. The slot is in
# the id because several schedds, and the nodes of a parallel job, use the same numbers.
_gpulease_read_job_ad() {
  local LC_ALL=C IFS=' ' TMOUT=0 name value cluster='' proc=''
  _gpulease_facts=()
  while read -r name _ value; do
    case ${name,,} in
      clusterid) cluster=$value ;;
      procid) proc=$value ;;
      cmd | jobbatchname | gpucomputemode) _gpulease_facts+=("$name = ${value:0:4096}") ;;
    esac
  done 2>/dev/null <"${_CONDOR_JOB_AD-}"
  _gpulease_id=$cluster.$proc.${_CONDOR_SLOT-}
  _gpulease_id=${_gpulease_id%%@*}
  [[ $_gpulease_id =~ ^[0-9]+\.[0-9]+\.[0-9A-Za-z_-]{1,64}$ ]]
}

# Asks the daemon to lease the job's GPUs. Returns 0 if it has, 1 if the job must not use them, and 2, with the reason
# in _gpulease_problem, if there is no word on that.
_gpulease_adopt() {
  _gpulease_relay htcondor-prepare 0 "$_gpulease_id" "${_CONDOR_AssignedGPUs-}" "${_gpulease_facts[@]}" || return 2
  _gpulease_problem="gpuleased on $HOSTNAME did not accept the hook; ask the admin to run gpuleased doctor"
  case $_gpulease_final in
    'exit 0') return 0 ;;
    'exit 10') return 1 ;;
    *) return 2 ;;
  esac
}

# Tells the daemon that the job has no GPU, so that the job cannot later call a hook itself and claim one.
_gpulease_report_no_gpus() {
  local _gpulease_grace=0 _gpulease_limit=3
  _gpulease_relay htcondor-prepare 0 "$_gpulease_id" '' 2>/dev/null
}

# Ends a hook. After --then, the site's own takes its place, and so has the starter for its parent.
_gpulease_pass_on() {
  [[ ${1-} == --then ]] || exit 0
  shift
  set +p
  exec -- "$@"
}
