# Reports over four weeks of history.

section_usage() {
  scene "Usage over $((crowd * 6)) records" usage_reports $((crowd * 6))
  scene "Usage over $((crowd * 60)) records" usage_reports $((crowd * 60))
}

usage_reports() {
  make_node
  write_history "$1"
  start_daemon
  repeat "$(fewer 70)" timed 'gpulease usage' gpulease usage
  expect user0
  repeat "$(fewer 70)" timed 'gpulease usage --by job --csv' gpulease usage --by job --csv
  expect ",$((($1 - 1) / 100))\\.head,"
}

# About $1 records of 50 users, a hundred to a job, with random figures.
write_history() {
  local day start
  mkdir -p state/usage
  for ((day = 0; day < 28; day++)); do
    start=$(((EPOCHSECONDS / 86400 - 28 + day) * 86400))
    awk -v start="$start" -v first=$(($1 * day / 28)) -v last=$(($1 * (day + 1) / 28)) 'BEGIN {
      srand(start)
      for (n = first; n < last; n++) {
        from = start + int((n - first) * 86000 / (last - first)); seconds = 1 + int(rand() * 60); job = int(n / 100)
        printf "{\"version\":1,\"from\":%.0f000,\"to\":%.0f000,\"gpu\":%d,\"uuid\":\"GPU-%d\",", from, from + seconds, n % 8, n % 8
        printf "\"user\":\"user%d\",\"job\":\"%d.head\",\"jobName\":\"md\",", job % 50, job
        printf "\"leasedMs\":%d000,\"measuredMs\":%d000,\"usedMs\":%d,", seconds, seconds, rand() * seconds * 1000
        printf "\"peakMiB\":%d,\"joules\":%d}\n", rand() * 16000, rand() * seconds * 300
      }
    }' >"state/usage/$(date -u -d "@$start" +%F).jsonl"
  done
}
