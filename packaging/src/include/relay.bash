# The relay: hands a command line to gpuleased and does what comes back. It decides nothing, and nothing that it
# receives is evaluated. Its globals are prefixed, so that none is a variable that the user has exported.
#
#   _gpulease_relay PROGRAM WITHHELD ARGUMENT...
#
# Returns 0 once the daemon has sent a final record, leaving it in _gpulease_final ("exit N", "exec N" or "again N")
# and the program's stdout in _gpulease_output. Otherwise returns 1, with cause and remedy in _gpulease_problem.

_gpulease_dir=${GPULEASE_RUN_DIR:-/run/gpulease}
# Seconds to keep trying while a daemon that has run here is away.
_gpulease_grace=3
# Seconds after which to give up whatever happens; empty for never.
_gpulease_limit=

_gpulease_relay() {
  local LC_ALL=C IFS=' ' TMOUT=0 PATH=/usr/bin:/bin:$PATH
  local nonce=$RANDOM$RANDOM ticket='' patience=$_gpulease_grace deadline='' answered told=''
  local began=$SECONDS away_since=$SECONDS terminals='' placed=''
  [[ ! -t 0 ]] || terminals=0
  [[ ! -t 1 ]] || terminals+=1
  [[ ! -t 2 ]] || terminals+=2
  [[ -z $_gpulease_limit ]] || deadline=$((began + _gpulease_limit))
  if ! hash socat 2>/dev/null; then
    _gpulease_problem='socat is not installed; ask the admin to install the socat package'
    return 1
  fi
  _gpulease_problem="gpuleased is not running on $HOSTNAME (nothing answers at $_gpulease_dir/gpuleased.sock);"
  _gpulease_problem+=' ask the admin to start it, or set GPULEASE_RUN_DIR if it runs elsewhere'
  [[ -S $_gpulease_dir/gpuleased.sock ]] || return 1

  until _gpulease_ask "$@"; do
    [[ -z $answered ]] || away_since=$SECONDS
    ((SECONDS - away_since < patience)) || return 1
    [[ -z $deadline ]] || ((SECONDS < deadline)) || return 1
    # Thousands may be waiting, so they soon try less often.
    if ((SECONDS - away_since < 3)); then sleep 0.2; else sleep 1; fi
  done
}

# Prints the request. It is put together while socat starts, which takes longer.
_gpulease_request() {
  local name variables=()
  for name in CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER NO_COLOR PBS_JOBID PBS_MSHOST PBS_NODEFILE PBS_NODENUM \
    PBS_RESOURCE_GRES PBS_RESOURCE_NODES SLURM_JOB_ID GPULEASE_JOB_ID; do
    [[ -z ${!name+set} ]] || variables+=("$name=${!name}")
  done
  [[ -z $terminals || ${TERM-} == dumb ]] || variables+=("GPULEASE_TERMINALS=$terminals")
  # In a cgroup that denies some GPUs, CUDA numbers the rest from 0.
  for name in /dev/nvidia[0-9]*; do
    [[ ! -c $name || -r $name ]] || { variables+=(GPULEASE_FENCED=1) && break; }
  done
  printf '%s\0' gpulease/1 "$((${#variables[@]} + $# + 3))" "$nonce" "$ticket" "${#variables[@]}" "${variables[@]}" "$@"
}

# Shows these GPUs to what this process starts. A container gets only the copies, and would otherwise keep its job's.
_gpulease_export() {
  export {,APPTAINERENV_,SINGULARITYENV_}CUDA_VISIBLE_DEVICES="$1" CUDA_DEVICE_ORDER=PCI_BUS_ID
}

# One connection. Uses and updates the locals of _gpulease_relay.
_gpulease_ask() {
  local from to socat record seconds=15 status=0
  answered='' _gpulease_output='' _gpulease_final=''
  # The first read holds the coprocess until its descriptors are moved: bash closes them when it exits.
  # socat gets no environment, lest it load a user's own libssl, and quits as soon as either end hangs up.
  coproc _gpulease_link {
    read -r && cd -- "$_gpulease_dir" && exec -c socat -t 0 STDIO UNIX-CONNECT:gpuleased.sock
  } 2>/dev/null
  socat=$!
  exec {from}<&"${_gpulease_link[0]}"- {to}>&"${_gpulease_link[1]}"-
  trap : PIPE
  { echo && _gpulease_request "$@"; } 2>/dev/null 1>&"$to"
  trap - PIPE

  while [[ -z $_gpulease_final ]]; do
    [[ -z $answered ]] || seconds=0
    [[ -z $deadline ]] || seconds=$((deadline > SECONDS ? deadline - SECONDS : 1))
    if ((seconds)); then
      IFS='' read -r -d '' -t "$seconds" -u "$from" record
    else
      IFS='' read -r -d '' -u "$from" record
    fi || { status=$? && break; }
    # The place in the queue stays on the terminal until there is news.
    [[ -z $placed ]] || { placed='' && printf '\r\e[K' >&2; }
    case $record in
      hello) answered=yes ;;
      out\ *) _gpulease_output+=${record#* } ;;
      err\ *) printf '%s\n' "${record#* }" >&2 ;;
      waiting\ *) [[ -n $told ]] || printf '%s\n' "${record#* }" >&2 && told=yes ;;
      place\ *) placed=yes && printf %s "${record#* }" >&2 ;;
      ticket\ *) ticket=${record#* } patience=120 ;;
      timeout\ *[!0-9]*) ;;
      timeout\ *) [[ -n $deadline ]] || deadline=$((began + 1 + ${record#* })) ;;
      gpus\ *) _gpulease_export "${record#* }" ;;
      exit\ *[!0-9]* | exec\ *[!0-9]* | again\ *[!0-9]*) ;;
      exit\ ?* | exec\ ?* | again\ ?*) _gpulease_final=$record ;;
    esac
  done
  if ((status > 128)); then
    _gpulease_problem="gpuleased on $HOSTNAME does not answer; ask the admin to restart it"
    patience=0
    kill "$socat"
  fi
  exec {from}<&- {to}>&-
  wait "$socat" 2>/dev/null
  [[ -n $_gpulease_final ]]
}
