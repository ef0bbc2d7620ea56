# A scene is a function that runs in a subshell and a directory of its own, and leaves no process behind.

# scene TITLE FUNCTION [ARGUMENT...]. One that fails does not stop the others.
scene() {
  local status
  printf '\n%-66s %5s %9s %9s\n' "$1" tries median 99th
  set +e
  (play "${@:2}")
  status=$?
  set -e
  ((status == 0)) || echo "$1" >>"$work/broken"
}

# A scene may name in $last_words one more function to run at its end.
play() {
  set -e
  cd "$(mktemp -d "$work/XXXX")"
  spawned=() last_words=:
  trap '$last_words; stop "${spawned[@]}"; unfence_this_machine' EXIT
  mkfifo never
  exec {never}<>never </dev/null
  "$@"
  report
}

# Starts a command in a process group of its own, whose id is then $!.
spawn() {
  setsid "$@" &
  spawned+=($!)
}

# Ends the process groups that spawn started.
stop() {
  local group others
  for group; do
    kill -- "-$group" 2>/dev/null || true
  done
  for group; do
    wait "$group" 2>/dev/null || true
    others=" ${spawned[*]} "
    read -ra spawned <<<"${others/ $group / }"
  done
}

# Sleeps without starting a process.
pause() {
  read -r -t "$1" -u "$never" || true
}

# await WHAT COMMAND...
await() {
  local deadline=$((SECONDS + 120))
  until "${@:2}"; do
    ((SECONDS < deadline)) || die "gave up waiting for $1"
    pause "${every:-0.05}"
  done
}

# has_said PID LOG TEXT. A server that has ended will never say it.
has_said() {
  [[ -e $2 && $(<"$2") == *"$3"* ]] && return
  [[ -e /proc/$1 ]] || die "a server has ended: $(<"$2")"
  return 1
}

# A port for a server on loopback. If it is taken, the server says so and its scene fails.
some_port() {
  echo $((20000 + RANDOM % 10000))
}
