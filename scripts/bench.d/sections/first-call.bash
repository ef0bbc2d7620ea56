# The first call after the daemon starts. systemd takes it to have started when it is ready.

section_first_call() {
  scene 'The first gpulease run -- true after the daemon starts' first_call
}

first_call() {
  local ready='as soon as it is ready' used='for comparison, after many calls'
  make_node
  repeat "$(fewer 40)" call_a_new_daemon 'as soon as it serves, while it still warms up' serving
  repeat "$(fewer 20)" call_a_new_daemon "$ready" ready
  start_used_daemon
  repeat "$runs" call_after_a_pause "$used" 0.01
  report
  within 3 "the first call, $ready, to our median" "${median[$ready]}" "${median[$used]}"
}

# call_a_new_daemon LABEL WORD. It calls once the daemon has logged the word.
call_a_new_daemon() {
  local start=${EPOCHREALTIME/./}
  launch_daemon
  every=0.005 await gpuleased has_said "$daemon" log "INFO $2"
  record "the daemon's start, until it logs '$2'" $((${EPOCHREALTIME/./} - start))
  call_after_a_pause "$1" 0
  await 'the mode to be restored' modes_are_restored
  stop "$daemon"
}

call_after_a_pause() {
  pause "$2"
  timed "$1" gpulease run -- true
}
