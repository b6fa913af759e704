/* Preloaded, this sets a process's wall clock off by CLOCK_SKEW seconds, and leaves its monotonic clocks alone. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    const char *skew = getenv("CLOCK_SKEW");
    if (result == 0 && clock == CLOCK_REALTIME && skew != NULL) {
        time->tv_sec += atol(skew);
    }
    return result;
}
