//! An open device. The files beside this one add the methods for each kind of object.

use super::api::{CL_QUEUE_PROFILING_ENABLE, cl_command_queue, cl_context};
use super::device::Device;
use super::library::OpenClLibrary;
use super::owned::Owned;
use super::status::check;
use crate::support::error::Result;
use std::ptr::{null, null_mut};

/// A context on one device, with one in-order queue.
pub(crate) struct DeviceSession {
    // The queue comes first, so that it is released before its context.
    pub(super) queue: Owned<cl_command_queue>,
    pub(super) context: Owned<cl_context>,
    pub device: Device,
    /// Whether the queue profiles. If not, kernels are timed by the host's clock.
    pub has_device_clock: bool,
    pub(super) cl: &'static OpenClLibrary,
}

impl DeviceSession {
    pub(crate) fn open(device: Device) -> Result<Self> {
        let cl = device.platform.library;
        // SAFETY: the list has one device, of this library, and there is no callback.
        let context = unsafe {
            Owned::create(cl, "open the device", |errcode_ret| {
                let devices = &raw const device.handle;
                cl.clCreateContext(null(), 1, devices, null(), null_mut(), errcode_ret)
            })
        }?;
        // SAFETY: the context is alive, and this is its device.
        let create_queue = |properties| unsafe {
            Owned::create(cl, "make a queue", |errcode_ret| {
                cl.clCreateCommandQueue(context.handle(), device.handle, properties, errcode_ret)
            })
        };
        let profiling_queue = create_queue(CL_QUEUE_PROFILING_ENABLE);
        let has_device_clock = profiling_queue.is_ok();
        let queue = profiling_queue.or_else(|_| create_queue(0))?;
        Ok(Self {
            queue,
            context,
            device,
            has_device_clock,
            cl,
        })
    }

    /// What the user must know of this session's times, if anything.
    pub(crate) fn clock_warning(&self) -> Option<&'static str> {
        (!self.has_device_clock).then_some(
            "the driver has no profiling queues, so kernels are timed by the host's clock, \
             with the cost of starting and awaiting each",
        )
    }

    pub(crate) fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        let status = unsafe { self.cl.clFlush(self.queue.handle()) }?;
        check(status, "flush the queue")
    }

    pub(crate) fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        let status = unsafe { self.cl.clFinish(self.queue.handle()) }?;
        check(status, "wait for the device")
    }
}

impl Drop for DeviceSession {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}
