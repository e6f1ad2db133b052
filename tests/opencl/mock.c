// A driver that runs nothing, for faults that a real one cannot be made to show. Each command takes 1000 ns.
// MOCK=stamps spoils three of every four kernels' timestamps; MOCK=no-profiling refuses profiling queues.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t W;
enum { KERNEL = 1, INVALID_VALUE = -30, INVALID_QUEUE_PROPERTIES = -35 };

static W commands;

static int is(const char *mode) { return getenv("MOCK") && strcmp(getenv("MOCK"), mode) == 0; }

static W made(int *status, int code) {
  if (status) *status = code;
  return code ? 0 : 0x1000;
}

static int answer(const void *value, size_t size, void *place, size_t *length) {
  if (place) memcpy(place, value, size);
  if (length) *length = size;
  return 0;
}

static int command(W *event, W kind) {
  if (event) *event = __atomic_add_fetch(&commands, 2, __ATOMIC_RELAXED) + kind;
  return 0;
}

int clGetPlatformIDs(unsigned room, W *platforms, unsigned *count) { return *platforms = 1, 0; }
int clGetDeviceIDs(W platform, uint64_t type, unsigned room, W *devices, unsigned *count) { return *devices = 1, 0; }
W clCreateContext(W properties, unsigned count, W devices, W notify, W data, int *status) { return made(status, 0); }
W clCreateCommandQueue(W context, W device, uint64_t flags, int *status) {
  return made(status, is("no-profiling") && flags & 2 ? INVALID_QUEUE_PROPERTIES : 0);
}
W clCreateProgramWithSource(W context, unsigned count, char **strings, W lengths, int *status) {
  return made(status, strings[0] ? 0 : INVALID_VALUE);
}
int clBuildProgram(W program, unsigned count, W devices, W options) { return options ? 0 : -101; }
W clCreateBuffer(W context, uint64_t flags, size_t size, W host, int *status) { return made(status, 0); }
W clCreateSubBuffer(W buffer, uint64_t flags, unsigned type, W region, int *status) { return made(status, region ? 0 : -102); }
W clCreateKernel(W program, W name, int *status) { return made(status, name ? 0 : -103); }
W clGetExtensionFunctionAddressForPlatform(W platform, W name) { return name ? 1 : 0; }
int clSetKernelArg(void) { return 0; }
int clFinish(void) { return 0; }
int clWaitForEvents(void) { return 0; }
int clRetainEvent(void) { return 0; }
int clReleaseEvent(void) { return 0; }

int clGetKernelInfo(W kernel, unsigned key, size_t room, void *place, size_t *length) {
  W program = 0x1000;
  return key == 0x1190 ? answer("add", 4, place, length) : answer(&program, sizeof program, place, length);
}

int clEnqueueNDRangeKernel(W queue, W kernel, unsigned dimensions, W offset, W global, W local, unsigned waits, W list, W *event) {
  return global ? command(event, KERNEL) : -104;
}
int clEnqueueReadBuffer(W queue, W buffer, unsigned blocking, W offset, W size, W host, unsigned waits, W list, W *event) {
  return command(event, 0);
}
int clEnqueueWriteBuffer(W queue, W buffer, unsigned blocking, W offset, W size, W host, unsigned waits, W list, W *event) {
  return command(event, 0);
}

int clGetEventInfo(W event, unsigned key, size_t room, void *place, size_t *length) {
  return memset(place, 0, room), 0;
}

int clGetEventProfilingInfo(W event, unsigned key, size_t room, uint64_t *place, size_t *length) {
  int is_end = key == 0x1283, fault = is("stamps") && event & KERNEL ? event / 2 % 4 : 0;
  uint64_t start = event / 2 * 1500;
  if (is("no-profiling")) return -7;
  if (fault == 0) *place = start + 1000 * is_end;
  if (fault == 1) *place = start - 1000 * is_end;
  if (fault == 2) *place = is_end ? UINT64_MAX : start;
  return 0;
}
