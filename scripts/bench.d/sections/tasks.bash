# Four one-second tasks for each GPU, all asked for at once. No allocator can take less than 4 s.

WAVES=4

section_tasks() {
  with_each_driver "$((WAVES * GPUS)) one-second tasks on $GPUS GPUs" tasks
}

tasks() {
  local contender fastest limit=$((WAVES * 1000000))
  local -A collisions=() failures=()
  make_node "$1"
  start_used_daemon
  start_others
  in_turn "$(fewer 70)" run_tasks gpulease gpu-free "${peers[@]}" script "${floors[@]}"
  report
  for contender in gpulease gpu-free "${peers[@]}" script; do
    remark "${NAMES[$contender]}: ${collisions[$contender]} tasks met another on their GPU, ${failures[$contender]} failed"
  done
  for contender in gpulease gpu-free; do
    ((collisions[$contender] + failures[$contender] == 0)) || die "$contender did not give each task a GPU: $(<"$contender.log")"
  done
  if fastest=$(fastest_peer); then
    within 0.5 "tasks: time above $WAVES s to the fastest peer's, driver start $1 ms" \
      $((${median[${NAMES[gpulease]}]} - limit)) $((fastest - limit))
  fi
}

run_tasks() {
  local task tasks=() failed=0 start end
  # One lock is not eight. Only those whose times are close get more than one try.
  [[ $1 != flock ]] && [[ $round == 0 || $1 == gpu* || $1 == ts ]] || return 0
  : >starts
  start=${EPOCHREALTIME/./}
  for ((task = 0; task < WAVES * GPUS; task++)); do
    via "$1" "$parts/programs/task" >>"$1.log" 2>&1 &
    tasks+=($!)
  done
  for task in "${tasks[@]}"; do
    wait "$task" || ((++failed))
  done
  end=${EPOCHREALTIME/./}
  ((failed)) || failed=$((WAVES * GPUS - $(wc -l <starts)))
  ((failed)) || record "${NAMES[$1]}" $((end - start))
  failures[$1]=$((${failures[$1]-0} + failed))
  collisions[$1]=$((${collisions[$1]-0} + $(count_collisions)))
}

# The tasks that began on a GPU less than a second after another.
count_collisions() {
  sort starts | awk '$1 == gpu && $2 - began < 1 { count++ } { gpu = $1; began = $2 } END { print count + 0 }'
}
