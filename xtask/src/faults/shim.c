// Preloaded into one Guardian, to stall its disk and move its clock. Files in its home say when.

#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// The number in a file of the home, or zero.
static long setting(const char *name) {
    char path[PATH_MAX];
    long value = 0;
    snprintf(path, sizeof path, "%s/%s", getenv("ACS_HOME"), name);
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        if (fscanf(file, "%ld", &value) != 1) value = 0;
        fclose(file);
    }
    return value;
}

static int sync_when_free(long call, int descriptor) {
    while (setting("is-stalled")) usleep(10000);
    return syscall(call, descriptor);
}

int fsync(int descriptor) { return sync_when_free(SYS_fsync, descriptor); }

int fdatasync(int descriptor) { return sync_when_free(SYS_fdatasync, descriptor); }

// As when a machine's date is set, the monotonic clock goes on as it was.
int clock_gettime(clockid_t clock, struct timespec *time) {
    long shift = clock == CLOCK_REALTIME ? setting("seconds-ahead") : 0;
    int status = syscall(SYS_clock_gettime, clock, time);
    if (status == 0) time->tv_sec += shift;
    return status;
}
