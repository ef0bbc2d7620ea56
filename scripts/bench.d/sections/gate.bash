# The gate, against the tests' stand-in for Torque's and Maui's commands. That is a script, whose time is counted too.
# The gate looks at the queue four times a second, and less often if the answers are slow.

section_gate() {
  scene "The gate, with $((crowd / 50)) waiting jobs" gate $((crowd / 50))
  scene "The gate, with $((crowd / 5)) waiting jobs" gate $((crowd / 5))
}

gate() {
  local start gate before
  make_server $((4 + $1 / 10))
  repeat "$1" queue_job
  start=${EPOCHREALTIME/./}
  spawn gpulease-gate --config /dev/null --torque-bin "$PWD" --maui-bin "$PWD" 2>log
  gate=$!
  await 'the gate to rewrite the queue' all_are_rewritten
  record 'from its start until all are rewritten' $((${EPOCHREALTIME/./} - start))
  repeat "$(fewer 40)" time_new_job
  before=$(cpu-time "$gate")
  pause $((idle_seconds / 4))
  record "its own CPU time in $((idle_seconds / 4)) s with nothing new" $(($(cpu-time "$gate") - before))
}

# A pbs_server with $1 nodes of 4 free GPUs.
make_server() {
  local program node
  install "$fixtures/gate/stand-in" "$built/gate-stand-in"
  for program in qstat qselect qalter qhold qrls qmgr pbsnodes diagnose releasehold; do
    ln -s "$built/gate-stand-in" "$program"
  done
  mkdir jobs maui
  echo True >scheduling
  echo "$user@head" >operators
  for ((node = 1; node <= $1; node++)); do
    printf '<Node><name>n%d</name><state>free</state><np>16</np><properties>gpulease</properties>' "$node"
    echo '<status>gres=gpulease:up,size=4500000mb:4500000mb</status><gpus>4</gpus></Node>'
  done >nodes
}

queue_job() {
  job=$((++job_number)).head
  mkdir -p next/l
  echo Q >next/job_state
  echo batch >next/queue
  echo "$((1 + RANDOM % 4)):ppn=4:gpus=$((1 << RANDOM % 3))" >next/l/nodes
  mv next "jobs/$job"
}

all_are_rewritten() {
  local rewritten=(jobs/*/l/gres)
  [[ -e ${rewritten[0]} ]] && ((${#rewritten[@]} == job_number))
}

time_new_job() {
  local start
  pause "0.$((500 + RANDOM % 500))"
  queue_job
  start=${EPOCHREALTIME/./}
  every=0.005 await "the gate to rewrite job $job" test -e "jobs/$job/l/gres"
  record 'from a new job to its qalter' $((${EPOCHREALTIME/./} - start))
}
