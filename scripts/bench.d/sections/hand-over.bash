# From one holder's last command to the first of the next, which is already waiting.
# shellcheck disable=SC2016

section_hand_over() {
  with_each_driver 'Hand-over to a waiting caller' hand_over
}

hand_over() {
  local contender fastest
  make_node "$1"
  start_used_daemon
  start_others
  # The other GPUs' holders wait for this lock, so they end with the scene even if they leave their process group.
  spawn flock --no-fork scene bash -c ': >locked; exec sleep 600'
  await 'the lock' test -e locked
  for contender in gpulease "${peers[@]}" "${floors[@]}"; do
    [[ $contender == flock ]] || repeat $((GPUS - 1)) hold "$contender" 'exec flock --shared scene true'
  done
  in_turn "$(fewer 8)" hand_over_once gpulease gpu-free "${peers[@]}" "${floors[@]}"
  report
  if fastest=$(fastest_peer); then
    within 1 "hand-over to the fastest peer's, driver start $1 ms" "${median[${NAMES[gpulease]}]}" "$fastest"
  fi
}

# hold CONTENDER SCRIPT. Returns once the script has begun.
hold() {
  rm -f held
  via "$1" bash -c ": >held; $2" >>holders.log 2>&1 &
  every=0.002 await "$1 to give a GPU" test -e held
}

hand_over_once() {
  local seconds=0.1
  ! sits_out "$1" 8 || return 0
  if [[ $1 == canhazgpu ]]; then
    # Its waiters look every 2 s, so the holder ends at any point of that period.
    printf -v seconds %.3f "$((200 + RANDOM % 2000))e-3"
    pause 0.5
  fi
  rm -f ended
  hold "$1" "sleep $seconds"'; echo "${EPOCHREALTIME/./}" >ended'
  must via "$1" bash -c 'now=${EPOCHREALTIME/./}; read -r ended <ended && echo $((now - ended))'
  wait $!
  record "${NAMES[$1]}" "$(tail -n 1 out)"
}
