# Finds the tree that this script is in, and the Java to run it with.

_gpulease_home=$0
[[ ! -L $_gpulease_home ]] || _gpulease_home=$(command -p readlink -f -- "$_gpulease_home")
[[ $_gpulease_home == /* ]] || _gpulease_home=$PWD/$_gpulease_home
_gpulease_home=${_gpulease_home%/*}/..

if [[ -x $_gpulease_home/runtime/bin/java ]]; then
  _gpulease_java=$_gpulease_home/runtime/bin/java
elif [[ -x ${JAVA_HOME-}/bin/java && -n ${JAVA_HOME-} ]]; then
  _gpulease_java=$JAVA_HOME/bin/java
elif hash java 2>/dev/null; then
  _gpulease_java=java
else
  echo "${0##*/}: Java was not found; install Java 17 or later, or set JAVA_HOME" >&2
  exit 1
fi
