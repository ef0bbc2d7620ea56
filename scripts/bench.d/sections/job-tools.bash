# The programs that start a JVM of their own, inside a job. The installed mpirun tells its version, which takes
# what time it does, but launches nothing.

declare -A JOB_TOOLS=(
  [jvm]='floor: the same JVM with an empty main'
  [gpufile]='gpufile devices'
  [gpufile-env]='gpufile env'
  [gpu-mpirun]='gpu-mpirun'
  [amber]='gpu-mpirun with AMBER, which switches the mode'
)

section_job_tools() {
  scene 'gpufile and gpu-mpirun in a job' job_tools
}

job_tools() {
  local tool tools=(gpufile gpufile-env)
  if has mpirun; then
    tools+=(gpu-mpirun amber)
    mask_mpirun
  else
    skip gpu-mpirun 'install Open MPI or MPICH'
  fi
  "$JAVA_HOME/bin/javac" --release 17 -d . "$parts/programs/Bare.java"
  make_node
  start_used_daemon --node-name "$HOSTNAME"
  submit_job 4 "$HOSTNAME"
  in_job must prologue
  in_job must starter printenv CUDA_VISIBLE_DEVICES
  # The job is made to look like one on two hosts, for which gpu-mpirun has more to ask.
  printf '%s\n' other-gpu{0..3} >>"torque/aux/${job}gpu"
  job_variables+=("CUDA_VISIBLE_DEVICES=$(<out)")
  in_job in_turn "$(fewer 4)" run_job_tool "${tools[@]}" jvm
  report
  for tool in "${tools[@]}"; do
    within 2 "${JOB_TOOLS[$tool]}, to a bare JVM" "${median[${JOB_TOOLS[$tool]}]}" "${median[${JOB_TOOLS[jvm]}]}"
  done
}

mask_mpirun() {
  mkdir -p "$built/mpi"
  cat >"$built/mpi/mpirun" <<EOF
#!/bin/sh
[ "\$1" != --version ] || exec '$(command -v mpirun)' --version
echo "launched \$*"
EOF
  chmod +x "$built/mpi/mpirun"
  PATH=$built/mpi:$PATH
}

run_job_tool() {
  local label=${JOB_TOOLS[$1]}
  case $1 in
    # With the usual flags for a quick start.
    jvm) timed "$label" "$java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp . Bare ;;
    gpufile) timed "$label" gpufile devices && expect "^$CUDA_VISIBLE_DEVICES\$" ;;
    gpufile-env) timed "$label" gpufile env && expect "CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES;" ;;
    gpu-mpirun) timed "$label" gpu-mpirun python train.py && expect '^launched -np? 8 .* python train.py$' ;;
    amber)
      must gpulease mode exclusive_process
      timed "$label" gpu-mpirun pmemd.cuda.MPI -O && expect '^launched -np? 8 .* pmemd.cuda.MPI -O$'
      modes_are_restored || die 'gpu-mpirun did not switch the GPUs to the default mode'
      ;;
  esac
}
