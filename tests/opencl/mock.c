// A driver that runs nothing, for faults that a real one cannot be made to show.
// Each command takes 1000 ns.
//
// MOCK=stamps        spoils the timestamps of three kernels in every four
// MOCK=no-profiling  refuses queues that profile
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { COMMAND_NS = 1000, NS_BETWEEN_STARTS = 1500 };

// No real driver has these statuses, so they show that a null argument got this far.
enum { NULL_OPTIONS = -101, NULL_REGION = -102, NULL_NAME = -103, NULL_SIZE = -104 };

// An event is twice its command's number, plus the command's kind.
enum command_kind { TRANSFER = 0, KERNEL = 1 };

// What MOCK=stamps does to a kernel's timestamps. The kernels get these in turn.
enum fault { NO_FAULT, ENDS_BEFORE_START, NEVER_ENDS, NOT_WRITTEN, FAULT_COUNT };

// The handle of the platform and the device, and that of every object that is created.
#define THE_DEVICE ((void *)1)
#define THE_OBJECT ((void *)0x1000)

static bool is_mode(const char *mode) {
  const char *chosen = getenv("MOCK");
  return chosen && strcmp(chosen, mode) == 0;
}

// Ends a clCreate* function.
static void *created(cl_int status, cl_int *errcode_ret) {
  if (errcode_ret) *errcode_ret = status;
  return status == CL_SUCCESS ? THE_OBJECT : NULL;
}

// Ends a clGet*Info function.
static cl_int answer(const void *value, size_t size, void *param_value, size_t *size_ret) {
  if (param_value) memcpy(param_value, value, size);
  if (size_ret) *size_ret = size;
  return CL_SUCCESS;
}

// Ends a clEnqueue* function. Only the commands that have an event are numbered.
static cl_int enqueued(enum command_kind kind, cl_event *event) {
  static uintptr_t commands;
  if (event) {
    uintptr_t number = __atomic_add_fetch(&commands, 1, __ATOMIC_RELAXED);
    *event = (cl_event)(2 * number + kind);
  }
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
  *platforms = THE_DEVICE;
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
  *devices = THE_DEVICE;
  return CL_SUCCESS;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name) {
  return func_name ? (void *)1 : NULL;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret) {
  return created(CL_SUCCESS, errcode_ret);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret) {
  bool is_refused = is_mode("no-profiling") && (properties & CL_QUEUE_PROFILING_ENABLE);
  return created(is_refused ? CL_INVALID_QUEUE_PROPERTIES : CL_SUCCESS, errcode_ret);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
  return created(strings[0] ? CL_SUCCESS : CL_INVALID_VALUE, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *),
                      void *user_data) {
  return options ? CL_SUCCESS : NULL_OPTIONS;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
  return created(CL_SUCCESS, errcode_ret);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *errcode_ret) {
  return created(region ? CL_SUCCESS : NULL_REGION, errcode_ret);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
  return created(kernel_name ? CL_SUCCESS : NULL_NAME, errcode_ret);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value) {
  return CL_SUCCESS;
}

// Every kernel is called "add". Any other question is answered with its program.
cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t size, void *param_value,
                       size_t *size_ret) {
  if (param_name == CL_KERNEL_FUNCTION_NAME) {
    return answer("add", sizeof "add", param_value, size_ret);
  }
  cl_program program = THE_OBJECT;
  return answer(&program, sizeof program, param_value, size_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_offset, const size_t *global_size,
                              const size_t *local_size, cl_uint num_events,
                              const cl_event *wait_list, cl_event *event) {
  return global_size ? enqueued(KERNEL, event) : NULL_SIZE;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, cl_uint num_events, const cl_event *wait_list,
                           cl_event *event) {
  return enqueued(TRANSFER, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, cl_uint num_events,
                            const cl_event *wait_list, cl_event *event) {
  return enqueued(TRANSFER, event);
}

cl_int clFinish(cl_command_queue queue) { return CL_SUCCESS; }
cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list) { return CL_SUCCESS; }
cl_int clRetainEvent(cl_event event) { return CL_SUCCESS; }
cl_int clReleaseEvent(cl_event event) { return CL_SUCCESS; }

// Every answer is zeros: a command is CL_COMPLETE at once, and has no queue.
cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t size, void *param_value,
                      size_t *size_ret) {
  memset(param_value, 0, size);
  return CL_SUCCESS;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name, size_t size,
                               void *param_value, size_t *size_ret) {
  if (is_mode("no-profiling")) return CL_PROFILING_INFO_NOT_AVAILABLE;

  uintptr_t number = (uintptr_t)event / 2;
  enum command_kind kind = (uintptr_t)event % 2;
  enum fault fault = is_mode("stamps") && kind == KERNEL ? number % FAULT_COUNT : NO_FAULT;
  if (fault == NOT_WRITTEN) return CL_SUCCESS;

  cl_ulong start = number * NS_BETWEEN_STARTS;
  cl_ulong end = start + COMMAND_NS;
  if (fault == ENDS_BEFORE_START) end = start - COMMAND_NS;
  if (fault == NEVER_ENDS) end = UINT64_MAX;
  *(cl_ulong *)param_value = param_name == CL_PROFILING_COMMAND_END ? end : start;
  return CL_SUCCESS;
}
