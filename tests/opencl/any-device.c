// Preloaded, it answers a program that asks for a GPU with any device. ocltst counts the GPUs before
// it reads its options, and gives up if there is none.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices,
                      cl_uint *count) {
  __typeof__(clGetDeviceIDs) *real = dlsym(RTLD_NEXT, __func__);
  return real(platform, type == CL_DEVICE_TYPE_GPU ? CL_DEVICE_TYPE_ALL : type, room, devices, count);
}
