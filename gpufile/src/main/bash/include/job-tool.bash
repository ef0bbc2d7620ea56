source java.bash

# Becomes a JVM that starts quickly, and under the `ulimit -v` that a batch system sets. Call it in a subshell.
#
#   _gpulease_job_tool [-DPROPERTY=VALUE...] CLASS ARGUMENT...
_gpulease_job_tool() {
  local IFS=: letter=$'\303\251'
  local jars=("$_gpulease_home"/lib/{gpulease-gpufile,picocli,commons-exec,jackson-core,jackson-jr-objects}.jar)
  # Options meant for the job's own Java programs would undo those below.
  unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
  # In the C locale, which is a job's, Java cannot open a file whose name is not ASCII.
  # RHEL 7 has no C.UTF-8. Bash, which then stays in the locale before, counts that letter as two.
  {
    unset "${!LC_@}" && export LANG=C && LANG=C.UTF-8
    ((${#letter} == 1)) || LANG=en_US.UTF-8
  } 2>/dev/null
  # Each malloc arena takes 64 MB of address space. The heap is a quarter of MaxRAM, or half of the limit if less.
  # Moving the JDK's class archive to a random address would take a quarter of the JVM's start, and loading
  # ours from the ordinary class path, where Java code opens the jars and each class is verified, two thirds.
  MALLOC_ARENA_MAX=1 exec "$_gpulease_java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 \
    -XX:MaxRAM=2g -Xms8m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m \
    -XX:+DisplayVMOutputToStderr -Xlog:disable -XX:+SuppressFatalErrorMessage \
    -Xbootclasspath/a:"${jars[*]}" -cp /dev/null "$@"
}

# Exits with the tool's status. A JVM that lacks address space may die without a word.
_gpulease_job_tool_failed() {
  local status=$? limit
  limit=$(ulimit -v)
  if [[ $limit != unlimited ]] && ((limit < 1000000)); then
    echo "${0##*/}: Java may not start under ulimit -v $limit; allow 1000000 or more, as with qsub -l pvmem=1gb" >&2
  fi
  exit "$status"
}
