// The mock, with enough added for a capture, and with every kernel called $KERNEL_NAME.
#define clGetKernelInfo mock_kernel_info
#include "mock.c"
#undef clGetKernelInfo

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t size, void *param_value,
                       size_t *size_ret) {
  if (param_name != CL_KERNEL_FUNCTION_NAME) {
    return mock_kernel_info(kernel, param_name, size, param_value, size_ret);
  }
  const char *name = getenv("KERNEL_NAME");
  return answer(name, strlen(name) + 1, param_value, size_ret);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t size,
                        void *param_value, size_t *size_ret) {
  if (param_name != CL_PROGRAM_SOURCE) return CL_INVALID_VALUE;
  return answer("//", sizeof "//", param_value, size_ret);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, cl_uint num_events,
                           const cl_event *wait_list, cl_event *event) {
  return CL_SUCCESS;
}
