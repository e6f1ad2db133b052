//! The constants of OpenCL that armbench uses, grouped by their type.

use super::types::{
    cl_addressing_mode, cl_bool, cl_buffer_create_type, cl_channel_order, cl_channel_type,
    cl_command_queue_info, cl_command_queue_properties, cl_device_info, cl_device_type,
    cl_event_info, cl_filter_mode, cl_image_info, cl_int, cl_kernel_arg_address_qualifier,
    cl_kernel_arg_info, cl_kernel_exec_info, cl_kernel_info, cl_kernel_work_group_info,
    cl_layer_api_version, cl_layer_info, cl_map_flags, cl_mem_flags, cl_mem_info,
    cl_mem_object_type, cl_platform_info, cl_profiling_info, cl_program_build_info,
    cl_program_info, cl_sampler_info,
};

pub(crate) const CL_SUCCESS: cl_int = 0;
pub(crate) const CL_MEM_OBJECT_ALLOCATION_FAILURE: cl_int = -4;
pub(crate) const CL_PROFILING_INFO_NOT_AVAILABLE: cl_int = -7;
pub(crate) const CL_INVALID_VALUE: cl_int = -30;
pub(crate) const CL_INVALID_WORK_GROUP_SIZE: cl_int = -54;
pub(crate) const CL_INVALID_OPERATION: cl_int = -59;
pub(crate) const CL_PLATFORM_NOT_FOUND_KHR: cl_int = -1001;

pub(crate) const CL_COMPLETE: cl_int = 0;

pub(crate) const CL_FALSE: cl_bool = 0;
pub(crate) const CL_TRUE: cl_bool = 1;

pub(crate) const CL_DEVICE_TYPE_ALL: cl_device_type = 0xffff_ffff;

pub(crate) const CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE: cl_command_queue_properties = 1 << 0;
pub(crate) const CL_QUEUE_PROFILING_ENABLE: cl_command_queue_properties = 1 << 1;

pub(crate) const CL_MEM_READ_WRITE: cl_mem_flags = 1 << 0;
pub(crate) const CL_MEM_USE_HOST_PTR: cl_mem_flags = 1 << 3;
pub(crate) const CL_MEM_ALLOC_HOST_PTR: cl_mem_flags = 1 << 4;

pub(crate) const CL_MAP_READ: cl_map_flags = 1 << 0;
pub(crate) const CL_MAP_WRITE_INVALIDATE_REGION: cl_map_flags = 1 << 2;

pub(crate) const CL_PLATFORM_PROFILE: cl_platform_info = 0x0900;
pub(crate) const CL_PLATFORM_VERSION: cl_platform_info = 0x0901;
pub(crate) const CL_PLATFORM_NAME: cl_platform_info = 0x0902;
pub(crate) const CL_PLATFORM_VENDOR: cl_platform_info = 0x0903;
pub(crate) const CL_PLATFORM_EXTENSIONS: cl_platform_info = 0x0904;

pub(crate) const CL_DEVICE_TYPE: cl_device_info = 0x1000;
pub(crate) const CL_DEVICE_MAX_COMPUTE_UNITS: cl_device_info = 0x1002;
pub(crate) const CL_DEVICE_MAX_MEM_ALLOC_SIZE: cl_device_info = 0x1010;
pub(crate) const CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: cl_device_info = 0x101e;
pub(crate) const CL_DEVICE_GLOBAL_MEM_SIZE: cl_device_info = 0x101f;
pub(crate) const CL_DEVICE_NAME: cl_device_info = 0x102b;
pub(crate) const CL_DRIVER_VERSION: cl_device_info = 0x102d;
pub(crate) const CL_DEVICE_PROFILE: cl_device_info = 0x102e;
pub(crate) const CL_DEVICE_VERSION: cl_device_info = 0x102f;
pub(crate) const CL_DEVICE_EXTENSIONS: cl_device_info = 0x1030;
pub(crate) const CL_DEVICE_PLATFORM: cl_device_info = 0x1031;
pub(crate) const CL_DEVICE_HOST_UNIFIED_MEMORY: cl_device_info = 0x1035;
pub(crate) const CL_DEVICE_IMAGE_PITCH_ALIGNMENT: cl_device_info = 0x104a;
pub(crate) const CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: cl_device_info = 0x1065;

pub(crate) const CL_QUEUE_DEVICE: cl_command_queue_info = 0x1091;
pub(crate) const CL_QUEUE_PROPERTIES: cl_command_queue_info = 0x1093;
pub(crate) const CL_QUEUE_PROPERTIES_ARRAY: cl_command_queue_info = 0x1098;

pub(crate) const CL_R: cl_channel_order = 0x10b0;
pub(crate) const CL_A: cl_channel_order = 0x10b1;
pub(crate) const CL_RG: cl_channel_order = 0x10b2;
pub(crate) const CL_RA: cl_channel_order = 0x10b3;
pub(crate) const CL_RGB: cl_channel_order = 0x10b4;
pub(crate) const CL_RGBA: cl_channel_order = 0x10b5;
pub(crate) const CL_BGRA: cl_channel_order = 0x10b6;
pub(crate) const CL_ARGB: cl_channel_order = 0x10b7;
pub(crate) const CL_INTENSITY: cl_channel_order = 0x10b8;
pub(crate) const CL_LUMINANCE: cl_channel_order = 0x10b9;
pub(crate) const CL_DEPTH: cl_channel_order = 0x10bd;

pub(crate) const CL_SNORM_INT8: cl_channel_type = 0x10d0;
pub(crate) const CL_SNORM_INT16: cl_channel_type = 0x10d1;
pub(crate) const CL_UNORM_INT8: cl_channel_type = 0x10d2;
pub(crate) const CL_UNORM_INT16: cl_channel_type = 0x10d3;
pub(crate) const CL_SIGNED_INT8: cl_channel_type = 0x10d7;
pub(crate) const CL_SIGNED_INT16: cl_channel_type = 0x10d8;
pub(crate) const CL_SIGNED_INT32: cl_channel_type = 0x10d9;
pub(crate) const CL_UNSIGNED_INT8: cl_channel_type = 0x10da;
pub(crate) const CL_UNSIGNED_INT16: cl_channel_type = 0x10db;
pub(crate) const CL_UNSIGNED_INT32: cl_channel_type = 0x10dc;
pub(crate) const CL_HALF_FLOAT: cl_channel_type = 0x10dd;
pub(crate) const CL_FLOAT: cl_channel_type = 0x10de;

pub(crate) const CL_MEM_OBJECT_BUFFER: cl_mem_object_type = 0x10f0;
pub(crate) const CL_MEM_OBJECT_IMAGE2D: cl_mem_object_type = 0x10f1;
pub(crate) const CL_MEM_OBJECT_IMAGE3D: cl_mem_object_type = 0x10f2;
pub(crate) const CL_MEM_OBJECT_IMAGE2D_ARRAY: cl_mem_object_type = 0x10f3;
pub(crate) const CL_MEM_OBJECT_IMAGE1D: cl_mem_object_type = 0x10f4;
pub(crate) const CL_MEM_OBJECT_IMAGE1D_ARRAY: cl_mem_object_type = 0x10f5;
pub(crate) const CL_MEM_OBJECT_IMAGE1D_BUFFER: cl_mem_object_type = 0x10f6;

pub(crate) const CL_MEM_TYPE: cl_mem_info = 0x1100;
pub(crate) const CL_MEM_SIZE: cl_mem_info = 0x1102;
pub(crate) const CL_MEM_CONTEXT: cl_mem_info = 0x1106;
pub(crate) const CL_MEM_ASSOCIATED_MEMOBJECT: cl_mem_info = 0x1107;
pub(crate) const CL_MEM_OFFSET: cl_mem_info = 0x1108;

pub(crate) const CL_IMAGE_FORMAT: cl_image_info = 0x1110;
pub(crate) const CL_IMAGE_ELEMENT_SIZE: cl_image_info = 0x1111;
pub(crate) const CL_IMAGE_ROW_PITCH: cl_image_info = 0x1112;
pub(crate) const CL_IMAGE_WIDTH: cl_image_info = 0x1114;
pub(crate) const CL_IMAGE_HEIGHT: cl_image_info = 0x1115;
pub(crate) const CL_IMAGE_DEPTH: cl_image_info = 0x1116;
pub(crate) const CL_IMAGE_ARRAY_SIZE: cl_image_info = 0x1117;
pub(crate) const CL_IMAGE_BUFFER: cl_image_info = 0x1118;

pub(crate) const CL_ADDRESS_NONE: cl_addressing_mode = 0x1130;
pub(crate) const CL_ADDRESS_CLAMP_TO_EDGE: cl_addressing_mode = 0x1131;
pub(crate) const CL_ADDRESS_CLAMP: cl_addressing_mode = 0x1132;
pub(crate) const CL_ADDRESS_REPEAT: cl_addressing_mode = 0x1133;
pub(crate) const CL_ADDRESS_MIRRORED_REPEAT: cl_addressing_mode = 0x1134;

pub(crate) const CL_FILTER_NEAREST: cl_filter_mode = 0x1140;
pub(crate) const CL_FILTER_LINEAR: cl_filter_mode = 0x1141;

pub(crate) const CL_SAMPLER_NORMALIZED_COORDS: cl_sampler_info = 0x1152;
pub(crate) const CL_SAMPLER_ADDRESSING_MODE: cl_sampler_info = 0x1153;
pub(crate) const CL_SAMPLER_FILTER_MODE: cl_sampler_info = 0x1154;

pub(crate) const CL_PROGRAM_NUM_DEVICES: cl_program_info = 0x1162;
pub(crate) const CL_PROGRAM_DEVICES: cl_program_info = 0x1163;
pub(crate) const CL_PROGRAM_SOURCE: cl_program_info = 0x1164;
pub(crate) const CL_PROGRAM_BINARY_SIZES: cl_program_info = 0x1165;
pub(crate) const CL_PROGRAM_BINARIES: cl_program_info = 0x1166;
pub(crate) const CL_PROGRAM_KERNEL_NAMES: cl_program_info = 0x1168;

pub(crate) const CL_PROGRAM_BUILD_OPTIONS: cl_program_build_info = 0x1182;
pub(crate) const CL_PROGRAM_BUILD_LOG: cl_program_build_info = 0x1183;

pub(crate) const CL_KERNEL_FUNCTION_NAME: cl_kernel_info = 0x1190;
pub(crate) const CL_KERNEL_PROGRAM: cl_kernel_info = 0x1194;

pub(crate) const CL_KERNEL_ARG_ADDRESS_QUALIFIER: cl_kernel_arg_info = 0x1196;
pub(crate) const CL_KERNEL_ARG_TYPE_NAME: cl_kernel_arg_info = 0x1198;
pub(crate) const CL_KERNEL_ARG_NAME: cl_kernel_arg_info = 0x119a;

pub(crate) const CL_KERNEL_ARG_ADDRESS_GLOBAL: cl_kernel_arg_address_qualifier = 0x119b;
pub(crate) const CL_KERNEL_ARG_ADDRESS_CONSTANT: cl_kernel_arg_address_qualifier = 0x119d;

pub(crate) const CL_KERNEL_WORK_GROUP_SIZE: cl_kernel_work_group_info = 0x11b0;

pub(crate) const CL_KERNEL_EXEC_INFO_SVM_PTRS: cl_kernel_exec_info = 0x11b6;

pub(crate) const CL_EVENT_COMMAND_QUEUE: cl_event_info = 0x11d0;
pub(crate) const CL_EVENT_COMMAND_EXECUTION_STATUS: cl_event_info = 0x11d3;

pub(crate) const CL_BUFFER_CREATE_TYPE_REGION: cl_buffer_create_type = 0x1220;

pub(crate) const CL_PROFILING_COMMAND_QUEUED: cl_profiling_info = 0x1280;
pub(crate) const CL_PROFILING_COMMAND_SUBMIT: cl_profiling_info = 0x1281;
pub(crate) const CL_PROFILING_COMMAND_START: cl_profiling_info = 0x1282;
pub(crate) const CL_PROFILING_COMMAND_END: cl_profiling_info = 0x1283;

pub(crate) const CL_LAYER_API_VERSION: cl_layer_info = 0x4240;

pub(crate) const CL_LAYER_API_VERSION_100: cl_layer_api_version = 100;
