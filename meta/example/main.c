#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  long long size = argc > 1 ? atoll(argv[1]) : 0;
  if (size <= 0 || size > 2000000000) {
    fputs("SIZE must be from 1 to 2000000000\n", stderr);
    return 2;
  }
  for (int iteration = 0; iteration < 5; iteration++) {
    volatile long long sum = 0; /* volatile, or the compiler removes the work */
    double start = milliseconds();
    for (long long i = 1; i <= size; i++) sum += i;
    double took = milliseconds() - start;
    if (sum != size * (size + 1) / 2) return 1;
    printf("took %.4f ms\n", took);
  }
  return 0;
}
