# Torque's hooks, for a job on one host and on many. Each host has a network namespace, a munged and a daemon.

HOSTS=16

section_torque() {
  scene "Torque's hooks, one host" torque_alone
  if [[ -n ${GPULEASE_BENCH_PRIVATE-} ]]; then
    scene "Torque's hooks, $HOSTS hosts that share this machine's cores" torque_across_hosts
  else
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
