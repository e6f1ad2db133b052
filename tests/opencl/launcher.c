// Builds the kernel `work` of the file argv[1], and dispatches it once for each further argument,
// which it gets as `rounds`. Both of its buffers hold zeros.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUES = 4096 };

int main(int argc, char **argv) {
  static char source[1 << 16];
  static float zeros[VALUES];
  FILE *file = fopen(argv[1], "r");
  if (!file || !fread(source, 1, sizeof source - 1, file)) return 1;

  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const char *text = source;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  if (clBuildProgram(program, 1, &device, "-DSTEP=1 -DWASTE=1", NULL, NULL)) return 1;

  cl_kernel kernel = clCreateKernel(program, "work", NULL);
  for (cl_uint index = 0; index < 2; index++) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    clSetKernelArg(kernel, index, sizeof buffer, &buffer);
  }
  for (int index = 2; index < argc; index++) {
    const cl_int rounds = atoi(argv[index]);
    const size_t global = VALUES, local = 64;
    clSetKernelArg(kernel, 2, sizeof rounds, &rounds);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL)) return 1;
  }
  return clFinish(queue) != CL_SUCCESS;
}
