# The closing summary: each target and whether it is met, what was skipped, and what did not work.

# target WHAT VALUE UNIT at-most|at-least LIMIT. The value is an expression for awk.
target() {
  awk -v what="$1" -v unit="$3" -v bound="${4/-/ }" -v limit="$5" "BEGIN { value = $2"'
    met = bound == "at most" ? value <= limit : value >= limit
    printf "  %-6s %-76s %7.2f %-5s (%s %s)\n", met ? "met" : "MISSED", what, value, unit, bound, limit
  }' >>"$work/targets"
}

# within FACTOR WHAT MICROSECONDS BASE
within() {
  target "$2" "$3 / $4" times at-most "$1"
}

# skip WHAT WHY
skip() {
  echo "  $1: $2" >>"$work/skipped"
}

summarise() {
  [[ ! -e $work/targets ]] || printf '\nTargets\n%s\n' "$(<"$work/targets")"
  [[ ! -e $work/skipped ]] || printf '\nSkipped\n%s\n' "$(<"$work/skipped")"
  printf '\nTimes are in milliseconds. This took %d s.\n' "$SECONDS"
  [[ ! -e $work/broken ]] || die "these did not work, for the reasons above:"$'\n'"$(<"$work/broken")"
}
