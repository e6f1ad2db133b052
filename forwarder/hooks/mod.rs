//! What each function does. One that is not named here goes straight to the driver.
//!
//! A hook has the name, the parameters and the safety contract of the OpenCL function that it
//! stands in for. It passes the program's arguments on, unless it says otherwise.

mod allocations;
mod dispatches;
mod extensions;
mod kernels;
mod programs;
mod queues;
mod samplers;
mod transfers;
mod user_events;
mod waits;

// A name that is imported one by one hides the same name from this glob.
#[allow(
    clippy::wildcard_imports,
    reason = "these are all the functions without a hook"
)]
pub(crate) use crate::real::*;

pub(crate) use allocations::{
    clCreateBuffer, clCreateBufferWithProperties, clCreateImage, clCreateImage2D, clCreateImage3D,
    clCreateImageWithProperties, clCreateSubBuffer, clSVMAlloc,
};
pub(crate) use dispatches::{clEnqueueNDRangeKernel, clEnqueueTask};
pub(crate) use extensions::{
    clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform,
};
pub(crate) use kernels::{
    clCloneKernel, clCreateKernel, clCreateKernelsInProgram, clSetKernelArg,
    clSetKernelArgSVMPointer, clSetKernelExecInfo,
};
pub(crate) use programs::{
    clBuildProgram, clCompileProgram, clCreateProgramWithBinary, clCreateProgramWithSource,
    clLinkProgram,
};
pub(crate) use queues::{
    clCreateCommandQueue, clCreateCommandQueueWithProperties, clGetCommandQueueInfo,
    clGetEventProfilingInfo,
};
pub(crate) use samplers::{clCreateSampler, clCreateSamplerWithProperties};
pub(crate) use transfers::{
    clEnqueueCopyBuffer, clEnqueueCopyBufferRect, clEnqueueCopyBufferToImage, clEnqueueCopyImage,
    clEnqueueCopyImageToBuffer, clEnqueueFillBuffer, clEnqueueFillImage, clEnqueueMapBuffer,
    clEnqueueMapImage, clEnqueueReadBuffer, clEnqueueReadBufferRect, clEnqueueReadImage,
    clEnqueueSVMMap, clEnqueueSVMMemFill, clEnqueueSVMMemcpy, clEnqueueSVMUnmap,
    clEnqueueUnmapMemObject, clEnqueueWriteBuffer, clEnqueueWriteBufferRect, clEnqueueWriteImage,
};
pub(crate) use user_events::{clCreateUserEvent, clSetUserEventStatus};
pub(crate) use waits::{
    clFinish, clGetEventInfo, clReleaseCommandQueue, clReleaseContext, clSetEventCallback,
    clWaitForEvents,
};
