# What the daemon costs while nobody asks for anything.

section_idle() {
  scene 'The idle daemon, after many grants' idle
}

idle() {
  local before used resident
  make_node
  start_used_daemon
  # Java goes on compiling what the timers run for about a minute.
  pause $((idle_seconds * 3 / 2))
  before=$(cpu-time "$daemon")
  pause "$idle_seconds"
  used=$(($(cpu-time "$daemon") - before))
  resident=$(awk '/^VmRSS/ { print $2 }' "/proc/$daemon/status")
  record "CPU time in $idle_seconds s" "$used"
  report
  remark "resident: $resident KiB, with $(awk '/^Threads/ { print $2 }' "/proc/$daemon/status") threads"
  target 'the idle daemon: resident memory' "$resident * 1024 / 1e6" MB at-most 80
  target 'the idle daemon: share of a core' "$used / $idle_seconds / 1e4" % at-most 0.1
}
