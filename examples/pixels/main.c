// Sends a picture through three OpenCL kernels, times that, and writes the result to picture.f32.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PIXELS = 512 * 512, FRAMES = 5, STAGES = 3 };

static const char *const STAGE_NAMES[STAGES] = {"grey", "contrast", "invert"};
static float colours[3 * PIXELS];
static float picture[PIXELS];

// The executable carries the kernels' text.
extern const char kernel_source[];
__asm__(".pushsection .rodata\n"
        "kernel_source: .incbin \"kernels.cl\"\n"
        ".byte 0\n"
        ".popsection");

static void check(cl_int status, const char *action)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "cannot %s: OpenCL error %d\n", action, status);
        exit(1);
    }
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static cl_device_id first_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find an OpenCL driver");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    return device;
}

static cl_program build_kernels(cl_context context)
{
    const char *source = kernel_source;
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "load the kernels");
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "build the kernels");
    return program;
}

static cl_mem buffer_with(cl_context context, float *values, size_t bytes)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
    check(status, "make a buffer");
    return buffer;
}

static cl_kernel stage_between(cl_program program, const char *name, cl_mem in, cl_mem out)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "find a kernel");
    check(clSetKernelArg(kernel, 0, sizeof in, &in), "give a kernel its input");
    check(clSetKernelArg(kernel, 1, sizeof out, &out), "give a kernel its output");
    return kernel;
}

static void draw_frame(cl_command_queue queue, const cl_kernel *stages)
{
    size_t size = PIXELS;
    for (int stage = 0; stage < STAGES; stage++) {
        check(clEnqueueNDRangeKernel(queue, stages[stage], 1, NULL, &size, NULL, 0, NULL, NULL),
              "start a kernel");
    }
    check(clFinish(queue), "finish the frame");
}

static void save(cl_command_queue queue, cl_mem buffer)
{
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof picture, picture, 0, NULL, NULL),
          "read the picture");
    FILE *file = fopen("picture.f32", "wb");
    if (!file || fwrite(picture, sizeof picture, 1, file) != 1 || fclose(file) != 0) {
        perror("cannot write picture.f32");
        exit(1);
    }
}

int main(void)
{
    for (int i = 0; i < 3 * PIXELS; i++) {
        colours[i] = i % 251 / 250.0f;
    }

    cl_int status;
    cl_device_id device = first_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "open the device");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");
    cl_program program = build_kernels(context);

    // Each stage reads what the one before it wrote.
    cl_kernel stages[STAGES];
    cl_mem latest = buffer_with(context, colours, sizeof colours);
    for (int stage = 0; stage < STAGES; stage++) {
        cl_mem out = buffer_with(context, picture, sizeof picture);
        stages[stage] = stage_between(program, STAGE_NAMES[stage], latest, out);
        latest = out;
    }

    // A driver may still compile during the first frame, so that one is not timed.
    draw_frame(queue, stages);
    double start = milliseconds();
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_frame(queue, stages);
    }
    printf("a frame took %.3f ms\n", (milliseconds() - start) / FRAMES);

    save(queue, latest);
    return 0;
}
