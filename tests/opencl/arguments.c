// Dispatches kernels with every kind of argument that a capture must understand.
// If the program is given any argument, its data is all zeros.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) check((call), __LINE__)
#define SET_ARGUMENT(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))

enum { NUMBERS = 256, ITEMS = 16, CHANNELS = 4 * ITEMS };

static const char *source =
    "kernel void scale(global int *to, global const int *from, local int *scratch,"
    " global int *unused, char by) {\n"
    "  scratch[get_local_id(0)] = from[get_global_id(0)] * by + EXTRA;\n"
    "  to[get_global_id(0)] = scratch[get_local_id(0)] + (unused == 0);\n"
    "}\n"
    "kernel void sample(global float4 *to, read_only image1d_t line, read_only image2d_t flat,"
    " sampler_t how, read_only image1d_buffer_t view) {\n"
    "  int x = get_global_id(0);\n"
    "  to[x] = read_imagef(line, how, x + 1) + read_imagef(flat, how, (int2)(x, 0))"
    " + read_imagef(view, x);\n"
    "}\n";

static const size_t global_size = ITEMS;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static int numbers[NUMBERS];
static float pixels[CHANNELS];

static void check(cl_int status, int line) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d at line %d\n", status, line);
    exit(3);
  }
}

static void set_up(void) {
  cl_platform_id platform;
  cl_device_id device;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, "-DEXTRA=100", NULL, NULL));
}

// Two dispatches with an offset, between which the host changes an input. The arguments are a
// sub-buffer, buffers that the host may not read, local memory, a null pointer and a single byte.
static void run_scale(int data_factor) {
  const size_t offset = 4;
  const size_t local_size = 4;
  const cl_buffer_region second_half = {sizeof numbers / 2, sizeof numbers / 2};
  const cl_mem_flags hidden = CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS;
  cl_mem whole = clCreateBuffer(context, hidden, sizeof numbers, numbers, NULL);
  cl_mem to = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, NULL);
  cl_mem from = clCreateBuffer(context, CL_MEM_HOST_WRITE_ONLY, sizeof numbers, NULL, NULL);
  cl_mem unused = NULL;

  cl_kernel scale = clCreateKernel(program, "scale", NULL);
  SET_ARGUMENT(scale, 0, to);
  SET_ARGUMENT(scale, 1, from);
  OK(clSetKernelArg(scale, 2, local_size * sizeof(int), NULL));
  SET_ARGUMENT(scale, 3, unused);

  for (char by = 2; by <= 3; by++) {
    numbers[offset] = data_factor * 1000 * by;
    OK(clEnqueueWriteBuffer(queue, from, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    SET_ARGUMENT(scale, 4, by);
    OK(clEnqueueNDRangeKernel(queue, scale, 1, &offset, &global_size, &local_size, 0, NULL, NULL));
  }
}

// One dispatch with three types of image and a sampler. Its result replaces `pixels`.
static void run_sample(void) {
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  cl_mem backing = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
  const cl_image_desc line_shape = {CL_MEM_OBJECT_IMAGE1D, ITEMS};
  const cl_image_desc flat_shape = {CL_MEM_OBJECT_IMAGE2D, ITEMS, 1};
  const cl_image_desc view_shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, ITEMS, .buffer = backing};
  cl_mem line = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &line_shape, pixels, NULL);
  cl_mem flat = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &flat_shape, pixels, NULL);
  cl_mem view = clCreateImage(context, CL_MEM_READ_ONLY, &format, &view_shape, NULL, NULL);
  cl_mem sums = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
  cl_sampler sampler =
      clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);

  cl_kernel sample = clCreateKernel(program, "sample", NULL);
  SET_ARGUMENT(sample, 0, sums);
  SET_ARGUMENT(sample, 1, line);
  SET_ARGUMENT(sample, 2, flat);
  SET_ARGUMENT(sample, 3, sampler);
  SET_ARGUMENT(sample, 4, view);

  OK(clEnqueueNDRangeKernel(queue, sample, 1, NULL, &global_size, NULL, 0, NULL, NULL));
  OK(clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));
}

int main(int argc, char **argv) {
  int data_factor = argc > 1 ? 0 : 1;
  for (int index = 0; index < NUMBERS; index++) numbers[index] = data_factor * index;
  for (int index = 0; index < CHANNELS; index++) pixels[index] = numbers[NUMBERS - CHANNELS + index];

  set_up();
  run_scale(data_factor);
  run_sample();
  printf("%g %g\n", pixels[0], pixels[CHANNELS - 1]);
  return 0;
}
