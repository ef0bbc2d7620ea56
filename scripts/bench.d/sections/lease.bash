# Getting a free GPU, by every contender.
# shellcheck disable=SC2016

section_lease() {
  with_each_driver 'Lease a GPU and run true' lease
}

lease() {
  local contender
  make_node "$1"
  start_daemon
  start_others
  for contender in gpulease "${peers[@]}" script; do
    must via "$contender" printenv CUDA_VISIBLE_DEVICES
    expect $'(^|\n)[0-9]$'
  done
  must gpulease run -- bash -c 'cat "gpu$CUDA_VISIBLE_DEVICES/mode"'
  expect '^exclusive_process$'

  in_turn "$runs" lease_alone gpulease gpu-free "${peers[@]}" script "${floors[@]}" relay
  in_turn "$(fewer 20)" lease_in_a_burst gpulease gpu-free "${peers[@]}"
  await 'the modes to be restored' modes_are_restored
  lease_in_a_loop 'gpu-free again in the same shell'
  report

  for contender in gpulease gpu-free; do
    compare_with_peers "$contender" '' "$1"
    compare_with_peers "$contender" ', back to back' "$1"
    within 3 "${NAMES[$contender]}: 99th percentile to median, driver start $1 ms" \
      "${percentile99[${NAMES[$contender]}]}" "${median[${NAMES[$contender]}]}"
  done
}

# compare_with_peers CONTENDER MANNER DRIVER_START_MS. With no driver cost there is no target.
compare_with_peers() {
  local ours=${NAMES[$1]}$2 fastest
  fastest=$(fastest_peer "$2") || return 0
  if (($3)); then
    target "$ours: speed to the fastest peer's at $3 ms" "$fastest / ${median[$ours]}" times at-least 5
  else
    remark "$ours: $(awk "BEGIN { printf \"%.2f\", $fastest / ${median[$ours]} }") times the fastest peer's speed"
  fi
}

lease_alone() {
  sits_out "$1" 4 || lease_once "$1"
}

# A server may still be busy with one call when the next comes.
lease_in_a_burst() {
  ! sits_out "$1" 4 || return 0
  must via "$1" true
  repeat 5 lease_once "$1" ', back to back'
}

# lease_once CONTENDER [MANNER]
lease_once() {
  local label=${NAMES[$1]}${2-}
  case $1 in
    # The shell's exit ends the lease. Its own start is not counted.
    gpu-free) must bash -c '
      start=${EPOCHREALTIME/./} value=$(gpu-free) end=${EPOCHREALTIME/./}
      [[ $value == [0-9] ]] && echo $((end - start))' && record_each "$label" ;;
    relay) timed "$label" bash -c 'socat -V; :' ;;
    *) timed "$label" via "$1" true ;;
  esac
}

# A script that leases in a loop gets its own GPU back each time.
lease_in_a_loop() {
  must bash -c 'for ((try = 0; try < $0; try++)); do
    start=${EPOCHREALTIME/./} CUDA_VISIBLE_DEVICES=$(gpu-free) end=${EPOCHREALTIME/./}
    export CUDA_VISIBLE_DEVICES
    bash -c :
    [[ $CUDA_VISIBLE_DEVICES == [0-9G]* ]] && echo $((end - start)) || exit
  done' "$runs"
  record_each "$1"
}
