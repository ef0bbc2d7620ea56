# The ways of looking at a node and at a cluster, at a usual size and at ten times that.

section_views() {
  local size
  for size in 1 10; do
    scene "Looking at $((8 * size)) GPUs, half of them leased, and $((20 * size)) waiters" node_views "$size"
  done
  if [[ -z ${GPULEASE_BENCH_PRIVATE-} ]]; then
    skip 'gpulease nodes' 'network namespaces need root'
    return
  fi
  for size in 16 160; do
    scene "Looking at $size hosts, which are names of 2 daemons" cluster_view "$size" 0
  done
  scene 'Looking at 200 hosts, of which 5 are dead' cluster_view 195 5
}

node_views() {
  local GPUS=$((8 * $1)) address
  address=127.0.0.1:$(some_port)
  make_node
  start_used_daemon --http "$address"
  grow_queue $((20 * $1))
  repeat $((GPUS / 2 - 1)) spawn gpulease run --model V100 -- sleep 600
  await 'the leases' has_gpus leased $((GPUS / 2))
  repeat "$(fewer 4)" timed 'gpulease status' gpulease status
  expect A100
  repeat "$(fewer 4)" timed 'gpulease status --json' gpulease status --json
  expect A100
  repeat "$(fewer 50)" afresh 'curl /metrics' curl --silent --show-error --fail --noproxy '*' "http://$address/metrics"
  expect gpulease_
}

# cluster_view LIVE DEAD
cluster_view() {
  local number
  start_hosts 3 --cluster-hosts "g[1-$(($1 + $2))]"
  # What is sent to this address vanishes, so only the time-out ends the wait.
  ip neighbour add 10.77.0.99 lladdr 02:00:00:00:00:99 dev bridge0
  for ((number = 1; number <= $1 + $2; number++)); do
    echo "10.77.0.$((number > $1 ? 99 : 2 + number % 2)) g$number"
  done >>hosts
  repeat "$(fewer 50)" afresh 'gpulease nodes' gpulease nodes
  (($(grep -c 'default  *free' out) == ($1 + 1) * GPUS)) || die "some hosts did not answer: $(tail -n 1 out)"
}

# afresh LABEL COMMAND... The daemon keeps these answers for a second, which would be all that was timed.
afresh() {
  pause 1.1
  timed "$@"
}
