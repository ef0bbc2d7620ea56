/* Prints the microseconds of CPU that processes have used. /proc counts only in ticks, or only threads that still run. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int count, char **pids) {
  long long total = 0;
  while (--count) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(atoi(pids[count]), &clock) || clock_gettime(clock, &used)) return 1;
    total += used.tv_sec * 1000000LL + used.tv_nsec / 1000;
  }
  printf("%lld\n", total);
}
