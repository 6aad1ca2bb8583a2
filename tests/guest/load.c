/* Work for the guest's kernel to trace.
 *
 *     load talk N    two threads pass a byte to and fro N times, with a marker at every hundredth
 *     load spike     "planted" keeps "victim" off its CPU for about 5 ms
 *     load stamps N  N markers, 130 ms apart, that hold the time at which they were written
 *     load delays    reads lines that end in such a time, and prints how old each is in ms
 *     load cost FILE COMMAND...
 *                    runs the command until it ends or this gets SIGTERM, and writes to the file
 *                    its CPU time in microseconds, its peak memory in KiB and how often it slept */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int there[2], back[2];

static long long now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

static void mark(const char *word, long long number)
{
    static int fd;
    if (!fd)
        fd = open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC);
    dprintf(fd, "%s %lld\n", word, number);
}

static void *answer(void *unused)
{
    char byte;
    prctl(PR_SET_NAME, "answer");
    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
        continue;
    return unused;
}

static void talk(long count)
{
    pthread_t thread;
    char byte = 0;
    if (pipe(there) || pipe(back) || pthread_create(&thread, NULL, answer, NULL))
        err(1, "cannot start");
    for (long i = 0; i < count; i++) {
        if (i % 100 == 0)
            mark("turn", i);
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            err(1, "cannot talk");
    }
    close(there[1]);
    pthread_join(thread, NULL);
}

static void become(const char *name, int priority)
{
    prctl(PR_SET_NAME, name);
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}))
        err(1, "cannot become %s", name);
}

static void spike(void)
{
    if (!fork()) {
        become("planted", 50);
        usleep(300000);
        for (long long end = now_ms() + 6; now_ms() < end;)
            continue;
        exit(0);
    }
    become("victim", 10);
    for (long long end = now_ms() + 5000; now_ms() < end;)
        usleep(1000);
    errx(1, "the recording should have ended by now");
}

static void cost(const char *path, char **command)
{
    sigset_t endings;
    struct rusage used;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    pid_t child = fork();
    if (!child) {
        sigprocmask(SIG_UNBLOCK, &endings, NULL);
        execvp(*command, command);
        err(1, "%s", *command);
    }
    sigwaitinfo(&endings, NULL);
    kill(child, SIGTERM);
    FILE *out = fopen(path, "we");
    if (!out || wait4(child, NULL, 0, &used) < 0)
        err(1, "%s", path);
    fprintf(out, "%lld %ld %ld\n",
            (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000LL + used.ru_utime.tv_usec +
                used.ru_stime.tv_usec,
            used.ru_maxrss, used.ru_nvcsw);
    fclose(out);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    char line[256];
    if (strcmp(mode, "talk") == 0) {
        talk(count);
    } else if (strcmp(mode, "spike") == 0) {
        spike();
    } else if (strcmp(mode, "stamps") == 0) {
        for (; count; count--, usleep(130000))
            mark("stamp", now_ms());
    } else if (strcmp(mode, "delays") == 0) {
        while (fgets(line, sizeof line, stdin))
            if (strrchr(line, ' '))
                printf("%lld\n", now_ms() - strtoll(strrchr(line, ' '), NULL, 10));
    } else if (strcmp(mode, "cost") == 0 && argc > 3) {
        cost(argv[2], argv + 3);
    } else {
        errx(2, "see the top of load.c");
    }
    return 0;
}
