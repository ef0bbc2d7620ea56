# Torque's hooks, for a job on one host and on many. Each host has a network namespace, a munged and a daemon.

HOSTS=16

section_torque() {
  scene "Torque's hooks, one host" torque_alone
  if [[ -n ${GPULEASE_BENCH_PRIVATE-} ]]; then
    scene "A task's start, with and without a fence" torque_fenced
    scene "Torque's hooks, $HOSTS hosts that share this machine's cores" torque_across_hosts
  else
    skip 'fences' 'cgroups need root'
    skip "jobs on $HOSTS hosts" 'network namespaces need root'
  fi
}

torque_alone() {
  make_node
  start_used_daemon --node-name n1
  repeat "$(fewer 2)" run_job n1
  report
  target 'prologue and starter, one host' "${median[prologue and starter]} / 1e3" ms at-most 30
}

# Two daemons take turns, so that a change in the machine's load falls on both.
torque_fenced() {
  local fence task
  fence_this_machine
  for fence in false true; do
    mkdir "$fence"
    cd "$fence" || return
    make_node
    start_used_daemon --node-name n1 --fence "$fence"
    cd ..
  done
  repeat "$(fewer 2)" start_tasks
  report
  for task in 'first task' 'later task'; do
    target "what fencing adds to a job's $task" \
      "(${median[$task, fence = true]} - ${median[$task, fence = false]}) / 1e3" ms at-most 5
  done
}

start_tasks() {
  local fence task
  local -x GPULEASE_RUN_DIR
  for fence in false true; do
    cd "$fence" || return
    GPULEASE_RUN_DIR=$PWD/run
    submit_job 2 n1
    in_job must prologue
    for task in 'first task' 'later task'; do
      pause 0.02
      in_job timed "$task, fence = $fence" starter cat /proc/self/cgroup
      [[ $fence == false ]] || expect "/gpulease-$job"
    done
    in_job must epilogue
    cd ..
  done
}

torque_across_hosts() {
  start_hosts "$HOSTS"
  repeat "$(fewer 4)" run_job "${hosts[@]}"
  report
  target "prologue and starter, $HOSTS hosts" "${median[prologue and starter]} / 1e3" ms at-most 90
}

run_job() {
  submit_job 2 "$@"
  pause 0.02
  in_job timed 'prologue and starter' start_job
  expect $'(^|\n)[0-9],[0-9]$'
  (($(wc -l <"torque/aux/${job}gpu") == 2 * $#)) || die "job $job did not get 2 GPUs on each host"
  in_job timed epilogue epilogue
}

start_job() {
  prologue && starter printenv CUDA_VISIBLE_DEVICES
}
