# A node: stand-in GPUs, and a daemon on them.

GPUS=8
DRIVER_START_MS=17

build_stand_ins() {
  local nvml=(gcc -O2 -DNEW_DRIVER -I "$fixtures/nvml")
  "${nvml[@]}" -shared -fPIC -o "$built/libnvidia-ml.so.1" "$fixtures/nvml/stand-in.c"
  "${nvml[@]}" -o "$built/nvidia-smi" "$parts/programs/nvidia-smi.c"
  gcc -O2 -o "$built/cpu-time" "$parts/programs/cpu-time.c"
}

# Makes the current directory the node that commands use. The last GPU is the only A100, so that callers can queue for it.
#
#   make_node [DRIVER_START_MS]
make_node() {
  local index model
  for ((index = 0; index < GPUS; index++)); do
    mkdir "gpu$index"
    ((index < GPUS - 1)) && model=V100 || model=A100
    printf 'GPU-%08x-0000-0000-0000-%012x %d 16384 7.0 %s\n' "$index" "$RANDOM" "$index" "$model"
  done >gpus
  echo "${1:-$DRIVER_START_MS}" >start-ms
  mkdir -p torque/{aux,mom_priv/jobs}
  export NVML_STAND_IN=$PWD GPULEASE_RUN_DIR=$PWD/run
}

# Lets this scene's daemons fence: it gets a /dev with the GPUs' device files, and a cgroup of its own. Needs root, and the
# benchmark's private mounts.
fence_this_machine() {
  local index mount own
  if mount=$(findmnt -fnt cgroup -O devices -o TARGET); then
    own=$(sed -n 's/^[0-9]*:devices://p' /proc/self/cgroup)
  else
    mount=$(findmnt -fnt cgroup2 -o TARGET) own=$(sed -n 's/^0:://p' /proc/self/cgroup)
  fi
  scene_cgroup=$mount$own/bench-$BASHPID scene_devices=$(mktemp -d "$built/dev.XXXX")
  mkdir "$scene_cgroup"
  echo "$BASHPID" >"$scene_cgroup/cgroup.procs"
  mount -t tmpfs -o mode=755 devices "$scene_devices"
  cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} "$scene_devices"
  for ((index = 0; index < GPUS; index++)); do
    mknod -m 666 "$scene_devices/nvidia$index" c 195 "$index"
  done
  mkdir "$scene_devices/shm"
  mount --rbind /dev/shm "$scene_devices/shm"
  mount --rbind "$scene_devices" /dev
  cd "$PWD" || return
}

# For the end of a scene, once its processes have been stopped.
unfence_this_machine() {
  [[ -n ${scene_cgroup-} ]] || return 0
  echo "$BASHPID" >"${scene_cgroup%/*}/cgroup.procs"
  umount --lazy /dev "$scene_devices"
  await "the scene's cgroup to empty" find "$scene_cgroup" -depth -type d -delete 2>/dev/null
}

# Starts the current directory's daemon with these flags, and leaves its pid in $daemon. It runs behind $enter, if set.
launch_daemon() {
  [[ $* == *--munge-socket* ]] || set -- "$@" --munge-socket no-munged
  : >log
  LD_LIBRARY_PATH=$built spawn "${enter[@]}" gpuleased --config /dev/null --run-dir run --state-dir state \
    --torque-home "$PWD/torque" "$@" 2>>log
  daemon=$!
}
enter=()

await_service() {
  every=0.005 await gpuleased has_said "$daemon" log serving
}

# A daemon serves before it has finished warming up, which would slow whatever is timed meanwhile, peers included.
start_daemon() {
  launch_daemon "$@"
  await_service
  await 'gpuleased to come to rest' are_resting "$daemon"
}

# Whether these processes together take under a twentieth of a core.
are_resting() {
  local before
  before=$(cpu-time "$@")
  pause 0.2
  (($(cpu-time "$@") - before < 10000))
}

# A daemon that has been in use for a while.
start_used_daemon() {
  start_daemon "$@"
  repeat "$runs" must gpulease run -- true
}

# Runs a scene with a driver that is slow to start, and again with one that is not. The function gets the milliseconds.
with_each_driver() {
  scene "$1, driver start $DRIVER_START_MS ms" "$2" "$DRIVER_START_MS"
  scene "$1, no driver cost" "$2" 0
}

modes_are_restored() {
  ! grep -qsvx default gpu*/mode
}

# How often `gpulease status --json` matches the regular expression.
count_in_status() {
  gpulease status --json | grep -oE "$1" | wc -l
}

# has_gpus STATE COUNT
has_gpus() {
  (($(count_in_status "\"state\" *: *\"$1\"") == $2))
}

# Has callers queue for the A100, behind one that holds it, until $1 are waiting.
# shellcheck disable=SC2016
grow_queue() {
  local batch
  while ((queued < $1)); do
    batch=$(($1 - queued < 200 ? $1 - queued : 200))
    spawn bash -c 'for ((i = 0; i < $0; i++)); do gpulease run --model A100 -- sleep 600 & done; wait' "$batch" 2>>waiters.log
    queued=$((queued + batch))
    every=0.2 await "$queued waiters" have_queued "$queued"
  done
}
queued=-1

have_queued() {
  (($(count_in_status '"count" *:') == $1))
}
