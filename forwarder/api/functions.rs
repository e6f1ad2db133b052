//! The table of OpenCL's functions, from which the code that calls or exports them is made.

/// Calls the macro `$consumer` with every function that a Linux ICD loader exports.
///
/// Each entry reads `slot name(parameter: type, ...) -> type;`. The slot is the function's place
/// in the ICD dispatch table. The slots that are left out are Direct3D's.
macro_rules! opencl_functions {
    ($consumer:ident) => {
        $consumer! {
            0 clGetPlatformIDs(
                num_entries: cl_uint, platforms: *mut cl_platform_id, num_platforms: *mut cl_uint
            ) -> cl_int;
            1 clGetPlatformInfo(
                platform: cl_platform_id, param_name: cl_platform_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            2 clGetDeviceIDs(
                platform: cl_platform_id, device_type: cl_device_type, num_entries: cl_uint,
                devices: *mut cl_device_id, num_devices: *mut cl_uint
            ) -> cl_int;
            3 clGetDeviceInfo(
                device: cl_device_id, param_name: cl_device_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            4 clCreateContext(
                properties: *const cl_context_properties, num_devices: cl_uint,
                devices: *const cl_device_id, pfn_notify: Callback, user_data: *mut c_void,
                errcode_ret: *mut cl_int
            ) -> cl_context;
            5 clCreateContextFromType(
                properties: *const cl_context_properties, device_type: cl_device_type,
                pfn_notify: Callback, user_data: *mut c_void, errcode_ret: *mut cl_int
            ) -> cl_context;
            6 clRetainContext(context: cl_context) -> cl_int;
            7 clReleaseContext(context: cl_context) -> cl_int;
            8 clGetContextInfo(
                context: cl_context, param_name: cl_context_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            9 clCreateCommandQueue(
                context: cl_context, device: cl_device_id, properties: cl_command_queue_properties,
                errcode_ret: *mut cl_int
            ) -> cl_command_queue;
            10 clRetainCommandQueue(command_queue: cl_command_queue) -> cl_int;
            11 clReleaseCommandQueue(command_queue: cl_command_queue) -> cl_int;
            12 clGetCommandQueueInfo(
                command_queue: cl_command_queue, param_name: cl_command_queue_info,
                param_value_size: size_t, param_value: *mut c_void,
                param_value_size_ret: *mut size_t
            ) -> cl_int;
            13 clSetCommandQueueProperty(
                command_queue: cl_command_queue, properties: cl_command_queue_properties,
                enable: cl_bool, old_properties: *mut cl_command_queue_properties
            ) -> cl_int;
            14 clCreateBuffer(
                context: cl_context, flags: cl_mem_flags, size: size_t, host_ptr: *mut c_void,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            15 clCreateImage2D(
                context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_width: size_t, image_height: size_t, image_row_pitch: size_t,
                host_ptr: *mut c_void, errcode_ret: *mut cl_int
            ) -> cl_mem;
            16 clCreateImage3D(
                context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_width: size_t, image_height: size_t, image_depth: size_t,
                image_row_pitch: size_t, image_slice_pitch: size_t, host_ptr: *mut c_void,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            17 clRetainMemObject(memobj: cl_mem) -> cl_int;
            18 clReleaseMemObject(memobj: cl_mem) -> cl_int;
            19 clGetSupportedImageFormats(
                context: cl_context, flags: cl_mem_flags, image_type: cl_mem_object_type,
                num_entries: cl_uint, image_formats: *mut cl_image_format,
                num_image_formats: *mut cl_uint
            ) -> cl_int;
            20 clGetMemObjectInfo(
                memobj: cl_mem, param_name: cl_mem_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            21 clGetImageInfo(
                image: cl_mem, param_name: cl_image_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            22 clCreateSampler(
                context: cl_context, normalized_coords: cl_bool,
                addressing_mode: cl_addressing_mode, filter_mode: cl_filter_mode,
                errcode_ret: *mut cl_int
            ) -> cl_sampler;
            23 clRetainSampler(sampler: cl_sampler) -> cl_int;
            24 clReleaseSampler(sampler: cl_sampler) -> cl_int;
            25 clGetSamplerInfo(
                sampler: cl_sampler, param_name: cl_sampler_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            26 clCreateProgramWithSource(
                context: cl_context, count: cl_uint, strings: *mut *const c_char,
                lengths: *const size_t, errcode_ret: *mut cl_int
            ) -> cl_program;
            27 clCreateProgramWithBinary(
                context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id,
                lengths: *const size_t, binaries: *mut *const u8, binary_status: *mut cl_int,
                errcode_ret: *mut cl_int
            ) -> cl_program;
            28 clRetainProgram(program: cl_program) -> cl_int;
            29 clReleaseProgram(program: cl_program) -> cl_int;
            30 clBuildProgram(
                program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, pfn_notify: Callback, user_data: *mut c_void
            ) -> cl_int;
            31 clUnloadCompiler() -> cl_int;
            32 clGetProgramInfo(
                program: cl_program, param_name: cl_program_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            33 clGetProgramBuildInfo(
                program: cl_program, device: cl_device_id, param_name: cl_program_build_info,
                param_value_size: size_t, param_value: *mut c_void,
                param_value_size_ret: *mut size_t
            ) -> cl_int;
            34 clCreateKernel(
                program: cl_program, kernel_name: *const c_char, errcode_ret: *mut cl_int
            ) -> cl_kernel;
            35 clCreateKernelsInProgram(
                program: cl_program, num_kernels: cl_uint, kernels: *mut cl_kernel,
                num_kernels_ret: *mut cl_uint
            ) -> cl_int;
            36 clRetainKernel(kernel: cl_kernel) -> cl_int;
            37 clReleaseKernel(kernel: cl_kernel) -> cl_int;
            38 clSetKernelArg(
                kernel: cl_kernel, arg_index: cl_uint, arg_size: size_t, arg_value: *const c_void
            ) -> cl_int;
            39 clGetKernelInfo(
                kernel: cl_kernel, param_name: cl_kernel_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            40 clGetKernelWorkGroupInfo(
                kernel: cl_kernel, device: cl_device_id, param_name: cl_kernel_work_group_info,
                param_value_size: size_t, param_value: *mut c_void,
                param_value_size_ret: *mut size_t
            ) -> cl_int;
            41 clWaitForEvents(num_events: cl_uint, event_list: *const cl_event) -> cl_int;
            42 clGetEventInfo(
                event: cl_event, param_name: cl_event_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            43 clRetainEvent(event: cl_event) -> cl_int;
            44 clReleaseEvent(event: cl_event) -> cl_int;
            45 clGetEventProfilingInfo(
                event: cl_event, param_name: cl_profiling_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            46 clFlush(command_queue: cl_command_queue) -> cl_int;
            47 clFinish(command_queue: cl_command_queue) -> cl_int;
            48 clEnqueueReadBuffer(
                command_queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool,
                offset: size_t, size: size_t, ptr: *mut c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            49 clEnqueueWriteBuffer(
                command_queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool,
                offset: size_t, size: size_t, ptr: *const c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            50 clEnqueueCopyBuffer(
                command_queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem,
                src_offset: size_t, dst_offset: size_t, size: size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            51 clEnqueueReadImage(
                command_queue: cl_command_queue, image: cl_mem, blocking_read: cl_bool,
                origin: *const size_t, region: *const size_t, row_pitch: size_t,
                slice_pitch: size_t, ptr: *mut c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            52 clEnqueueWriteImage(
                command_queue: cl_command_queue, image: cl_mem, blocking_write: cl_bool,
                origin: *const size_t, region: *const size_t, input_row_pitch: size_t,
                input_slice_pitch: size_t, ptr: *const c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            53 clEnqueueCopyImage(
                command_queue: cl_command_queue, src_image: cl_mem, dst_image: cl_mem,
                src_origin: *const size_t, dst_origin: *const size_t, region: *const size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            54 clEnqueueCopyImageToBuffer(
                command_queue: cl_command_queue, src_image: cl_mem, dst_buffer: cl_mem,
                src_origin: *const size_t, region: *const size_t, dst_offset: size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            55 clEnqueueCopyBufferToImage(
                command_queue: cl_command_queue, src_buffer: cl_mem, dst_image: cl_mem,
                src_offset: size_t, dst_origin: *const size_t, region: *const size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            56 clEnqueueMapBuffer(
                command_queue: cl_command_queue, buffer: cl_mem, blocking_map: cl_bool,
                map_flags: cl_map_flags, offset: size_t, size: size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event, errcode_ret: *mut cl_int
            ) -> *mut c_void;
            57 clEnqueueMapImage(
                command_queue: cl_command_queue, image: cl_mem, blocking_map: cl_bool,
                map_flags: cl_map_flags, origin: *const size_t, region: *const size_t,
                image_row_pitch: *mut size_t, image_slice_pitch: *mut size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event, errcode_ret: *mut cl_int
            ) -> *mut c_void;
            58 clEnqueueUnmapMemObject(
                command_queue: cl_command_queue, memobj: cl_mem, mapped_ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            59 clEnqueueNDRangeKernel(
                command_queue: cl_command_queue, kernel: cl_kernel, work_dim: cl_uint,
                global_work_offset: *const size_t, global_work_size: *const size_t,
                local_work_size: *const size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            60 clEnqueueTask(
                command_queue: cl_command_queue, kernel: cl_kernel,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            61 clEnqueueNativeKernel(
                command_queue: cl_command_queue, user_func: Callback, args: *mut c_void,
                cb_args: size_t, num_mem_objects: cl_uint, mem_list: *const cl_mem,
                args_mem_loc: *mut *const c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            62 clEnqueueMarker(command_queue: cl_command_queue, event: *mut cl_event) -> cl_int;
            63 clEnqueueWaitForEvents(
                command_queue: cl_command_queue, num_events: cl_uint, event_list: *const cl_event
            ) -> cl_int;
            64 clEnqueueBarrier(command_queue: cl_command_queue) -> cl_int;
            65 clGetExtensionFunctionAddress(func_name: *const c_char) -> *mut c_void;
            66 clCreateFromGLBuffer(
                context: cl_context, flags: cl_mem_flags, bufobj: cl_GLuint,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            67 clCreateFromGLTexture2D(
                context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint,
                texture: cl_GLuint, errcode_ret: *mut cl_int
            ) -> cl_mem;
            68 clCreateFromGLTexture3D(
                context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint,
                texture: cl_GLuint, errcode_ret: *mut cl_int
            ) -> cl_mem;
            69 clCreateFromGLRenderbuffer(
                context: cl_context, flags: cl_mem_flags, renderbuffer: cl_GLuint,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            70 clGetGLObjectInfo(
                memobj: cl_mem, gl_object_type: *mut cl_gl_object_type,
                gl_object_name: *mut cl_GLuint
            ) -> cl_int;
            71 clGetGLTextureInfo(
                memobj: cl_mem, param_name: cl_gl_texture_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            72 clEnqueueAcquireGLObjects(
                command_queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            73 clEnqueueReleaseGLObjects(
                command_queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            74 clGetGLContextInfoKHR(
                properties: *const cl_context_properties, param_name: cl_gl_context_info,
                param_value_size: size_t, param_value: *mut c_void,
                param_value_size_ret: *mut size_t
            ) -> cl_int;
            81 clSetEventCallback(
                event: cl_event, command_exec_callback_type: cl_int,
                pfn_notify: Option<EventCallback>, user_data: *mut c_void
            ) -> cl_int;
            82 clCreateSubBuffer(
                buffer: cl_mem, flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type,
                buffer_create_info: *const c_void, errcode_ret: *mut cl_int
            ) -> cl_mem;
            83 clSetMemObjectDestructorCallback(
                memobj: cl_mem, pfn_notify: Callback, user_data: *mut c_void
            ) -> cl_int;
            84 clCreateUserEvent(context: cl_context, errcode_ret: *mut cl_int) -> cl_event;
            85 clSetUserEventStatus(event: cl_event, execution_status: cl_int) -> cl_int;
            86 clEnqueueReadBufferRect(
                command_queue: cl_command_queue, buffer: cl_mem, blocking_read: cl_bool,
                buffer_origin: *const size_t, host_origin: *const size_t, region: *const size_t,
                buffer_row_pitch: size_t, buffer_slice_pitch: size_t, host_row_pitch: size_t,
                host_slice_pitch: size_t, ptr: *mut c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            87 clEnqueueWriteBufferRect(
                command_queue: cl_command_queue, buffer: cl_mem, blocking_write: cl_bool,
                buffer_origin: *const size_t, host_origin: *const size_t, region: *const size_t,
                buffer_row_pitch: size_t, buffer_slice_pitch: size_t, host_row_pitch: size_t,
                host_slice_pitch: size_t, ptr: *const c_void, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            88 clEnqueueCopyBufferRect(
                command_queue: cl_command_queue, src_buffer: cl_mem, dst_buffer: cl_mem,
                src_origin: *const size_t, dst_origin: *const size_t, region: *const size_t,
                src_row_pitch: size_t, src_slice_pitch: size_t, dst_row_pitch: size_t,
                dst_slice_pitch: size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            89 clCreateSubDevicesEXT(
                in_device: cl_device_id, properties: *const cl_device_partition_property_ext,
                num_entries: cl_uint, out_devices: *mut cl_device_id, num_devices: *mut cl_uint
            ) -> cl_int;
            90 clRetainDeviceEXT(device: cl_device_id) -> cl_int;
            91 clReleaseDeviceEXT(device: cl_device_id) -> cl_int;
            92 clCreateEventFromGLsyncKHR(
                context: cl_context, sync: cl_GLsync, errcode_ret: *mut cl_int
            ) -> cl_event;
            93 clCreateSubDevices(
                in_device: cl_device_id, properties: *const cl_device_partition_property,
                num_devices: cl_uint, out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint
            ) -> cl_int;
            94 clRetainDevice(device: cl_device_id) -> cl_int;
            95 clReleaseDevice(device: cl_device_id) -> cl_int;
            96 clCreateImage(
                context: cl_context, flags: cl_mem_flags, image_format: *const cl_image_format,
                image_desc: *const cl_image_desc, host_ptr: *mut c_void, errcode_ret: *mut cl_int
            ) -> cl_mem;
            97 clCreateProgramWithBuiltInKernels(
                context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id,
                kernel_names: *const c_char, errcode_ret: *mut cl_int
            ) -> cl_program;
            98 clCompileProgram(
                program: cl_program, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, num_input_headers: cl_uint,
                input_headers: *const cl_program, header_include_names: *mut *const c_char,
                pfn_notify: Callback, user_data: *mut c_void
            ) -> cl_int;
            99 clLinkProgram(
                context: cl_context, num_devices: cl_uint, device_list: *const cl_device_id,
                options: *const c_char, num_input_programs: cl_uint,
                input_programs: *const cl_program, pfn_notify: Callback, user_data: *mut c_void,
                errcode_ret: *mut cl_int
            ) -> cl_program;
            100 clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
            101 clGetKernelArgInfo(
                kernel: cl_kernel, arg_indx: cl_uint, param_name: cl_kernel_arg_info,
                param_value_size: size_t, param_value: *mut c_void,
                param_value_size_ret: *mut size_t
            ) -> cl_int;
            102 clEnqueueFillBuffer(
                command_queue: cl_command_queue, buffer: cl_mem, pattern: *const c_void,
                pattern_size: size_t, offset: size_t, size: size_t,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            103 clEnqueueFillImage(
                command_queue: cl_command_queue, image: cl_mem, fill_color: *const c_void,
                origin: *const size_t, region: *const size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            104 clEnqueueMigrateMemObjects(
                command_queue: cl_command_queue, num_mem_objects: cl_uint,
                mem_objects: *const cl_mem, flags: cl_mem_migration_flags,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            105 clEnqueueMarkerWithWaitList(
                command_queue: cl_command_queue, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            106 clEnqueueBarrierWithWaitList(
                command_queue: cl_command_queue, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            107 clGetExtensionFunctionAddressForPlatform(
                platform: cl_platform_id, func_name: *const c_char
            ) -> *mut c_void;
            108 clCreateFromGLTexture(
                context: cl_context, flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint,
                texture: cl_GLuint, errcode_ret: *mut cl_int
            ) -> cl_mem;
            119 clCreateFromEGLImageKHR(
                context: cl_context, egldisplay: CLeglDisplayKHR, eglimage: CLeglImageKHR,
                flags: cl_mem_flags, properties: *const cl_egl_image_properties_khr,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            120 clEnqueueAcquireEGLObjectsKHR(
                command_queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            121 clEnqueueReleaseEGLObjectsKHR(
                command_queue: cl_command_queue, num_objects: cl_uint, mem_objects: *const cl_mem,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            122 clCreateEventFromEGLSyncKHR(
                context: cl_context, sync: CLeglSyncKHR, display: CLeglDisplayKHR,
                errcode_ret: *mut cl_int
            ) -> cl_event;
            123 clCreateCommandQueueWithProperties(
                context: cl_context, device: cl_device_id, properties: *const cl_queue_properties,
                errcode_ret: *mut cl_int
            ) -> cl_command_queue;
            124 clCreatePipe(
                context: cl_context, flags: cl_mem_flags, pipe_packet_size: cl_uint,
                pipe_max_packets: cl_uint, properties: *const cl_pipe_properties,
                errcode_ret: *mut cl_int
            ) -> cl_mem;
            125 clGetPipeInfo(
                pipe: cl_mem, param_name: cl_pipe_info, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            126 clSVMAlloc(
                context: cl_context, flags: cl_svm_mem_flags, size: size_t, alignment: cl_uint
            ) -> *mut c_void;
            127 clSVMFree(context: cl_context, svm_pointer: *mut c_void) -> ();
            128 clEnqueueSVMFree(
                command_queue: cl_command_queue, num_svm_pointers: cl_uint,
                svm_pointers: *mut *mut c_void, pfn_free_func: Callback, user_data: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            129 clEnqueueSVMMemcpy(
                command_queue: cl_command_queue, blocking_copy: cl_bool, dst_ptr: *mut c_void,
                src_ptr: *const c_void, size: size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            130 clEnqueueSVMMemFill(
                command_queue: cl_command_queue, svm_ptr: *mut c_void, pattern: *const c_void,
                pattern_size: size_t, size: size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            131 clEnqueueSVMMap(
                command_queue: cl_command_queue, blocking_map: cl_bool, flags: cl_map_flags,
                svm_ptr: *mut c_void, size: size_t, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            132 clEnqueueSVMUnmap(
                command_queue: cl_command_queue, svm_ptr: *mut c_void,
                num_events_in_wait_list: cl_uint, event_wait_list: *const cl_event,
                event: *mut cl_event
            ) -> cl_int;
            133 clCreateSamplerWithProperties(
                context: cl_context, sampler_properties: *const cl_sampler_properties,
                errcode_ret: *mut cl_int
            ) -> cl_sampler;
            134 clSetKernelArgSVMPointer(
                kernel: cl_kernel, arg_index: cl_uint, arg_value: *const c_void
            ) -> cl_int;
            135 clSetKernelExecInfo(
                kernel: cl_kernel, param_name: cl_kernel_exec_info, param_value_size: size_t,
                param_value: *const c_void
            ) -> cl_int;
            136 clGetKernelSubGroupInfoKHR(
                in_kernel: cl_kernel, in_device: cl_device_id, param_name: cl_kernel_sub_group_info,
                input_value_size: size_t, input_value: *const c_void, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            137 clCloneKernel(source_kernel: cl_kernel, errcode_ret: *mut cl_int) -> cl_kernel;
            138 clCreateProgramWithIL(
                context: cl_context, il: *const c_void, length: size_t, errcode_ret: *mut cl_int
            ) -> cl_program;
            139 clEnqueueSVMMigrateMem(
                command_queue: cl_command_queue, num_svm_pointers: cl_uint,
                svm_pointers: *mut *const c_void, sizes: *const size_t,
                flags: cl_mem_migration_flags, num_events_in_wait_list: cl_uint,
                event_wait_list: *const cl_event, event: *mut cl_event
            ) -> cl_int;
            140 clGetDeviceAndHostTimer(
                device: cl_device_id, device_timestamp: *mut cl_ulong,
                host_timestamp: *mut cl_ulong
            ) -> cl_int;
            141 clGetHostTimer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> cl_int;
            142 clGetKernelSubGroupInfo(
                kernel: cl_kernel, device: cl_device_id, param_name: cl_kernel_sub_group_info,
                input_value_size: size_t, input_value: *const c_void, param_value_size: size_t,
                param_value: *mut c_void, param_value_size_ret: *mut size_t
            ) -> cl_int;
            143 clSetDefaultDeviceCommandQueue(
                context: cl_context, device: cl_device_id, command_queue: cl_command_queue
            ) -> cl_int;
            144 clSetProgramReleaseCallback(
                program: cl_program, pfn_notify: Callback, user_data: *mut c_void
            ) -> cl_int;
            145 clSetProgramSpecializationConstant(
                program: cl_program, spec_id: cl_uint, spec_size: size_t, spec_value: *const c_void
            ) -> cl_int;
            146 clCreateBufferWithProperties(
                context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
                size: size_t, host_ptr: *mut c_void, errcode_ret: *mut cl_int
            ) -> cl_mem;
            147 clCreateImageWithProperties(
                context: cl_context, properties: *const cl_mem_properties, flags: cl_mem_flags,
                image_format: *const cl_image_format, image_desc: *const cl_image_desc,
                host_ptr: *mut c_void, errcode_ret: *mut cl_int
            ) -> cl_mem;
            148 clSetContextDestructorCallback(
                context: cl_context, pfn_notify: Callback, user_data: *mut c_void
            ) -> cl_int;
        }
    };
}

pub(crate) use opencl_functions;
