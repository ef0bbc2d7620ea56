# Several hosts on one bridge, each with its own network namespace, munged and daemon. This shell is on n1. Needs root.

# Starts the hosts n1 to n$1, and lists them in $hosts.
start_hosts() {
  local number home=$PWD daemons=()
  hosts=()
  for ((number = 1; number <= $1; number++)); do
    hosts+=("n$number")
    echo "10.77.0.$number n$number"
  done >hosts
  echo '127.0.0.1 localhost' >>hosts
  mount --bind hosts /etc/hosts
  ip link add bridge0 type bridge
  last_words=remove_bridge
  ip address add 10.77.0.1/24 dev bridge0
  ip link set bridge0 up
  (umask 077 && head -c 128 /dev/urandom >munge.key)

  for ((number = $1; number > 1; number--)); do
    mkdir "n$number"
    cd "n$number" || return
    add_host "$number"
    launch_host "n$number" "$home/munge.key" "${@:2}"
    daemons[number]=$daemon
    cd "$home" || return
  done
  enter=()
  launch_host n1 "$home/munge.key" "${@:2}"
  for number in "${!daemons[@]}"; do
    await "gpuleased on n$number" has_said "${daemons[number]}" "n$number/log" serving
  done
  await_service
  for ((number = 1; number <= $1; number++)); do
    await "n$number to open its port" socat -u /dev/null "TCP:n$number:15012" 2>/dev/null
  done
  await 'the daemons to come to rest' are_resting "$daemon" "${daemons[@]}"
}

remove_bridge() {
  ip link delete bridge0
  umount /etc/hosts
}

# Makes the namespace of host number $1, and sets $enter to the words that enter it.
add_host() {
  spawn unshare --net bash -c ': >unshared; exec sleep 3600'
  every=0.005 await 'a network namespace' test -e unshared
  enter=(nsenter --target $! --net)
  ip link add "veth$!" type veth peer name eth0 netns $!
  ip link set "veth$!" master bridge0 up
  printf '%s\n' "address add 10.77.0.$1/24 dev eth0" 'link set eth0 up' 'link set lo up' | "${enter[@]}" ip -batch -
}

# launch_host NAME MUNGE_KEY [FLAG...], in the host's directory.
launch_host() {
  make_node
  spawn "${enter[@]}" munged --foreground --force --key-file "$2" --socket "$PWD/munge.sock" --pid-file "$PWD/munge.pid" \
    --seed-file "$PWD/munge.seed" 2>munged.log
  await munged test -S munge.sock
  launch_daemon --node-name "$1" --munge-socket "$PWD/munge.sock" "${@:3}"
}
