// Stands in front of the real loader, and refuses queues that profile, as Mesa's rusticl did on a Pi.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret) {
  if (properties & CL_QUEUE_PROFILING_ENABLE) {
    *errcode_ret = CL_INVALID_QUEUE_PROPERTIES;
    return NULL;
  }
  __typeof__(clCreateCommandQueue) *real = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), __func__);
  return real(context, device, properties, errcode_ret);
}
