//! Moves bytes between the host and the device. Every transfer blocks, and has its size checked.

use super::api::{
    CL_INVALID_OPERATION, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_SUCCESS, CL_TRUE,
};
use super::memory::{DEFAULT_FLAGS, Memory};
use super::session::DeviceSession;
use super::status::check;
use crate::support::error::{Error, Result};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// The first pixel of an image.
const ORIGIN: &[usize; 3] = &[0; 3];
/// As a row or slice pitch, this says that there are no gaps.
const PACKED: usize = 0;

/// What the host will do with a mapped buffer.
#[derive(Clone, Copy)]
pub(crate) enum MapAccess {
    Read,
    /// Write all of it, so the driver need not fetch what it holds.
    Overwrite,
}

impl DeviceSession {
    /// A buffer that holds `bytes`.
    pub(crate) fn create_buffer_with(&self, bytes: &[u8]) -> Result<Memory> {
        let buffer = self.create_buffer(bytes.len() as u64, DEFAULT_FLAGS)?;
        self.write(&buffer, bytes)?;
        Ok(buffer)
    }

    pub(crate) fn read(&self, memory: &Memory) -> Result<Vec<u8>> {
        let mut bytes = vec![0; memory.size];
        self.read_into(memory, &mut bytes)?;
        Ok(bytes)
    }

    /// Copies from the device into `bytes`. A buffer's first `bytes.len()` bytes are read. An image
    /// is read whole, so `bytes` must have room for it.
    pub(crate) fn read_into(&self, memory: &Memory, bytes: &mut [u8]) -> Result<()> {
        let cl = self.cl;
        let queue = self.queue.handle();
        let object = memory.object.handle();
        let size = bytes.len();
        let host = bytes.as_mut_ptr().cast();
        let status = match &memory.image {
            Some(_) if size < memory.size => CL_INVALID_OPERATION,
            // SAFETY: the handles are alive, `host` can take the whole image, and the call blocks.
            Some(image) => unsafe {
                cl.clEnqueueReadImage(
                    queue,
                    object,
                    CL_TRUE,
                    ORIGIN.as_ptr(),
                    image.region.as_ptr(),
                    PACKED,
                    PACKED,
                    host,
                    0,
                    null(),
                    null_mut(),
                )
            }?,
            // SAFETY: the handles are alive, `host` has `size` bytes, and the call blocks.
            None => unsafe {
                cl.clEnqueueReadBuffer(queue, object, CL_TRUE, 0, size, host, 0, null(), null_mut())
            }?,
        };
        check(status, "read from the device")
    }

    /// Copies `bytes` to the start of `memory`. A buffer may be filled in part, but refuses more
    /// bytes than it holds. An image must be filled whole, and ignores any further bytes.
    pub(crate) fn write(&self, memory: &Memory, bytes: &[u8]) -> Result<()> {
        let cl = self.cl;
        let queue = self.queue.handle();
        let object = memory.object.handle();
        let size = bytes.len();
        let host = bytes.as_ptr().cast();
        let status = match &memory.image {
            // SAFETY: the handles are alive, `host` has the whole image, and the call blocks.
            Some(image) if size >= memory.size => unsafe {
                cl.clEnqueueWriteImage(
                    queue,
                    object,
                    CL_TRUE,
                    ORIGIN.as_ptr(),
                    image.region.as_ptr(),
                    PACKED,
                    PACKED,
                    host,
                    0,
                    null(),
                    null_mut(),
                )
            },
            // SAFETY: the handles are alive, `host` has `size` bytes, and the call blocks.
            None if size <= memory.size => unsafe {
                cl.clEnqueueWriteBuffer(
                    queue,
                    object,
                    CL_TRUE,
                    0,
                    size,
                    host,
                    0,
                    null(),
                    null_mut(),
                )
            },
            _ => Err(Error::failed(format!(
                "the data has {size} bytes, and the memory holds {}",
                memory.size
            ))),
        }?;
        check(status, "write to the device")
    }

    /// Lends a buffer's bytes to `work`.
    pub(crate) fn with_mapped<T>(
        &self,
        buffer: &Memory,
        access: MapAccess,
        work: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T> {
        let start = self.map(buffer, access)?;
        // SAFETY: the driver has mapped the whole buffer there, and `work` cannot keep the slice.
        let result = work(unsafe { std::slice::from_raw_parts_mut(start.cast(), buffer.size) });

        let cl = self.cl;
        let queue = self.queue.handle();
        // SAFETY: the handles are alive, and `start` is this buffer's mapping.
        let status = unsafe {
            cl.clEnqueueUnmapMemObject(queue, buffer.object.handle(), start, 0, null(), null_mut())
        }?;
        check(status, "unmap the buffer")?;
        self.finish()?;
        Ok(result)
    }

    fn map(&self, buffer: &Memory, access: MapAccess) -> Result<*mut c_void> {
        let flags = match access {
            MapAccess::Read => CL_MAP_READ,
            MapAccess::Overwrite => CL_MAP_WRITE_INVALIDATE_REGION,
        };
        let mut status = CL_SUCCESS;
        // SAFETY: the handles are alive, and `status` may be written.
        let start = unsafe {
            self.cl.clEnqueueMapBuffer(
                self.queue.handle(),
                buffer.object.handle(),
                CL_TRUE,
                flags,
                0,
                buffer.size,
                0,
                null(),
                null_mut(),
                &raw mut status,
            )
        }?;
        check(status, "map the buffer")?;
        Ok(start)
    }
}
