# A job's ssh connection to its other host, through a real sshd, with and without the hook that fences it.

section_ssh() {
  if [[ -z ${GPULEASE_BENCH_PRIVATE-} ]]; then
    skip 'ssh' 'network namespaces and cgroups need root'
  elif ! hash sshd ssh 2>/dev/null; then
    skip 'ssh' 'sshd is not installed'
  else
    scene 'ssh from a job to its other host' ssh_from_a_job
  fi
}

ssh_from_a_job() {
  local user=bench hook=("$tree/libexec/ssh/adopt" "$PWD/n2/run")
  fence_this_machine
  start_hosts 2
  start_sshd
  submit_job 2 n1 n2
  in_job must prologue
  repeat "$(fewer 4)" connect_each_way
  report
  target 'what fencing adds to an ssh connection' \
    "(${median[with the hook]} - ${median[without the hook]}) / 1e3" ms at-most 30
}

# On n2. The user and the PAM rules exist only among the benchmark's private mounts.
start_sshd() {
  local pid
  chmod 755 "$work" .
  cp "$tree/libexec/torque/job-starter" "$built/"
  chmod 755 "$built"
  mkdir pam.d
  printf '%s:*:%d:65534::/:/bin/sh\n' "$user" 54321 sshd 54322 | cat - /etc/passwd >passwd
  mount --bind passwd /etc/passwd
  mount --bind pam.d /etc/pam.d
  mount -t tmpfs -o mode=755 run /run
  mount -t tmpfs -o mode=755 ssh /etc/ssh
  last_words=remove_sshd
  mkdir /run/sshd
  ssh-keygen -q -t ed25519 -N '' -f host-key
  ssh-keygen -q -t ed25519 -N '' -f key
  chown "$user" key
  printf '%s\n' 'UsePAM yes' "HostKey $PWD/host-key" "AuthorizedKeysFile $PWD/key.pub" 'StrictModes no' >/etc/ssh/sshd_config
  printf '%s\n' "IdentityFile $PWD/key" 'KexAlgorithms curve25519-sha256' 'StrictHostKeyChecking no' \
    'UserKnownHostsFile /dev/null' 'BatchMode yes' >/etc/ssh/ssh_config
  write_pam_rules "${hook[@]}"
  pid=$(<n2/munge.pid)
  spawn nsenter --target "$pid" --net "$(command -v sshd)" -D -e 2>sshd.log
  await sshd has_said $! sshd.log listening
}

remove_sshd() {
  umount --lazy /etc/passwd /etc/pam.d /run /etc/ssh
  remove_bridge
}

# Has pam_exec run this command, if one is given.
write_pam_rules() {
  printf '%s required pam_permit.so\n' auth account session
  (($# == 0)) || echo "session optional pam_exec.so quiet type=open_session $*"
} >pam.d/sshd

connect_each_way() {
  connect 'without the hook'
  connect 'floor: pam_exec runs true' /bin/true
  connect 'with the hook' "${hook[@]}"
  expect "/gpulease-$job"
}

# connect LABEL [COMMAND...]
connect() {
  write_pam_rules "${@:2}"
  pause 0.02
  in_job timed "$1" setpriv --reuid "$user" --regid 65534 --clear-groups "$built/job-starter" ssh n2 cat /proc/self/cgroup
}
