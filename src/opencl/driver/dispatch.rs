//! Runs kernels, and times them.

use super::api::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_SUCCESS,
    cl_event, cl_profiling_info, cl_uint, cl_ulong,
};
use super::kernel::Kernel;
use super::owned::Owned;
use super::session::DeviceSession;
use super::status::check;
use crate::support::error::{Error, Result};
use std::ptr::{null, null_mut};
use std::time::Instant;

/// The work-items of a dispatch, with a size for each dimension.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct NdRange {
    pub global: Vec<usize>,
    /// Empty, or as long as `global`.
    pub local: Vec<usize>,
    /// Empty, or as long as `global`.
    pub offset: Vec<usize>,
}

/// When a kernel ran, in seconds from the moment that it was queued.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DispatchTimes {
    pub start: f64,
    pub end: f64,
}

impl DeviceSession {
    /// Enqueues the kernel, and does not wait.
    pub(crate) fn run(&self, kernel: &Kernel, range: &NdRange) -> Result<()> {
        self.enqueue(kernel, range, None)
    }

    /// Runs the kernel, waits for it, and returns when it started and ended on the device. To the
    /// host's clock, it starts as it is queued.
    pub(crate) fn time(&self, kernel: &Kernel, range: &NdRange) -> Result<DispatchTimes> {
        if self.has_device_clock {
            return self.time_on_device(kernel, range);
        }
        self.finish()?;
        let queued = Instant::now();
        self.run(kernel, range)?;
        self.finish()?;
        Ok(DispatchTimes {
            start: 0.0,
            end: queued.elapsed().as_secs_f64(),
        })
    }

    fn time_on_device(&self, kernel: &Kernel, range: &NdRange) -> Result<DispatchTimes> {
        let mut handle = cl_event::default();
        self.enqueue(kernel, range, Some(&mut handle))?;
        // SAFETY: a successful enqueue gives us a reference to its event.
        let event = unsafe { Owned::new(self.cl, handle) };
        // SAFETY: the list has one event, which is alive.
        let status = unsafe { self.cl.clWaitForEvents(1, &raw const handle) }?;
        check(status, "wait for the kernel")?;

        let queued = self.timestamp(&event, CL_PROFILING_COMMAND_QUEUED)?;
        let start = self.timestamp(&event, CL_PROFILING_COMMAND_START)?;
        let end = self.timestamp(&event, CL_PROFILING_COMMAND_END)?;
        if start == 0 || end < start {
            return Err(Error::failed("the driver gave impossible timestamps"));
        }
        // The `min` guards against a driver that dates the queueing after the start.
        let seconds_since_queued = |time: u64| (time - queued.min(start)) as f64 / 1e9;
        Ok(DispatchTimes {
            start: seconds_since_queued(start),
            end: seconds_since_queued(end),
        })
    }

    fn enqueue(
        &self,
        kernel: &Kernel,
        range: &NdRange,
        event: Option<&mut cl_event>,
    ) -> Result<()> {
        let dimensions = range.global.len();
        let pointer_or_null = |sizes: &[usize]| {
            if sizes.len() == dimensions {
                sizes.as_ptr()
            } else {
                null()
            }
        };
        // SAFETY: the handles are alive, the kernel keeps its arguments alive, and each list of
        // sizes is null or has one for each dimension.
        let status = unsafe {
            self.cl.clEnqueueNDRangeKernel(
                self.queue.handle(),
                kernel.object.handle(),
                dimensions.try_into().unwrap_or(cl_uint::MAX),
                pointer_or_null(&range.offset),
                range.global.as_ptr(),
                pointer_or_null(&range.local),
                0,
                null(),
                event.map_or(null_mut(), std::ptr::from_mut),
            )
        }?;
        // Callers time this function, so the message is made only when it is needed.
        if status == CL_SUCCESS {
            return Ok(());
        }
        check(status, &format!("run {}", kernel.name))
    }

    /// Nanoseconds on the device's clock.
    fn timestamp(
        &self,
        event: &Owned<cl_event>,
        param_name: cl_profiling_info,
    ) -> Result<cl_ulong> {
        let cl = self.cl;
        let mut time: cl_ulong = 0;
        let size = size_of_val(&time);
        let value = (&raw mut time).cast();
        // SAFETY: the event is alive, and `value` has this size.
        let status = unsafe {
            cl.clGetEventProfilingInfo(event.handle(), param_name, size, value, null_mut())
        }?;
        check(status, "time the kernel")?;
        Ok(time)
    }
}
