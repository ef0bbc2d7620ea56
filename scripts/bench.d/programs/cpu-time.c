/* Prints the microseconds of CPU that a process has used. /proc counts only in ticks, or only threads that still run. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int count, char **arguments) {
  clockid_t clock;
  struct timespec used;
  if (count != 2 || clock_getcpuclockid(atoi(arguments[1]), &clock) || clock_gettime(clock, &used)) return 1;
  printf("%lld\n", used.tv_sec * 1000000LL + used.tv_nsec / 1000);
}
