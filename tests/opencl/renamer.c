// The mock, with a source to capture, and with every kernel called $KERNEL_NAME.
#define clGetKernelInfo plain_kernel_info
#include "mock.c"
#undef clGetKernelInfo

int clGetKernelInfo(W kernel, unsigned key, size_t room, void *place, size_t *length) {
  const char *name = getenv("KERNEL_NAME");
  return key == 0x1190 ? answer(name, strlen(name) + 1, place, length) : plain_kernel_info(kernel, key, room, place, length);
}

int clGetProgramInfo(W program, unsigned key, size_t room, void *place, size_t *length) {
  return key == 0x1164 ? answer("//", 3, place, length) : INVALID_VALUE;
}

int clEnqueueCopyBuffer(void) { return 0; }
