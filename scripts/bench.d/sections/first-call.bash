# The first call after the daemon starts, when Java has yet to load and compile its path.

section_first_call() {
  scene 'The first gpulease run -- true after the daemon starts' first_call
}

first_call() {
  local at_once='as soon as it serves' later='2 s later' used='for comparison, after many calls' label
  make_node
  repeat "$(fewer 40)" call_a_new_daemon "$at_once" 0
  repeat "$(fewer 40)" call_a_new_daemon "$later" 2
  start_used_daemon
  repeat "$runs" call_after_a_pause "$used" 0.01
  report
  for label in "$at_once" "$later"; do
    within 3 "the first call, $label, to our median" "${median[$label]}" "${median[$used]}"
  done
}

call_a_new_daemon() {
  local start=${EPOCHREALTIME/./}
  launch_daemon
  await_service
  record "the daemon's start, until it serves" $((${EPOCHREALTIME/./} - start))
  call_after_a_pause "$@"
  await 'the mode to be restored' modes_are_restored
  stop "$daemon"
}

call_after_a_pause() {
  pause "$2"
  timed "$1" gpulease run -- true
}
