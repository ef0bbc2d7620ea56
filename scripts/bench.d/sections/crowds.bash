# Grants on a node in trouble, full of processes, or with a long queue. The calls follow each other with no pause, so
# each also pays for the end of the lease before it.
# shellcheck disable=SC2016

section_crowds() {
  scene 'Grants back to back, among many processes' among_processes
  scene 'Grants back to back, past a long queue' past_a_queue
  scene 'Grants back to back, beside GPUs that are hung, lost and borrowed' beside_faults
}

time_grants() {
  repeat "$runs" timed "gpulease run -- true, $1" gpulease run -- true
  lease_in_a_loop "gpu-free again, $1"
}

start_quietly() {
  make_node
  start_used_daemon
  time_grants quiet
}

compare_with_quiet() {
  local command
  time_grants "$1"
  report
  for command in 'gpulease run -- true' 'gpu-free again'; do
    within 2 "$command, $1, to the quiet time" "${median[$command, $1]}" "${median[$command, quiet]}"
  done
}

among_processes() {
  start_quietly
  spawn bash -c 'for ((i = 0; i < $0; i++)); do sleep 600 & done; : >crowded; wait' "$crowd"
  await "$crowd processes" test -e crowded
  pause 1
  compare_with_quiet "with $crowd processes"
}

past_a_queue() {
  local waiters=$((crowd * 2 / 5))
  start_quietly
  grow_queue "$waiters"
  compare_with_quiet "with $waiters waiting for another GPU"
  repeat "$(fewer 20)" timed "gpulease status, with $waiters waiting" gpulease status
  have_queued "$waiters" || die "some waiters have given up: $(tail -n 3 waiters.log)"
}

beside_faults() {
  start_quietly
  echo hang >gpu0/fault
  echo 15 >gpu1/fault
  echo $$ >gpu2/processes
  every=0.5 await 'the daemon to see the faults' has_gpus failed 2
  time_grants 'with the faults'
  rm gpu0/fault
}
