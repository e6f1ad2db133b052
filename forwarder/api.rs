//! OpenCL's functions as the ABI sees them.

/// A pointer, a handle or a `size_t`.
pub(crate) type W = usize;
pub(crate) type U = u32;
pub(crate) type L = u64;

pub(crate) type Status = i32;
/// Returned by a function whose last argument receives the status.
pub(crate) type Object = usize;
pub(crate) type Address = usize;
pub(crate) type Nothing = ();

pub(crate) const INVALID_OPERATION: Status = -59;

/// The length of the ICD dispatch table of OpenCL 3.0.
pub(crate) const SLOTS: usize = 149;

/// Gives `$then!` every function that a Linux loader exports, each after its slot in that table.
macro_rules! opencl_functions {
    ($then:ident) => {
        $then! {
            0 clGetPlatformIDs(U W W) -> Status;
            1 clGetPlatformInfo(W U W W W) -> Status;
            2 clGetDeviceIDs(W L U W W) -> Status;
            3 clGetDeviceInfo(W U W W W) -> Status;
            4 clCreateContext(W U W W W W) -> Object;
            5 clCreateContextFromType(W L W W W) -> Object;
            6 clRetainContext(W) -> Status;
            7 clReleaseContext(W) -> Status;
            8 clGetContextInfo(W U W W W) -> Status;
            9 clCreateCommandQueue(W W L W) -> Object;
            10 clRetainCommandQueue(W) -> Status;
            11 clReleaseCommandQueue(W) -> Status;
            12 clGetCommandQueueInfo(W U W W W) -> Status;
            13 clSetCommandQueueProperty(W L U W) -> Status;
            14 clCreateBuffer(W L W W W) -> Object;
            15 clCreateImage2D(W L W W W W W W) -> Object;
            16 clCreateImage3D(W L W W W W W W W W) -> Object;
            17 clRetainMemObject(W) -> Status;
            18 clReleaseMemObject(W) -> Status;
            19 clGetSupportedImageFormats(W L U U W W) -> Status;
            20 clGetMemObjectInfo(W U W W W) -> Status;
            21 clGetImageInfo(W U W W W) -> Status;
            22 clCreateSampler(W U U U W) -> Object;
            23 clRetainSampler(W) -> Status;
            24 clReleaseSampler(W) -> Status;
            25 clGetSamplerInfo(W U W W W) -> Status;
            26 clCreateProgramWithSource(W U W W W) -> Object;
            27 clCreateProgramWithBinary(W U W W W W W) -> Object;
            28 clRetainProgram(W) -> Status;
            29 clReleaseProgram(W) -> Status;
            30 clBuildProgram(W U W W W W) -> Status;
            31 clUnloadCompiler() -> Status;
            32 clGetProgramInfo(W U W W W) -> Status;
            33 clGetProgramBuildInfo(W W U W W W) -> Status;
            34 clCreateKernel(W W W) -> Object;
            35 clCreateKernelsInProgram(W U W W) -> Status;
            36 clRetainKernel(W) -> Status;
            37 clReleaseKernel(W) -> Status;
            38 clSetKernelArg(W U W W) -> Status;
            39 clGetKernelInfo(W U W W W) -> Status;
            40 clGetKernelWorkGroupInfo(W W U W W W) -> Status;
            41 clWaitForEvents(U W) -> Status;
            42 clGetEventInfo(W U W W W) -> Status;
            43 clRetainEvent(W) -> Status;
            44 clReleaseEvent(W) -> Status;
            45 clGetEventProfilingInfo(W U W W W) -> Status;
            46 clFlush(W) -> Status;
            47 clFinish(W) -> Status;
            48 clEnqueueReadBuffer(W W U W W W U W W) -> Status;
            49 clEnqueueWriteBuffer(W W U W W W U W W) -> Status;
            50 clEnqueueCopyBuffer(W W W W W W U W W) -> Status;
            51 clEnqueueReadImage(W W U W W W W W U W W) -> Status;
            52 clEnqueueWriteImage(W W U W W W W W U W W) -> Status;
            53 clEnqueueCopyImage(W W W W W W U W W) -> Status;
            54 clEnqueueCopyImageToBuffer(W W W W W W U W W) -> Status;
            55 clEnqueueCopyBufferToImage(W W W W W W U W W) -> Status;
            56 clEnqueueMapBuffer(W W U L W W U W W W) -> Object;
            57 clEnqueueMapImage(W W U L W W W W U W W W) -> Object;
            58 clEnqueueUnmapMemObject(W W W U W W) -> Status;
            59 clEnqueueNDRangeKernel(W W U W W W U W W) -> Status;
            60 clEnqueueTask(W W U W W) -> Status;
            61 clEnqueueNativeKernel(W W W W U W W U W W) -> Status;
            62 clEnqueueMarker(W W) -> Status;
            63 clEnqueueWaitForEvents(W U W) -> Status;
            64 clEnqueueBarrier(W) -> Status;
            65 clGetExtensionFunctionAddress(W) -> Address;
            66 clCreateFromGLBuffer(W L U W) -> Object;
            67 clCreateFromGLTexture2D(W L U U U W) -> Object;
            68 clCreateFromGLTexture3D(W L U U U W) -> Object;
            69 clCreateFromGLRenderbuffer(W L U W) -> Object;
            70 clGetGLObjectInfo(W W W) -> Status;
            71 clGetGLTextureInfo(W U W W W) -> Status;
            72 clEnqueueAcquireGLObjects(W U W U W W) -> Status;
            73 clEnqueueReleaseGLObjects(W U W U W W) -> Status;
            74 clGetGLContextInfoKHR(W U W W W) -> Status;
            81 clSetEventCallback(W U W W) -> Status;
            82 clCreateSubBuffer(W L U W W) -> Object;
            83 clSetMemObjectDestructorCallback(W W W) -> Status;
            84 clCreateUserEvent(W W) -> Object;
            85 clSetUserEventStatus(W U) -> Status;
            86 clEnqueueReadBufferRect(W W U W W W W W W W W U W W) -> Status;
            87 clEnqueueWriteBufferRect(W W U W W W W W W W W U W W) -> Status;
            88 clEnqueueCopyBufferRect(W W W W W W W W W W U W W) -> Status;
            89 clCreateSubDevicesEXT(W W U W W) -> Status;
            90 clRetainDeviceEXT(W) -> Status;
            91 clReleaseDeviceEXT(W) -> Status;
            92 clCreateEventFromGLsyncKHR(W W W) -> Object;
            93 clCreateSubDevices(W W U W W) -> Status;
            94 clRetainDevice(W) -> Status;
            95 clReleaseDevice(W) -> Status;
            96 clCreateImage(W L W W W W) -> Object;
            97 clCreateProgramWithBuiltInKernels(W U W W W) -> Object;
            98 clCompileProgram(W U W W U W W W W) -> Status;
            99 clLinkProgram(W U W W U W W W W) -> Object;
            100 clUnloadPlatformCompiler(W) -> Status;
            101 clGetKernelArgInfo(W U U W W W) -> Status;
            102 clEnqueueFillBuffer(W W W W W W U W W) -> Status;
            103 clEnqueueFillImage(W W W W W U W W) -> Status;
            104 clEnqueueMigrateMemObjects(W U W L U W W) -> Status;
            105 clEnqueueMarkerWithWaitList(W U W W) -> Status;
            106 clEnqueueBarrierWithWaitList(W U W W) -> Status;
            107 clGetExtensionFunctionAddressForPlatform(W W) -> Address;
            108 clCreateFromGLTexture(W L U U U W) -> Object;
            119 clCreateFromEGLImageKHR(W W W L W W) -> Object;
            120 clEnqueueAcquireEGLObjectsKHR(W U W U W W) -> Status;
            121 clEnqueueReleaseEGLObjectsKHR(W U W U W W) -> Status;
            122 clCreateEventFromEGLSyncKHR(W W W W) -> Object;
            123 clCreateCommandQueueWithProperties(W W W W) -> Object;
            124 clCreatePipe(W L U U W W) -> Object;
            125 clGetPipeInfo(W U W W W) -> Status;
            126 clSVMAlloc(W L W U) -> Address;
            127 clSVMFree(W W) -> Nothing;
            128 clEnqueueSVMFree(W U W W W U W W) -> Status;
            129 clEnqueueSVMMemcpy(W U W W W U W W) -> Status;
            130 clEnqueueSVMMemFill(W W W W W U W W) -> Status;
            131 clEnqueueSVMMap(W U L W W U W W) -> Status;
            132 clEnqueueSVMUnmap(W W U W W) -> Status;
            133 clCreateSamplerWithProperties(W W W) -> Object;
            134 clSetKernelArgSVMPointer(W U W) -> Status;
            135 clSetKernelExecInfo(W U W W) -> Status;
            136 clGetKernelSubGroupInfoKHR(W W U W W W W W) -> Status;
            137 clCloneKernel(W W) -> Object;
            138 clCreateProgramWithIL(W W W W) -> Object;
            139 clEnqueueSVMMigrateMem(W U W W L U W W) -> Status;
            140 clGetDeviceAndHostTimer(W W W) -> Status;
            141 clGetHostTimer(W W) -> Status;
            142 clGetKernelSubGroupInfo(W W U W W W W W) -> Status;
            143 clSetDefaultDeviceCommandQueue(W W W) -> Status;
            144 clSetProgramReleaseCallback(W W W) -> Status;
            145 clSetProgramSpecializationConstant(W U W W) -> Status;
            146 clCreateBufferWithProperties(W W L W W W) -> Object;
            147 clCreateImageWithProperties(W W L W W W W) -> Object;
            148 clSetContextDestructorCallback(W W W) -> Status;
        }
    };
}

/// Names the arguments of one function for `$then!`.
macro_rules! with_names {
    ($then:ident $function:tt $($type:ident)*) => {
        with_names!(@ $then $function [] [a b c d e f g h i j k l m n] $($type)*);
    };
    (@ $then:ident $function:tt [$($named:tt)*] [$name:ident $($names:ident)*] $type:ident $($types:ident)*) => {
        with_names!(@ $then $function [$($named)* $name: $type,] [$($names)*] $($types)*);
    };
    (@ $then:ident $function:tt $named:tt $unused:tt) => {
        $then!($function $named);
    };
}
