/* Memory triad and SGEMM on one core. A figure is printed only after its answer was checked. */
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FEWEST_ITERATIONS = 3 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void fail(const char *message) {
  fprintf(stderr, "cpu-baseline: %s\n", message);
  exit(1);
}

static float *floats(size_t count) {
  float *memory = calloc(count, sizeof(float));
  if (!memory) fail("Cannot allocate memory");
  return memory;
}

static double argument(const char *name, const char *text, double least, double most) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !(value >= least && value <= most)) {
    fprintf(stderr, "cpu-baseline: %s must be a number from %g to %g, not '%s'\n", name, least, most, text);
    exit(2);
  }
  return value;
}

static void triad(float *restrict a, const float *restrict b, const float *restrict c, float scale, size_t count) {
  for (size_t i = 0; i < count; i++) a[i] = b[i] + scale * c[i];
}

static void sgemm(float *restrict c, const float *restrict a, const float *restrict b, size_t n) {
  memset(c, 0, n * n * sizeof(float));
  for (size_t i = 0; i < n; i++)
    for (size_t k = 0; k < n; k++)
      for (size_t j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

/* The inputs are small integers, so every answer is exact. Iteration 0 is a warm-up. */
static void time_triad(size_t megabytes, double seconds) {
  size_t count = megabytes * 1000000 / (3 * sizeof(float));
  float *a = floats(count), *b = floats(count), *c = floats(count);
  for (size_t i = 0; i < count; i++) b[i] = (float)(i & 1023), c[i] = (float)(i & 7) + 1;
  double end = now() + seconds;
  for (unsigned iteration = 0; iteration <= FEWEST_ITERATIONS || now() < end; iteration++) {
    unsigned scale = iteration % 100 + 1;
    double start = now();
    triad(a, b, c, (float)scale, count);
    double took = now() - start;
    for (size_t i = 0; i < count; i++)
      if (a[i] != (float)((i & 1023) + scale * ((i & 7) + 1))) fail("the triad gave a wrong answer");
    if (iteration) printf("triad %.3f GB/s\n", 3.0 * (double)count * sizeof(float) / took / 1e9);
  }
  free(a), free(b), free(c);
}

/* Freivalds' check: C x must equal A (B x). */
static int product_is_right(const float *c, const float *a, const float *b, size_t n) {
  double bx[2048];
  for (size_t i = 0; i < n; i++) {
    bx[i] = 0;
    for (size_t j = 0; j < n; j++) bx[i] += b[i * n + j] * (double)(j + 1);
  }
  for (size_t i = 0; i < n; i++) {
    double difference = 0;
    for (size_t j = 0; j < n; j++) difference += c[i * n + j] * (double)(j + 1) - a[i * n + j] * bx[j];
    if (difference != 0) return 0;
  }
  return 1;
}

static void time_sgemm(size_t n, double seconds) {
  float *a = floats(n * n), *b = floats(n * n), *c = floats(n * n);
  for (size_t i = 0; i < n * n; i++) a[i] = (float)(i % 13) - 6, b[i] = (float)(i % 11) - 5;
  double end = now() + seconds;
  for (unsigned iteration = 0; iteration <= FEWEST_ITERATIONS || now() < end; iteration++) {
    a[0] = (float)(iteration % 7);
    double start = now();
    sgemm(c, a, b, n);
    double took = now() - start;
    if (!product_is_right(c, a, b, n)) fail("SGEMM gave a wrong answer");
    if (iteration) printf("sgemm %.3f GFLOPS\n", 2.0 * (double)n * (double)n * (double)n / took / 1e9);
  }
  free(a), free(b), free(c);
}

int main(int argc, char **argv) {
  if (argc != 4) fail("usage: cpu-baseline TRIAD_MB SGEMM_SIZE SECONDS_EACH");
  size_t megabytes = (size_t)argument("TRIAD_MB", argv[1], 1, 2000);
  size_t n = (size_t)argument("SGEMM_SIZE", argv[2], 64, 2048);
  double seconds = argument("SECONDS_EACH", argv[3], 0, 120);
  time_triad(megabytes, seconds);
  time_sgemm(n, seconds);
  return 0;
}
