//! What each function does. One that is not named here goes straight to the driver.

mod dispatches;
mod memory;
mod objects;
mod programs;
mod queues;
mod transfers;

pub(crate) use crate::real::*;
pub(crate) use dispatches::{
    clEnqueueNDRangeKernel, clEnqueueTask, clGetExtensionFunctionAddress,
    clGetExtensionFunctionAddressForPlatform,
};
pub(crate) use memory::{
    clCreateBuffer, clCreateBufferWithProperties, clCreateImage, clCreateImage2D, clCreateImage3D,
    clCreateImageWithProperties, clSVMAlloc,
};
pub(crate) use objects::{
    clCreateSampler, clCreateSamplerWithProperties, clCreateSubBuffer, clCreateUserEvent,
    clSetKernelArgSVMPointer, clSetKernelExecInfo, clSetUserEventStatus,
};
pub(crate) use programs::{
    clBuildProgram, clCloneKernel, clCompileProgram, clCreateKernel, clCreateKernelsInProgram,
    clCreateProgramWithBinary, clCreateProgramWithSource, clLinkProgram, clSetKernelArg,
};
pub(crate) use queues::{
    clCreateCommandQueue, clCreateCommandQueueWithProperties, clFinish, clGetCommandQueueInfo,
    clGetEventInfo, clGetEventProfilingInfo, clReleaseCommandQueue, clReleaseContext,
    clSetEventCallback, clWaitForEvents,
};
pub(crate) use transfers::{
    clEnqueueCopyBuffer, clEnqueueCopyBufferRect, clEnqueueCopyBufferToImage, clEnqueueCopyImage,
    clEnqueueCopyImageToBuffer, clEnqueueFillBuffer, clEnqueueFillImage, clEnqueueMapBuffer,
    clEnqueueMapImage, clEnqueueReadBuffer, clEnqueueReadBufferRect, clEnqueueReadImage,
    clEnqueueSVMMap, clEnqueueSVMMemFill, clEnqueueSVMMemcpy, clEnqueueSVMUnmap,
    clEnqueueUnmapMemObject, clEnqueueWriteBuffer, clEnqueueWriteBufferRect, clEnqueueWriteImage,
};
