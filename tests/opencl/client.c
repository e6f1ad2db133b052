// An OpenCL program for the profiler's tests and benchmark: client [SCENARIO [COUNT]].
// The scenarios are listed at the end. With -DLIBRARY='"NAME"' the program opens that library
// itself instead of linking to one.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef LIBRARY
#define CL(name) ((__typeof__(&name))dlsym(dlopen(LIBRARY, RTLD_LAZY), #name))
#else
#define CL(name) name
#endif
#define EXTENSION(name) \
  ((__typeof__(&name))CL(clGetExtensionFunctionAddressForPlatform)(platform, #name))
#define OK(call) check((call), __LINE__)

enum { ITEMS = 64, THREADS = 8, DISPATCHES_PER_ROUND = 1000, WARM_UP_ROUNDS = 3 };

static const char *source =
    "kernel void add(global int *a) { a[get_global_id(0)] += STEP; }\n"
    "kernel void group_size(global int *a) { a[get_global_id(0)] = get_local_size(0); }\n";
static const size_t global_size = ITEMS;
static const size_t local_size = 8;

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_command_queue queue;
static cl_mem buffer;
static cl_kernel add;
static int values[ITEMS];
// The COUNT of the command line: how many dispatches a scenario makes.
static long count;

// What the scenarios share

static void check(cl_int status, int line) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d at line %d\n", status, line);
    exit(3);
  }
}

static cl_command_queue new_queue(cl_command_queue_properties properties) {
  cl_int status;
  cl_command_queue created = CL(clCreateCommandQueue)(context, device, properties, &status);
  OK(status);
  return created;
}

static cl_kernel new_kernel(const char *name) {
  cl_int status;
  cl_kernel kernel = CL(clCreateKernel)(program, name, &status);
  OK(status);
  OK(CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
  return kernel;
}

static void set_up(cl_command_queue_properties properties) {
  OK(CL(clGetPlatformIDs)(1, &platform, NULL));
  OK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  queue = new_queue(properties);
  program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  OK(CL(clBuildProgram)(program, 1, &device, "-DSTEP=2", NULL, NULL));
  buffer = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  OK(CL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  add = new_kernel("add");
}

static void dispatch(cl_command_queue to, cl_kernel kernel, cl_event *event) {
  OK(CL(clEnqueueNDRangeKernel)(to, kernel, 1, NULL, &global_size, &local_size, 0, NULL, event));
}

static void dispatch_many(cl_kernel kernel, long times) {
  for (long done = 0; done < times; done++) dispatch(queue, kernel, NULL);
}

// The dispatch cannot run until the user event that this returns is complete.
static cl_event gated_dispatch(cl_command_queue to) {
  cl_event gate = CL(clCreateUserEvent)(context, NULL);
  OK(CL(clEnqueueNDRangeKernel)(to, add, 1, NULL, &global_size, &local_size, 1, &gate, NULL));
  return gate;
}

static void print_first_value(void) {
  OK(CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  printf("value %d\n", values[0]);
  fflush(stdout);
}

static cl_ulong timestamp(cl_event event, cl_profiling_info name) {
  cl_ulong time;
  OK(CL(clGetEventProfilingInfo)(event, name, sizeof time, &time, NULL));
  return time;
}

// Ways to dispatch

static void plain(void) {
  dispatch_many(add, count);
  print_first_value();
}

static void nothing(void) {}

static void two_kernels(void) {
  dispatch_many(add, count);
  dispatch_many(new_kernel("group_size"), 3);
  print_first_value();
}

// The second kernel may get the handle of the first.
static void reused_handle(void) {
  dispatch_many(add, count);
  OK(CL(clFinish)(queue));
  OK(CL(clReleaseKernel)(add));
  // The driver may free it on a thread of its own.
  usleep(200000);
  dispatch_many(new_kernel("group_size"), 3);
  print_first_value();
}

// The child dispatches, and then the parent.
static void forked(void) {
  if (fork() > 0) wait(NULL);
  plain();
}

// Dispatches to a queue of its own and to the shared one in turn.
static void *worker(void *unused) {
  cl_command_queue own_queue = new_queue(0);
  cl_kernel kernel = new_kernel("add");
  for (long done = 0; done < count; done++) {
    cl_event event;
    dispatch(done % 2 ? own_queue : queue, kernel, &event);
    if (done % 100 == 0) OK(CL(clWaitForEvents)(1, &event));
    OK(CL(clReleaseEvent)(event));
  }
  OK(CL(clFinish)(own_queue));
  OK(CL(clFinish)(queue));
  return NULL;
}

static void threads(void) {
  pthread_t workers[THREADS];
  for (int index = 0; index < THREADS; index++) pthread_create(&workers[index], NULL, worker, NULL);
  for (int index = 0; index < THREADS; index++) pthread_join(workers[index], NULL);
}

static void command_buffer(void) {
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
  OK(EXTENSION(clCommandNDRangeKernelKHR)(commands, NULL, NULL, add, 1, NULL, &global_size,
                                          &local_size, 0, NULL, NULL, NULL));
  OK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  OK(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
  plain();
}

// Ways to wait, or not to

static void never_waits(void) {
  if (!gated_dispatch(queue)) exit(1);
}

static void set_flag(cl_event event, cl_int status, void *flag) { *(volatile int *)flag = 1; }

static void waits_for_callback(void) {
  static volatile int has_ended;
  cl_event event;
  dispatch_many(add, count);
  dispatch(queue, add, &event);
  OK(CL(clSetEventCallback)(event, CL_COMPLETE, set_flag, (void *)&has_ended));
  OK(CL(clFlush)(queue));
  while (!has_ended) usleep(1000);
}

// Dispatches pile up behind one that cannot run yet.
static void gated(void) {
  cl_event gate = gated_dispatch(queue);
  dispatch_many(add, count);
  OK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
  plain();
}

// A dispatch ends while an earlier one in its queue never does.
static void overtaken(void) {
  cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event event;
  gated_dispatch(unordered);
  dispatch(unordered, add, &event);
  OK(CL(clWaitForEvents)(1, &event));
  plain();
}

static void exits_abruptly(void) {
  plain();
  gated_dispatch(queue);
  _exit(0);
}

static void killed(void) {
  plain();
  gated_dispatch(queue);
  raise(SIGKILL);
}

// What a program can see of profiling

static void own_times(void) {
  cl_event event;
  dispatch(queue, add, &event);
  OK(CL(clWaitForEvents)(1, &event));
  unsigned long long start = timestamp(event, CL_PROFILING_COMMAND_START);
  unsigned long long end = timestamp(event, CL_PROFILING_COMMAND_END);
  printf("%llu %llu\n", start, end);
}

// Prints the status of each query about profiling, and then the answers. 99 is "not written".
static void print_queue(cl_command_queue shown) {
  cl_command_queue_properties flags = 99;
  cl_int status = CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
  printf("flags: %d", status);

  cl_queue_properties list[8] = {0};
  size_t size = 99;
  status = CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  printf(", list: %d", status);

  cl_event event;
  cl_ulong end = 0;
  dispatch(shown, add, &event);
  OK(CL(clFinish)(shown));
  status = CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  printf(", time: %d", status);

  printf(", %d %zu %d %d %d\n", (int)flags, size, (int)list[0], (int)list[1], end > 0);
}

static void queues(void) {
  cl_queue_properties empty[] = {0};
  cl_queue_properties unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  print_queue(queue);
  print_queue(new_queue(CL_QUEUE_PROFILING_ENABLE));
  print_queue(CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL));
  print_queue(CL(clCreateCommandQueueWithProperties)(context, device, empty, NULL));
  print_queue(CL(clCreateCommandQueueWithProperties)(context, device, unordered, NULL));
  plain();
}

// Transfers

static void write_through_map(cl_mem memory, int value) {
  cl_int status;
  int *mapped = CL(clEnqueueMapBuffer)(queue, memory, CL_TRUE, CL_MAP_WRITE, 0, sizeof values, 0,
                                       NULL, NULL, &status);
  OK(status);
  mapped[0] = value;
  OK(CL(clEnqueueUnmapMemObject)(queue, memory, mapped, 0, NULL, NULL));
}

// A value reaches the kernel's buffer through two images, and buffers that the host may not read.
static void memory(void) {
  const size_t size = sizeof values;
  const size_t origin[3] = {0};
  const size_t region[3] = {16, 1, 1};
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  const cl_image_desc line_shape = {CL_MEM_OBJECT_IMAGE1D, 16};
  const cl_image_desc flat_shape = {CL_MEM_OBJECT_IMAGE2D, 16, 1};
  cl_mem hidden = CL(clCreateBuffer)(context, CL_MEM_HOST_NO_ACCESS, size, NULL, NULL);
  cl_mem write_only = CL(clCreateBuffer)(context, CL_MEM_HOST_WRITE_ONLY, size, NULL, NULL);
  cl_mem line = CL(clCreateImage)(context, 0, &format, &line_shape, NULL, NULL);
  cl_mem flat = CL(clCreateImage)(context, 0, &format, &flat_shape, NULL, NULL);

  write_through_map(write_only, 40);
  OK(CL(clEnqueueCopyBuffer)(queue, write_only, hidden, 0, 0, size, 0, NULL, NULL));
  cl_int refusal = CL(clEnqueueReadBuffer)(queue, hidden, CL_TRUE, 0, size, values, 0, NULL, NULL);
  printf("read: %d\n", refusal);
  OK(CL(clEnqueueCopyBufferToImage)(queue, hidden, line, 0, origin, region, 0, NULL, NULL));
  OK(CL(clEnqueueCopyImage)(queue, line, flat, origin, origin, region, 0, NULL, NULL));
  OK(CL(clEnqueueCopyImageToBuffer)(queue, flat, buffer, origin, region, 0, 0, NULL, NULL));
  plain();
}

// Calls that fail

// A dispatch that is refused must leave the program's event as it was.
static void bad_size(void) {
  const size_t odd_size = 7;
  cl_event event = (cl_event)0x1234;
  cl_int status =
      CL(clEnqueueNDRangeKernel)(queue, add, 1, NULL, &global_size, &odd_size, 0, NULL, &event);
  printf("%d %p\n", status, (void *)event);
  plain();
}

static void nulls(void) {
  cl_int status;
  const char *no_source = NULL;
  CL(clCreateProgramWithSource)(context, 1, &no_source, NULL, &status);
  printf("source: %d\n", status);
  CL(clCreateSubBuffer)(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &status);
  printf("region: %d\n", status);
  printf("extension: %p\n", CL(clGetExtensionFunctionAddressForPlatform)(platform, NULL));
  CL(clCreateKernel)(program, NULL, &status);
  printf("name: %d\n", status);
  printf("options: %d\n", CL(clBuildProgram)(NULL, 0, NULL, NULL, NULL, NULL));
  printf("sizes: %d\n", CL(clEnqueueNDRangeKernel)(queue, NULL, 1, NULL, NULL, NULL, 0, NULL, NULL));
  plain();
}

// The mock has no such function.
static void lacking(void) {
  cl_int status;
  CL(clCreatePipe)(context, 0, 4, 4, NULL, &status);
  printf("pipe: %d\n", status);
  plain();
}

// The benchmark

static void bare_round(void) {
  dispatch_many(add, DISPATCHES_PER_ROUND);
  OK(CL(clFinish)(queue));
}

// Does by itself what any profiler must.
static void round_with_events(void) {
  static cl_event events[DISPATCHES_PER_ROUND];
  for (int index = 0; index < DISPATCHES_PER_ROUND; index++) dispatch(queue, add, &events[index]);
  OK(CL(clFinish)(queue));
  for (int index = 0; index < DISPATCHES_PER_ROUND; index++) {
    timestamp(events[index], CL_PROFILING_COMMAND_QUEUED);
    timestamp(events[index], CL_PROFILING_COMMAND_SUBMIT);
    timestamp(events[index], CL_PROFILING_COMMAND_START);
    timestamp(events[index], CL_PROFILING_COMMAND_END);
    OK(CL(clReleaseEvent)(events[index]));
  }
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

// Prints the time of one dispatch, and the program's peak memory.
static void measure_rounds(void (*run_round)(void)) {
  for (int round = 0; round < WARM_UP_ROUNDS; round++) run_round();
  double start = microseconds();
  for (long round = 0; round < count / DISPATCHES_PER_ROUND; round++) run_round();
  double elapsed = microseconds() - start;

  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%.4f us per dispatch, %ld kB\n", elapsed / count, usage.ru_maxrss);
}

static void measure(void) { measure_rounds(bare_round); }

static void measure_with_events(void) { measure_rounds(round_with_events); }

static const struct scenario {
  const char *name;
  void (*run)(void);
  cl_command_queue_properties queue_properties;
} scenarios[] = {
    {"plain", plain},
    {"nothing", nothing},
    {"two", two_kernels},
    {"reused", reused_handle},
    {"fork", forked},
    {"threads", threads},
    {"command-buffer", command_buffer},
    {"never-waits", never_waits},
    {"callback", waits_for_callback},
    {"gated", gated},
    {"overtaken", overtaken},
    {"_exit", exits_abruptly},
    {"killed", killed},
    {"own-times", own_times, CL_QUEUE_PROFILING_ENABLE},
    {"queues", queues},
    {"memory", memory},
    {"bad-size", bad_size},
    {"nulls", nulls},
    {"lacking", lacking},
    {"measure", measure},
    {"measure-with-events", measure_with_events, CL_QUEUE_PROFILING_ENABLE},
};

// Any other name means the first.
static const struct scenario *find_scenario(const char *name) {
  for (size_t index = 0; index < sizeof scenarios / sizeof scenarios[0]; index++) {
    if (strcmp(scenarios[index].name, name) == 0) return &scenarios[index];
  }
  return &scenarios[0];
}

int main(int argc, char **argv) {
  const struct scenario *scenario = find_scenario(argc > 1 ? argv[1] : "plain");
  count = argc > 2 ? atol(argv[2]) : 10;
  set_up(scenario->queue_properties);
  scenario->run();
  return 0;
}
