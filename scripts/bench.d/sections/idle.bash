# What the daemon costs while nobody asks for anything.

section_idle() {
  scene 'The idle daemon, after many grants' idle
}

idle() {
  local start before used resident
  make_node
  start_used_daemon
  # At first Java still compiles what the timers run, ends spare threads and gives memory back.
  start=$(cpu-time "$daemon")
  pause $((idle_seconds * 3))
  before=$(cpu-time "$daemon")
  pause "$idle_seconds"
  used=$(($(cpu-time "$daemon") - before))
  resident=$(awk '/^VmRSS/ { print $2 }' "/proc/$daemon/status")
  record "CPU time in the first $((idle_seconds * 3)) s" $((before - start))
  record "CPU time in the next $idle_seconds s" "$used"
  report
  remark "resident: $resident KiB, with $(awk '/^Threads/ { print $2 }' "/proc/$daemon/status") threads"
  target 'the idle daemon: resident memory' "$resident * 1024 / 1e6" MB at-most 80
  target 'the idle daemon: share of a core' "$used / $idle_seconds / 1e4" % at-most 0.1
}
