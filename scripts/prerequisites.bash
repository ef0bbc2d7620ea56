# Installs what a Debian or RHEL-family machine lacks, or without root prints the one command that would.
#
#   require NEED...
#
# A need is a command, or one of jdk, openmpi and mpich. Its package has the same name unless packages_for says otherwise.
# Afterwards JAVA_HOME names a JDK of version 17 or later.

PATH=$PATH:/usr/sbin:/sbin

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the home of a JDK whose version is from $1 to $2, preferring the one that the user has chosen.
find_jdk() {
  local home version compiler
  compiler=$(readlink -f "$(command -v javac)") || true
  for home in "${JAVA_HOME-}" "${compiler%/bin/javac}" /usr/lib/jvm/*; do
    [[ -n $home && -x $home/bin/javac && -r $home/release ]] || continue
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    if ((version >= $1 && version <= $2)); then
      echo "$home"
      return
    fi
  done
  return 1
}

has() {
  case $1 in
    jdk) find_jdk 17 999 ;;
    gcc) gcc -E - <<<'#include <stdio.h>' ;;
    # Debian's Open MPI has its compiler wrapper in one package and its header in another.
    openmpi | mpich) "$(command -v "mpicc.$1" || echo "/usr/lib64/$1/bin/mpicc")" -E -x c - <<<'#include <mpi.h>' ;;
    *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

# The major version of Enterprise Linux, or 0 on Fedora.
enterprise_linux() {
  rpm --eval '%{?rhel}%{!?rhel:0}'
}

packages_for() {
  case $1:$2 in
    apt-get:jdk)
      if [[ -n $(apt-cache pkgnames openjdk-17-jdk-headless) ]]; then
        echo openjdk-17-jdk-headless
      else
        echo default-jdk-headless
      fi
      ;;
    dnf:jdk) if [[ $(enterprise_linux) == [89] ]]; then echo java-17-openjdk-{devel,jmods}; else echo java-devel; fi ;;
    *:mvn) echo maven ;;
    *:munged) echo munge ;;
    *:sshd) echo openssh-server ;;
    apt-get:ssh) echo openssh-client ;;
    dnf:ssh) echo openssh-clients ;;
    apt-get:scontrol) echo slurm-client ;;
    dnf:scontrol) echo slurm ;;
    dnf:slurmd | dnf:slurmctld) echo "slurm-$2" ;;
    apt-get:gcc) echo gcc libc6-dev ;;
    apt-get:ip) echo iproute2 ;;
    apt-get:chromedriver) echo chromium chromium-driver ;;
    dnf:chromedriver) echo chromium chromedriver ;;
    dnf:ip) echo iproute ;;
    apt-get:ps) echo procps ;;
    dnf:ps) echo procps-ng ;;
    dnf:shellcheck) echo ShellCheck ;;
    apt-get:script) echo bsdutils ;;
    apt-get:mount) echo mount ;;
    *:script | *:mount | *:setpriv | *:setsid | *:flock) echo util-linux ;;
    *:node) echo nodejs ;;
    *:find) echo findutils ;;
    apt-get:openmpi) echo openmpi-bin libopenmpi-dev ;;
    apt-get:mpich) echo mpich libmpich-dev ;;
    dnf:openmpi | dnf:mpich) echo "$2-devel" ;;
    *) echo "$2" ;;
  esac
}

# Prints the command line with which the package manager $1 meets the other arguments.
install_command() {
  local manager=$1 need packages=''
  for need in "${@:2}"; do
    packages+=" $(packages_for "$manager" "$need")"
  done
  if [[ $manager == apt-get ]]; then
    echo "DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends$packages"
    return
  fi
  # Enterprise Linux has some of the tools only in EPEL, and version 8 a default Maven that is too old.
  [[ $(enterprise_linux) == 0 || ! "$packages " =~ \ (ShellCheck|dash|parallel|chromium|slurm[a-z-]*)\  ]] || printf 'dnf install -y epel-release && '
  [[ $(enterprise_linux) != 8 || "$packages " != *' maven '* ]] || printf 'dnf module enable -y maven:3.8 && '
  echo "dnf install -y$packages"
}

install_needs() {
  local manager=dnf refresh=''
  if has apt-get; then
    manager=apt-get refresh='apt-get update && '
  elif ! has dnf; then
    die "this machine lacks $*, and has neither apt-get nor dnf; install them, then run this again"
  fi
  if ((EUID != 0)); then
    die "this machine lacks $*. Run this command, then try again:
  sudo sh -c '$refresh$(install_command "$manager" "$@")'"
  fi
  echo "Installing what this machine lacks: $*"
  # The lists come first, since they decide which JDK to ask for.
  [[ -z $refresh ]] || apt-get update || echo "${0##*/}: trying with the package lists as they are" >&2
  sh -c "$(install_command "$manager" "$@")" </dev/null || die "cannot install $*; mend the error above, then run this again"
}

require() {
  local need missing=()
  for need; do
    has "$need" || missing+=("$need")
  done
  if ((${#missing[@]})); then
    install_needs "${missing[@]}"
    for need in "${missing[@]}"; do
      has "$need" || die "this system's packages give no usable $need; install it by hand (a JDK must be 17 or later)"
    done
  fi
  JAVA_HOME=$(find_jdk 17 999)
  export JAVA_HOME
}
