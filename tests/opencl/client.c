// An OpenCL program for the profiler's tests and benchmark: client SCENARIO [COUNT].
// With -DLIBRARY='"NAME"' it opens that library itself instead of linking to one.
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
#define OK(call) check((call), __LINE__)
#define IS(name) (strcmp(scenario, name) == 0)

enum { ITEMS = 64, THREADS = 8 };

static const char *source =
    "kernel void add(global int *a) { a[get_global_id(0)] += STEP; }\n"
    "kernel void group_size(global int *a) { a[get_global_id(0)] = get_local_size(0); }\n";
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_command_queue queue;
static cl_mem buffer;
static cl_kernel add;
static cl_int status;
static int values[ITEMS];
static long count;
static const size_t global = ITEMS, local = 8;

static void check(cl_int code, int line) {
  if (code != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d at line %d\n", code, line);
    exit(3);
  }
}

static cl_command_queue new_queue(cl_queue_properties flags) {
  cl_int code;
  cl_command_queue made = CL(clCreateCommandQueue)(context, device, flags, &code);
  OK(code);
  return made;
}

static cl_kernel new_kernel(const char *name) {
  cl_int code;
  cl_kernel made = CL(clCreateKernel)(program, name, &code);
  OK(code);
  OK(CL(clSetKernelArg)(made, 0, sizeof buffer, &buffer));
  return made;
}

static void set_up(cl_queue_properties flags) {
  OK(CL(clGetPlatformIDs)(1, &platform, NULL));
  OK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  queue = new_queue(flags);
  program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  OK(CL(clBuildProgram)(program, 1, &device, "-DSTEP=2", NULL, NULL));
  buffer = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  OK(CL(clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  add = new_kernel("add");
}

static void dispatch(cl_command_queue on, cl_kernel kernel, long times, cl_event *event) {
  while (times-- > 0) OK(CL(clEnqueueNDRangeKernel)(on, kernel, 1, NULL, &global, &local, 0, NULL, event));
}

static void show_value(void) {
  OK(CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  printf("value %d\n", values[0]);
  fflush(stdout);
}

static void *worker(void *unused) {
  cl_command_queue own = new_queue(0);
  cl_kernel kernel = new_kernel("add");
  for (long done = 0; done < count; done++) {
    cl_event event;
    dispatch(done % 2 ? own : queue, kernel, 1, &event);
    if (done % 100 == 0) OK(CL(clWaitForEvents)(1, &event));
    OK(CL(clReleaseEvent)(event));
  }
  OK(CL(clFinish)(own));
  OK(CL(clFinish)(queue));
  return unused;
}

static void note_the_end(cl_event event, cl_int code, void *flag) { *(volatile int *)flag = 1; }

static cl_event gated_dispatch(cl_command_queue on) {
  cl_event gate = CL(clCreateUserEvent)(context, NULL);
  OK(CL(clEnqueueNDRangeKernel)(on, add, 1, NULL, &global, &local, 1, &gate, NULL));
  return gate;
}

// All that a program can ask about profiling.
static void show_queue(cl_command_queue shown) {
  cl_ulong flags = 99, list[8] = {0}, end = 0;
  size_t length = 99;
  cl_event event;
  printf("flags: %d", CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  printf(", list: %d", CL(clGetCommandQueueInfo)(shown, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &length));
  dispatch(shown, add, 1, &event);
  OK(CL(clFinish)(shown));
  printf(", time: %d", CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
  printf(", %d %zu %d %d %d\n", (int)flags, length, (int)list[0], (int)list[1], end > 0);
}

static void use_memory(void) {
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D, 16}, flat = {CL_MEM_OBJECT_IMAGE2D, 16, 1};
  size_t origin[3] = {0}, region[3] = {16, 1, 1};
  cl_mem hidden = CL(clCreateBuffer)(context, CL_MEM_HOST_NO_ACCESS, sizeof values, NULL, NULL);
  cl_mem write_only = CL(clCreateBuffer)(context, CL_MEM_HOST_WRITE_ONLY, sizeof values, NULL, NULL);
  cl_mem first = CL(clCreateImage)(context, 0, &format, &line, NULL, NULL);
  cl_mem second = CL(clCreateImage)(context, 0, &format, &flat, NULL, NULL);
  int *mapped = CL(clEnqueueMapBuffer)(queue, write_only, CL_TRUE, CL_MAP_WRITE, 0, sizeof values, 0, NULL, NULL, &status);
  OK(status);
  mapped[0] = 40;
  OK(CL(clEnqueueUnmapMemObject)(queue, write_only, mapped, 0, NULL, NULL));
  OK(CL(clEnqueueCopyBuffer)(queue, write_only, hidden, 0, 0, sizeof values, 0, NULL, NULL));
  printf("read: %d\n", CL(clEnqueueReadBuffer)(queue, hidden, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  OK(CL(clEnqueueCopyBufferToImage)(queue, hidden, first, 0, origin, region, 0, NULL, NULL));
  OK(CL(clEnqueueCopyImage)(queue, first, second, origin, origin, region, 0, NULL, NULL));
  OK(CL(clEnqueueCopyImageToBuffer)(queue, second, buffer, origin, region, 0, 0, NULL, NULL));
}

static void pass_nulls(void) {
  const char *none = NULL;
  CL(clCreateProgramWithSource)(context, 1, &none, NULL, &status);
  printf("source: %d\n", status);
  CL(clCreateSubBuffer)(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, NULL, &status);
  printf("region: %d\n", status);
  printf("extension: %p\n", CL(clGetExtensionFunctionAddressForPlatform)(platform, NULL));
  CL(clCreateKernel)(program, NULL, &status);
  printf("name: %d\n", status);
  printf("options: %d\n", CL(clBuildProgram)(NULL, 0, NULL, NULL, NULL, NULL));
  printf("sizes: %d\n", CL(clEnqueueNDRangeKernel)(queue, NULL, 1, NULL, NULL, NULL, 0, NULL, NULL));
}

static void use_command_buffer(void) {
#define EXTENSION(name) ((__typeof__(&name))CL(clGetExtensionFunctionAddressForPlatform)(platform, #name))
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue, NULL, NULL);
  OK(EXTENSION(clCommandNDRangeKernelKHR)(commands, NULL, NULL, add, 1, NULL, &global, &local, 0, NULL, NULL, NULL));
  OK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  OK(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
}

// Rounds of 1,000 dispatches and a wait. With `timed`, it does by itself what any profiler must.
static void measure(int timed) {
  static cl_event events[1000];
  struct timespec start, end;
  struct rusage usage;
  cl_ulong stamp;
  for (long round = -3; round < count / 1000; round++) {
    if (round == 0) clock_gettime(CLOCK_MONOTONIC, &start);
    for (int index = 0; index < 1000; index++) dispatch(queue, add, 1, timed ? &events[index] : NULL);
    OK(CL(clFinish)(queue));
    for (int index = 0; timed && index < 1000; index++) {
      for (int key = CL_PROFILING_COMMAND_QUEUED; key <= CL_PROFILING_COMMAND_END; key++)
        OK(CL(clGetEventProfilingInfo)(events[index], key, sizeof stamp, &stamp, NULL));
      OK(CL(clReleaseEvent)(events[index]));
    }
  }
  clock_gettime(CLOCK_MONOTONIC, &end);
  getrusage(RUSAGE_SELF, &usage);
  printf("%.4f us per dispatch, ", ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / count);
  printf("%ld kB\n", usage.ru_maxrss);
}

int main(int argc, char **argv) {
  const char *scenario = argc > 1 ? argv[1] : "plain";
  count = argc > 2 ? atol(argv[2]) : 10;
  set_up(IS("own-times") || IS("measure-with-events") ? CL_QUEUE_PROFILING_ENABLE : 0);
  if (IS("fork") && fork() > 0) wait(NULL);
  if (IS("nothing")) return 0;
  if (IS("never-waits")) return gated_dispatch(queue) == NULL;
  if (IS("measure") || IS("measure-with-events")) return measure(IS("measure-with-events")), 0;
  if (IS("threads")) {
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, worker, NULL);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    return 0;
  }
  if (IS("own-times")) {
    cl_ulong start, end;
    cl_event event;
    dispatch(queue, add, 1, &event);
    OK(CL(clWaitForEvents)(1, &event));
    OK(CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return printf("%llu %llu\n", (unsigned long long)start, (unsigned long long)end) < 0;
  }
  if (IS("callback")) {
    static volatile int has_ended;
    cl_event event;
    dispatch(queue, add, count, NULL);
    dispatch(queue, add, 1, &event);
    OK(CL(clSetEventCallback)(event, CL_COMPLETE, note_the_end, (void *)&has_ended));
    OK(CL(clFlush)(queue));
    while (!has_ended) usleep(1000);
    return 0;
  }
  if (IS("bad-size")) {
    size_t odd = 7;
    cl_event event = (cl_event)0x1234;
    printf("%d", CL(clEnqueueNDRangeKernel)(queue, add, 1, NULL, &global, &odd, 0, NULL, &event));
    printf(" %p\n", (void *)event);
  }
  if (IS("queues")) {
    cl_queue_properties none[] = {0}, unordered[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    show_queue(queue);
    show_queue(new_queue(CL_QUEUE_PROFILING_ENABLE));
    show_queue(CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL));
    show_queue(CL(clCreateCommandQueueWithProperties)(context, device, none, NULL));
    show_queue(CL(clCreateCommandQueueWithProperties)(context, device, unordered, NULL));
  }
  if (IS("gated")) {
    cl_event gate = gated_dispatch(queue);
    dispatch(queue, add, count, NULL);
    OK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
  }
  if (IS("overtaken")) {
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event event;
    gated_dispatch(unordered);
    dispatch(unordered, add, 1, &event);
    OK(CL(clWaitForEvents)(1, &event));
  }
  if (IS("memory")) use_memory();
  if (IS("nulls")) pass_nulls();
  if (IS("command-buffer")) use_command_buffer();
  if (IS("lacking")) CL(clCreatePipe)(context, 0, 4, 4, NULL, &status), printf("pipe: %d\n", status);
  dispatch(queue, add, count, NULL);
  if (IS("reused")) {
    OK(CL(clFinish)(queue));
    OK(CL(clReleaseKernel)(add));
    usleep(200000);
  }
  if (IS("two") || IS("reused")) dispatch(queue, new_kernel("group_size"), 3, NULL);
  show_value();
  if (IS("_exit") || IS("killed")) gated_dispatch(queue);
  if (IS("killed")) raise(SIGKILL);
  if (IS("_exit")) _exit(0);
  return 0;
}
