// Preloaded, it puts a process's time of day AHEAD_S seconds ahead, and leaves its steady clock.
// libfaketime 0.9.10 would do, but makes the sleeps or the timed locks of Python 3.11 fail.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/time.h>
#include <time.h>

#define NEXT(name) static typeof(name) *next; if (!next) next = dlsym(RTLD_NEXT, #name)

int clock_gettime(clockid_t clock, struct timespec *now) {
  NEXT(clock_gettime);
  int failed = next(clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += AHEAD_S;
  return failed;
}

int gettimeofday(struct timeval *now, void *zone) {
  NEXT(gettimeofday);
  int failed = next(now, zone);
  now->tv_sec += AHEAD_S;
  return failed;
}

// The kernel waits by the true time. A deadline this large is not one of the steady clock.
#define TRUE(at) &(struct timespec){at->tv_sec - (at->tv_sec > 1000000000) * AHEAD_S, at->tv_nsec}

int pthread_cond_timedwait(pthread_cond_t *c, pthread_mutex_t *m, const struct timespec *at) {
  NEXT(pthread_cond_timedwait);
  return next(c, m, TRUE(at));
}

int pthread_mutex_timedlock(pthread_mutex_t *m, const struct timespec *at) {
  NEXT(pthread_mutex_timedlock);
  return next(m, TRUE(at));
}

int sem_timedwait(sem_t *s, const struct timespec *at) {
  NEXT(sem_timedwait);
  return next(s, TRUE(at));
}
