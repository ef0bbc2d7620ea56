# Becomes the user's command. Bash adds, rewrites or drops the variables that it has a use for, such as an exported
# SHELLOPTS, and will not let all be set again. If it has, env puts back what this process was started with.
#
#   _gpulease_exec COMMAND ARGUMENT...
_gpulease_exec() {
  local _gpulease_added=(PWD SHLVL) _gpulease_changed=()
  _gpulease_find_changes 2>/dev/null </proc/self/environ || _gpulease_added=()
  # Started with stderr closed, bash leaves this script open in its place.
  [[ ! /proc/self/fd/2 -ef $0 ]] || exec 2>&-
  set +p
  ((${#_gpulease_added[@]} + ${#_gpulease_changed[@]})) || exec -- "$@"
  # env would take a program with = in its name for one more variable.
  [[ $1 != *=* ]] || set -- /usr/bin/nice -n 0 -- "$@"
  exec /usr/bin/env "${_gpulease_added[@]/#/--unset=}" -- "${_gpulease_changed[@]}" "$@"
}

_gpulease_find_changes() {
  local LC_ALL=C TMOUT=0 entry name entries=()
  # Bash before 4.4 has only the slower way.
  mapfile -d '' entries || while IFS='' read -r -d '' entry; do entries+=("$entry"); done
  for entry in "${entries[@]##[!BIOPRS]*}"; do
    case $entry in
      '') ;;
      PWD=*) unset '_gpulease_added[0]' ;;&
      SHLVL=*) unset '_gpulease_added[1]' ;;
      SHELLOPTS=* | BASHOPTS=* | BASH=* | BASHPID=* | BASH_VERSION=* | IFS=* | PS[0-4]=* | PWD=* | OLDPWD=* | \
        OPTIND=* | OPTERR=* | PPID=* | RANDOM=*)
        name=${entry%%=*}
        [[ $name != SHELLOPTS && ${!name+$name=${!name}} == "$entry" ]] || _gpulease_changed+=("$entry")
        ;;
    esac
  done
}
