# The relay: hands a command line to gpuleased and does what comes back. It decides nothing, and nothing that it
# receives is evaluated. Its globals are prefixed, so that none is a variable that the user has exported.
#
#   _gpulease_relay PROGRAM WITHHELD ARGUMENT...
#
# Returns 0 once the daemon has sent a final record, leaving it in _gpulease_final ("exit N", "exec N" or "again N")
# and the program's stdout in _gpulease_output. Otherwise returns 1, with cause and remedy in _gpulease_problem.
#
# A caller may wait through an upgrade, so a record's meaning can change only with the protocol's name.

_gpulease_dir=${GPULEASE_RUN_DIR:-/run/gpulease}
# Seconds to keep trying while a daemon that has run here is away.
_gpulease_grace=3
# Seconds after which to give up whatever happens; empty for never.
_gpulease_limit=
# The caller's trap for SIGPIPE, which the relay sets aside while it writes.
_gpulease_on_broken_pipe=-

# A standard descriptor that the caller has closed is /dev/null meanwhile, lest one of our pipes take its number.
_gpulease_relay() {
  if ! true 2>/dev/null 3<&0; then
    _gpulease_relay "$@" </dev/null
  elif ! true 2>/dev/null 3>&1; then
    _gpulease_relay "$@" >/dev/null
  elif ! true 3>&2; then
    _gpulease_relay "$@" 2>/dev/null
  else
    _gpulease_call "$@"
  fi
}

_gpulease_call() {
  local LC_ALL=C IFS=' ' TMOUT=0 PATH=/usr/bin:/bin:$PATH
  local name variables=() request nonce=$RANDOM$RANDOM ticket='' patience=$_gpulease_grace deadline='' answered
  local began=$SECONDS away_since=$SECONDS terminals='' placed='' told='' opens=0 denied=''
  for name in CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER NO_COLOR PBS_JOBID PBS_MSHOST PBS_NODEFILE PBS_NODENUM \
    PBS_RESOURCE_GRES PBS_RESOURCE_NODES SLURM_JOB_ID GPULEASE_JOB_ID GPULEASE_STDOUT; do
    [[ -z ${!name+set} ]] || variables+=("$name=${!name}")
  done
  for name in 0 1 2; do
    [[ ! -t $name ]] || terminals+=$name
  done
  [[ -z $terminals || ${TERM-} == dumb ]] || variables+=("GPULEASE_TERMINALS=$terminals")
  # In a cgroup that denies some GPUs, CUDA numbers the rest from 0.
  for name in /dev/nvidia[0-9]*; do
    if [[ -r $name ]]; then ((++opens)); elif [[ -c $name ]]; then denied=1; fi
  done
  variables+=("GPULEASE_OPENS=$opens" ${denied:+GPULEASE_FENCED=1})
  [[ -z $_gpulease_limit ]] || deadline=$((began + _gpulease_limit))
  _gpulease_problem="gpuleased is not running on $HOSTNAME (nothing answers at $_gpulease_dir/gpuleased.sock);"
  _gpulease_problem+=' ask the admin to start it, or set GPULEASE_RUN_DIR if it runs elsewhere'

  while :; do
    answered='' _gpulease_output='' _gpulease_final=''
    request=(gpulease/1 "$((${#variables[@]} + $# + 3))" "$nonce" "$ticket" "${#variables[@]}" "${variables[@]}" "$@")
    _gpulease_ask_at_door
    [[ -n $answered ]] || _gpulease_ask_at_socket || return 1
    [[ -z $_gpulease_final ]] || return 0
    [[ -z $answered ]] || away_since=$SECONDS
    ((SECONDS - away_since < patience)) || return 1
    [[ -z $deadline ]] || ((SECONDS < deadline)) || return 1
    # Thousands may be waiting, so they soon try less often.
    if ((SECONDS - away_since < 3)); then sleep 0.2; else sleep 1; fi
  done
}

# The functions below use and update the locals of _gpulease_call.

# Starts no process, and so takes half the time. From bash 5.1 on a here-string is a pipe, and the daemon opens two of
# ours through /proc once a knock at this user's door has named them. Nothing here can block: the request fits in any
# pipe, and a door with a knock still in it is left alone.
# shellcheck disable=SC2094
_gpulease_ask_at_door() {
  local path=$_gpulease_dir/doors/$EUID text="${request[*]}" door knock asked to from answer
  [[ -p $path && -O $path ]] && ((${#text} < 4000 && BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] > 500)) || return
  trap : PIPE
  {
    command exec {asked}<<<'' {to}>"/proc/self/fd/$asked" {from}<<<'' {answer}>"/proc/self/fd/$from" \
      {door}<>"$path" {knock}>"$path" && read -r -u "$asked" && read -r -u "$from" && ! read -r -t 0 -u "$door" &&
      exec {door}<&- && door='' && printf '%s\0' "${request[@]}" >&"$to" && echo "$$ $to $from $knock" >&"$knock"
  } 2>/dev/null && text=''
  _gpulease_forget_broken_pipe
  if [[ -z $text ]] && _gpulease_is_greeted; then
    # The daemon's end is now the only one, so its death shows as an end of file.
    exec {answer}>&-
    answer=''
    _gpulease_listen
  fi
  for name in "$knock" "$door" "$asked" "$to" "$from" "$answer"; do
    [[ -z $name ]] || exec {name}>&-
  done
}

# A caller that blocks the signal, as slurmd does, leaves it pending until it is ignored.
_gpulease_forget_broken_pipe() {
  trap '' PIPE
  # shellcheck disable=SC2064
  trap "$_gpulease_on_broken_pipe" PIPE
}

# The daemon greets, and then serves only a relay that still holds the door. So after letting go, one look is enough.
_gpulease_is_greeted() {
  if ! read -r -d '' -t 0.3 -u "$from" name && [[ -z $name ]]; then
    exec {knock}>&-
    knock=''
    read -r -t 0 -u "$from" || return
  fi
  answered=yes
}

# Fails if there is no socket, or no way to it.
_gpulease_ask_at_socket() {
  local from to socat
  if ! hash socat 2>/dev/null; then
    _gpulease_problem='socat is not installed; ask the admin to install the socat package'
    return 1
  fi
  [[ -S $_gpulease_dir/gpuleased.sock ]] || return
  # The first read holds the coprocess until its descriptors are moved: bash closes them when it exits.
  # socat gets no environment, lest it load a user's own libssl, and quits as soon as either end hangs up.
  coproc _gpulease_link {
    read -r && cd -- "$_gpulease_dir" && exec -c socat -t 0 STDIO UNIX-CONNECT:gpuleased.sock
  } 2>/dev/null
  socat=$!
  exec {from}<&"${_gpulease_link[0]}"- {to}>&"${_gpulease_link[1]}"-
  trap : PIPE
  { echo && printf '%s\0' "${request[@]}"; } 2>/dev/null 1>&"$to"
  _gpulease_forget_broken_pipe
  _gpulease_listen || kill "$socat"
  exec {from}<&- {to}>&-
  wait "$socat" 2>/dev/null
  return 0
}

# Does what the records say, until the final one or an end of file. Fails if they do not come in time.
_gpulease_listen() {
  local record seconds=15 status=0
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
      out\ *) _gpulease_output=${record#* } ;;
      bulk\ *) IFS='' read -r -N "${record#* }" -u "$from" _gpulease_output ;;
      err\ *) printf '%s\n' "${record#* }" >&2 ;;
      waiting\ *) [[ -n $told ]] || printf '%s\n' "${record#* }" >&2 && told=yes ;;
      place\ *) placed=yes && printf %s "${record#* }" >&2 ;;
      ticket\ *) ticket=${record#* } patience=120 ;;
      timeout\ *[!0-9]*) ;;
      timeout\ *) [[ -n $deadline ]] || deadline=$((began + 1 + ${record#* })) ;;
      export\ CUDA_VISIBLE_DEVICES=* | export\ CUDA_DEVICE_ORDER=* | export\ APPTAINERENV_CUDA_VISIBLE_DEVICES=* | \
        export\ SINGULARITYENV_CUDA_VISIBLE_DEVICES=* | export\ NVIDIA_VISIBLE_DEVICES=*) export "${record#* }" ;;
      export\ GPULEASE_JOB_ID=* | export\ SLURM_JOB_ID=* | export\ PBS_JOBID=* | export\ PBS_GPUFILE=* | \
        export\ PBS_NODEFILE=*) export "${record#* }" ;;
      exit\ *[!0-9]* | exec\ *[!0-9]* | again\ *[!0-9]*) ;;
      exit\ ?* | exec\ ?* | again\ ?*) _gpulease_final=$record ;;
    esac
  done
  ((status > 128)) || return 0
  _gpulease_problem="gpuleased on $HOSTNAME does not answer; ask the admin to restart it"
  patience=0
  return 1
}
