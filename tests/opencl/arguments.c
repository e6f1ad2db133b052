// Dispatches kernels with every kind of argument that a capture must understand.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define SET(kernel, index, value) check(clSetKernelArg(kernel, index, sizeof value, &value), __LINE__)

static const char *source =
    "kernel void scale(global int *to, global const int *from, local int *scratch, global int *unused, char by) {\n"
    "  scratch[get_local_id(0)] = from[get_global_id(0)] * by + EXTRA;\n"
    "  to[get_global_id(0)] = scratch[get_local_id(0)] + (unused == 0);\n"
    "}\n"
    "kernel void sample(global float4 *to, read_only image1d_t line, read_only image2d_t flat, sampler_t how, read_only image1d_buffer_t view) {\n"
    "  int x = get_global_id(0);\n"
    "  to[x] = read_imagef(line, how, x + 1) + read_imagef(flat, how, (int2)(x, 0)) + read_imagef(view, x);\n"
    "}\n";

static void check(cl_int code, int line) {
  if (code != CL_SUCCESS) exit(fprintf(stderr, "OpenCL error %d at line %d\n", code, line));
}

// With any argument, the data is all zeros.
int main(int count, char **words) {
  (void)words;
  int unit = count == 1;
  static int numbers[256];
  static float pixels[64];
  for (int index = 0; index < 256; index++) pixels[index % 64] = numbers[index] = unit * index;
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, NULL), __LINE__);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), __LINE__);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "-DEXTRA=100", NULL, NULL), __LINE__);
  cl_kernel scale = clCreateKernel(program, "scale", NULL), sample = clCreateKernel(program, "sample", NULL);

  cl_buffer_region half = {512, 512};
  cl_mem whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, sizeof numbers, numbers, NULL);
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL), none = NULL;
  cl_mem from = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, sizeof numbers, NULL, NULL);
  size_t offset = 4, global = 16, local = 4;
  SET(scale, 0, part), SET(scale, 1, from), SET(scale, 3, none);
  check(clSetKernelArg(scale, 2, local * sizeof(int), NULL), __LINE__);
  for (char by = 2; by <= 3; by++) {
    numbers[offset] = unit * 1000 * by;
    check(clEnqueueWriteBuffer(queue, from, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL), __LINE__);
    SET(scale, 4, by);
    check(clEnqueueNDRangeKernel(queue, scale, 1, &offset, &global, &local, 0, NULL, NULL), __LINE__);
  }

  cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_mem backing = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
  cl_image_desc shapes[] = {{CL_MEM_OBJECT_IMAGE1D, 16}, {CL_MEM_OBJECT_IMAGE2D, 16, 1}, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 16, .buffer = backing}};
  cl_mem line = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shapes[0], pixels, NULL);
  cl_mem flat = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shapes[1], pixels, NULL);
  cl_mem view = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shapes[2], NULL, NULL);
  cl_mem sums = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
  cl_sampler how = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
  SET(sample, 0, sums), SET(sample, 1, line), SET(sample, 2, flat), SET(sample, 3, how), SET(sample, 4, view);
  check(clEnqueueNDRangeKernel(queue, sample, 1, NULL, &global, NULL, 0, NULL, NULL), __LINE__);
  check(clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL), __LINE__);
  printf("%g %g\n", pixels[0], pixels[63]);
}
