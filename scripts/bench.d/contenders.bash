# The ways of running a command on a GPU that are timed side by side. Peers are allocators, and the targets are set
# against them. Floors know nothing of GPUs, and the script keeps no one off a GPU that it has chosen.

declare -A NAMES=(
  [gpulease]='gpulease run'
  [ts]='peer: justanhduc/task-spooler'
  [canhazgpu]='peer: russellb/canhazgpu'
  [tsp]="floor: Debian's task-spooler"
  [flock]='floor: flock'
  [script]='a script that picks by utilisation'
  [gpu-free]='gpu-free in a new shell'
  [relay]='floor: bash and socat, doing nothing'
)

choose_contenders() {
  peers=() floors=(flock)
  if [[ -n $ts ]]; then peers+=(ts); else skip "${NAMES[ts]}" 'name it with --ts'; fi
  if [[ -n $canhazgpu ]] && has redis-server; then
    peers+=(canhazgpu)
  else
    skip "${NAMES[canhazgpu]}" 'name it with --canhazgpu, and install redis-server'
  fi
  if has tsp; then floors+=(tsp); else skip "${NAMES[tsp]}" 'install the package task-spooler'; fi
}

# Starts the servers of the peers and floors on the current node.
start_others() {
  local contender
  # A slot for each GPU, and no list of finished jobs to walk.
  export TS_SLOTS=$GPUS TS_MAXFINISHED=1
  last_words=stop_spoolers
  for contender in "${peers[@]}" "${floors[@]}"; do
    [[ $contender != canhazgpu ]] || start_redis
    must via "$contender" true
  done
}

start_redis() {
  local port
  port=$(some_port)
  spawn redis-server --bind 127.0.0.1 --port "$port" --save '' >redis.log
  await Redis has_said $! redis.log 'Ready to accept'
  # Flags would not reach the process that it starts to watch over a lease.
  echo "redis: {host: 127.0.0.1, port: $port}" >.canhazgpu.yaml
  HOME=$PWD must "$canhazgpu" admin --gpus "$GPUS" --provider nvidia
}

stop_spoolers() {
  [[ ! -S ts.sock ]] || LD_LIBRARY_PATH=$built TS_SOCKET=$PWD/ts.sock "$ts" -K
  [[ ! -S tsp.sock ]] || TS_SOCKET=$PWD/tsp.sock tsp -K
}

# via CONTENDER COMMAND... The spoolers run it in the foreground (-f) and store no output (-n), their quickest way.
via() {
  case $1 in
    gpulease) gpulease run -- "${@:2}" ;;
    gpu-free) bash -c 'CUDA_VISIBLE_DEVICES=$(gpu-free) && export CUDA_VISIBLE_DEVICES && "$@"; exit' script "${@:2}" ;;
    ts) LD_LIBRARY_PATH=$built TS_SOCKET=$PWD/ts.sock "$ts" -n -f -G 1 "${@:2}" ;;
    canhazgpu) HOME=$PWD "$canhazgpu" run --gpus 1 --wait 60s -- "${@:2}" ;;
    tsp) TS_SOCKET=$PWD/tsp.sock tsp -n -f "${@:2}" ;;
    flock) flock --no-fork lock "${@:2}" ;;
    script) "$parts/programs/pick-idle" "${@:2}" ;;
  esac
}

# in_turn ROUNDS FUNCTION CONTENDER... Each round calls the function once for each, in a new order and with a pause, so
# that none always follows the same one or pays for what that one does afterwards. The rows keep the order given.
in_turn() {
  local round contender
  for ((round = 0; round < $1; round++)); do
    for contender in $( ((round)) && shuf -e "${@:3}" || echo "${@:3}"); do
      pause 0.01
      "$2" "$contender"
    done
  done
}

# canhazgpu is far slower than the rest, so it takes part only in every $2th round.
sits_out() {
  [[ $1 == canhazgpu ]] && ((round % $2))
}

# Prints the least median among the peers that have one, or fails. $1 is what their labels have after their names.
fastest_peer() {
  local peer
  for peer in "${peers[@]}"; do
    echo "${median[${NAMES[$peer]}${1-}]-}"
  done | sort -n | grep -m 1 .
}
