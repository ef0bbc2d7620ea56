# The programs that start a JVM of their own, inside a job. --dry-run is all of gpu-mpirun but the exec, and includes
# the time that the installed mpirun takes to tell its version, if gpu-mpirun asks.

declare -A JOB_TOOLS=(
  [jvm]='floor: the same JVM with an empty main'
  [gpufile]='gpufile devices'
  [gpufile-env]='gpufile env'
  [gpu-mpirun]='gpu-mpirun --dry-run pmemd'
)

section_job_tools() {
  scene 'gpufile and gpu-mpirun in a job' job_tools
}

job_tools() {
  local tool tools=(gpufile gpufile-env)
  if has mpirun; then tools+=(gpu-mpirun); else skip gpu-mpirun 'install Open MPI or MPICH'; fi
  "$JAVA_HOME/bin/javac" --release 17 -d . "$parts/programs/Bare.java"
  make_node
  start_used_daemon --node-name "$HOSTNAME"
  submit_job 4 "$HOSTNAME"
  in_job must prologue
  in_job must starter printenv CUDA_VISIBLE_DEVICES
  job_variables+=("CUDA_VISIBLE_DEVICES=$(<out)")
  in_job in_turn "$(fewer 4)" run_job_tool "${tools[@]}" jvm
  report
  for tool in "${tools[@]}"; do
    within 2 "${JOB_TOOLS[$tool]}, to a bare JVM" "${median[${JOB_TOOLS[$tool]}]}" "${median[${JOB_TOOLS[jvm]}]}"
  done
}

run_job_tool() {
  local label=${JOB_TOOLS[$1]}
  case $1 in
    # With the flags that start it soonest.
    jvm) timed "$label" "$java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp . Bare ;;
    gpufile) timed "$label" gpufile devices && expect "^$CUDA_VISIBLE_DEVICES\$" ;;
    gpufile-env) timed "$label" gpufile env && expect "CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES;" ;;
    gpu-mpirun) timed "$label" gpu-mpirun --dry-run pmemd -O && expect " -np? 4 .* pmemd -O" ;;
  esac
}
