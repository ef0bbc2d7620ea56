# Takes samples, in microseconds, and prints a row for each label.

labels=()
declare -A samples median percentile99

# record LABEL MICROSECONDS
record() {
  [[ $2 =~ ^[0-9]+$ ]] || die "$1: '$2' is not a time"
  [[ -n ${samples[$1]-} ]] || labels+=("$1")
  samples[$1]+="$2 "
}

# Runs a command that must succeed, and leaves what it prints in the file out.
must() {
  "$@" >out 2>err || die "$* failed with status $?: $(<err)"
}

# The last command's output must match the regular expression.
expect() {
  [[ $(<out) =~ $1 ]] || die "expected $1, not: $(head -c 500 out)"
}

# timed LABEL COMMAND...
timed() {
  local start=${EPOCHREALTIME/./}
  must "${@:2}"
  record "$1" $((${EPOCHREALTIME/./} - start))
}

# Records under the label $1 each time that the last command printed.
record_each() {
  local time
  while read -r time; do
    record "$1" "$time"
  done <out
}

# repeat COUNT COMMAND...
repeat() {
  local try
  for ((try = 0; try < $1; try++)); do
    "${@:2}"
  done
}

# Prints the rows that are new, and sets their median and percentile99.
report() {
  local label sorted count
  for label in "${labels[@]}"; do
    mapfile -t sorted < <(tr ' ' '\n' <<<"${samples[$label]% }" | sort -n)
    count=${#sorted[@]}
    median[$label]=$(((sorted[(count - 1) / 2] + sorted[count / 2]) / 2))
    percentile99[$label]=${sorted[(count * 99 + 99) / 100 - 1]}
    printf '  %-64s %5d %9.2f %9.2f\n' "$label" "$count" "${median[$label]}e-3" "${percentile99[$label]}e-3"
    unset 'samples[$label]'
  done
  labels=()
}

# A line of the table that is not a time.
remark() {
  printf '  %s\n' "$*"
}
