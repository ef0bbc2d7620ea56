# The command line.

usage() {
  cat <<EOF
Usage: scripts/bench [--quick] [--tree DIR] [--ts PATH] [--canhazgpu PATH] [SECTION...]

Times gpulease's programs as whole processes, against the real daemon and NVML binding on a stand-in driver.

  SECTION           ${SECTIONS[*]}
  --quick           few tries and small crowds: shows that it all works, and little more
  --tree DIR        a built tree; without it, the checkout is built, with its linked runtime
  --ts PATH         the ts of justanhduc/task-spooler, built with GPU support
  --canhazgpu PATH  russellb/canhazgpu; it also needs redis-server

RUNS (200) sets the tries of a quick command, and CROWD (5000) the other processes; two fifths as many callers wait.
Debian's tsp is timed if it is on PATH. Jobs across hosts need root. The exit status is 1 if something did not work;
a target that is missed is only reported.
EOF
}

read_options() {
  tree='' ts='' canhazgpu='' sections=() runs=200 crowd=5000 idle_seconds=30
  while (($#)); do
    case $1 in
      --help | -h) usage && exit ;;
      --quick) runs=10 crowd=100 idle_seconds=2 ;;
      --tree | --ts | --canhazgpu)
        [[ -x ${2-} ]] || die "$1 needs the path of something that is built already, not '${2-}'; see --help"
        printf -v "${1#--}" %s "$(readlink -f -- "$2")"
        shift
        ;;
      *)
        [[ " ${SECTIONS[*]} " == *" $1 "* ]] || die "'$1' is neither an option nor a section; see --help"
        sections+=("$1")
        ;;
    esac
    shift
  done
  ((${#sections[@]})) || sections=("${SECTIONS[@]}")
  runs=${RUNS:-$runs} crowd=${CROWD:-$crowd}
  [[ "$runs $crowd" =~ ^[1-9][0-9]*\ [1-9][0-9]*$ ]] || die 'RUNS and CROWD must be whole numbers above 0'
}

# The tries for something $1 times as slow as a quick command.
fewer() {
  echo $(((runs + $1 - 1) / $1))
}
