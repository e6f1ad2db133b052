//! An open device. The files beside this one add the methods for each kind of object.

use super::api::{CL_QUEUE_PROFILING_ENABLE, cl_command_queue, cl_context};
use super::device::Device;
use super::library::OpenClLibrary;
use super::owned::Owned;
use super::status::check;
use crate::support::error::Result;
use std::ptr::{null, null_mut};

/// A context on one device, with one in-order queue that profiles.
pub(crate) struct DeviceSession {
    // The queue comes first, so that it is released before its context.
    pub(super) queue: Owned<cl_command_queue>,
    pub(super) context: Owned<cl_context>,
    pub device: Device,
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
        let queue = unsafe {
            Owned::create(cl, "make a queue", |errcode_ret| {
                let properties = CL_QUEUE_PROFILING_ENABLE;
                cl.clCreateCommandQueue(context.handle(), device.handle, properties, errcode_ret)
            })
        }?;
        Ok(Self {
            queue,
            context,
            device,
            cl,
        })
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
