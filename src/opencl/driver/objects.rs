//! A context with its queue, and the objects in it, behind checked sizes.
//! A kernel that strays outside its memory can still crash a CPU driver, and with it this process.
#![allow(
    unsafe_code,
    reason = "every call has live handles, and host memory of the size that it states"
)]

use super::api::*;
use super::library::{Device, Library, ask, check, failure, number, text};
use crate::support::error::Result;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CString;
use std::rc::Rc;

struct Handle {
    library: &'static Library,
    raw: W,
    release: unsafe fn(&Library, W) -> Result<Status>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        let _ = unsafe { (self.release)(self.library, self.raw) };
    }
}

/// `make` is given the place for its status.
fn create(
    library: &'static Library,
    doing: &str,
    release: unsafe fn(&Library, W) -> Result<Status>,
    make: impl FnOnce(W) -> Result<W>,
) -> Result<Handle> {
    let mut status: Status = 0;
    let raw = make(&raw mut status as W)?;
    check(status, doing).map(|()| Handle {
        library,
        raw,
        release,
    })
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| failure("OpenCL takes no NUL in a name or in options"))
}

pub(crate) struct Session {
    queue: Handle,
    context: Handle,
    pub device: Device,
    cl: &'static Library,
}

pub(crate) struct Program(Handle);
pub(crate) struct Sampler(Handle);

pub(crate) struct Kernel {
    handle: Handle,
    pub name: String,
    /// OpenCL does not keep a kernel's arguments alive.
    bound: RefCell<BTreeMap<U, Argument>>,
}

pub(crate) struct Memory {
    handle: Handle,
    /// An image's is that of its pixels, packed.
    pub size: usize,
    pub image: Option<Image>,
    /// The memory that it is a view of.
    pub over: Option<Rc<Memory>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Image {
    pub kind: U,
    pub order: U,
    pub channel: U,
    pub region: [usize; 3],
}

#[derive(Clone)]
pub(crate) enum Argument {
    Bytes(Vec<u8>),
    Local(usize),
    Null,
    Memory(Rc<Memory>),
    Sampler(Rc<Sampler>),
}

impl From<&Rc<Memory>> for Argument {
    fn from(memory: &Rc<Memory>) -> Self {
        Self::Memory(memory.clone())
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Range {
    pub global: Vec<usize>,
    /// Empty, or as long as `global`.
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

/// In seconds from the moment that a dispatch was queued.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Timing {
    pub start: f64,
    pub end: f64,
}

impl Session {
    pub(crate) fn open(device: Device) -> Result<Self> {
        let (cl, handle) = (device.platform.library, device.handle);
        let context = create(
            cl,
            "open the device",
            Library::clReleaseContext,
            |status| unsafe { cl.clCreateContext(0, 1, &raw const handle as W, 0, 0, status) },
        )?;
        let queue = create(
            cl,
            "make a queue",
            Library::clReleaseCommandQueue,
            |status| unsafe { cl.clCreateCommandQueue(context.raw, handle, 2, status) },
        )?;
        Ok(Self {
            queue,
            context,
            device,
            cl,
        })
    }

    /// The error holds the build log.
    pub(crate) fn program(&self, code: &[u8], is_binary: bool, options: &str) -> Result<Program> {
        let (cl, device, pointer, length, options) = (
            self.cl,
            self.device.handle,
            code.as_ptr(),
            code.len(),
            c_string(options)?,
        );
        if code.is_empty() {
            return Err(failure("the program is empty"));
        }
        let program = create(
            cl,
            "load the program",
            Library::clReleaseProgram,
            |status| unsafe {
                match is_binary {
                    true => cl.clCreateProgramWithBinary(
                        self.context.raw,
                        1,
                        &raw const device as W,
                        &raw const length as W,
                        &raw const pointer as W,
                        0,
                        status,
                    ),
                    false => cl.clCreateProgramWithSource(
                        self.context.raw,
                        1,
                        &raw const pointer as W,
                        &raw const length as W,
                        status,
                    ),
                }
            },
        )?;
        let options = if options.is_empty() {
            0
        } else {
            options.as_ptr() as W
        };
        check(
            unsafe { cl.clBuildProgram(program.raw, 1, &raw const device as W, options, 0, 0) }?,
            "build the program",
        )
        .map_err(|error| {
            let log = text(ask(|room, place, length| unsafe {
                cl.clGetProgramBuildInfo(program.raw, device, 0x1183, room, place, length)
            }));
            failure(format!("{error}\n{}", errors_of(&log)))
        })?;
        Ok(Program(program))
    }

    pub(crate) fn binary(&self, program: &Program) -> Result<Vec<u8>> {
        let size = number(&ask(|room, place, length| unsafe {
            self.cl
                .clGetProgramInfo(program.0.raw, 0x1165, room, place, length)
        }));
        let mut binary = vec![0u8; size as usize];
        let pointer = binary.as_mut_ptr();
        check(
            unsafe {
                self.cl.clGetProgramInfo(
                    program.0.raw,
                    0x1166,
                    size_of::<W>(),
                    &raw const pointer as W,
                    0,
                )
            }?,
            "get the binary",
        )
        .map(|()| binary)
    }

    pub(crate) fn kernel_names(&self, program: &Program) -> Vec<String> {
        text(ask(|room, place, length| unsafe {
            self.cl
                .clGetProgramInfo(program.0.raw, 0x1168, room, place, length)
        }))
        .split(';')
        .map(Into::into)
        .collect()
    }

    pub(crate) fn kernel(&self, program: &Program, name: &str) -> Result<Kernel> {
        let c_name = c_string(name)?;
        let make = |status| unsafe {
            self.cl
                .clCreateKernel(program.0.raw, c_name.as_ptr() as W, status)
        };
        Ok(Kernel {
            handle: create(
                self.cl,
                &format!("make the kernel `{name}`"),
                Library::clReleaseKernel,
                make,
            )?,
            name: name.into(),
            bound: RefCell::default(),
        })
    }

    /// Not `clCloneKernel`, which drivers before OpenCL 2.1 lack.
    pub(crate) fn clone_kernel(&self, kernel: &Kernel) -> Result<Kernel> {
        let raw = number(&ask(|room, place, length| unsafe {
            self.cl
                .clGetKernelInfo(kernel.handle.raw, 0x1194, room, place, length)
        })) as W;
        let copy = self.kernel(
            &Program(Handle {
                library: self.cl,
                raw,
                release: |_, _| Ok(0),
            }),
            &kernel.name,
        )?;
        kernel
            .bound
            .borrow()
            .iter()
            .try_for_each(|(index, argument)| self.bind(&copy, *index, argument.clone()))
            .map(|()| copy)
    }

    pub(crate) fn largest_group(&self, kernel: &Kernel) -> usize {
        number(&ask(|room, place, length| unsafe {
            self.cl.clGetKernelWorkGroupInfo(
                kernel.handle.raw,
                self.device.handle,
                0x11b0,
                room,
                place,
                length,
            )
        }))
        .max(1) as usize
    }

    pub(crate) fn bind(&self, kernel: &Kernel, index: U, argument: Argument) -> Result<()> {
        let (raw, null): (_, W) = (kernel.handle.raw, 0);
        // A driver takes any bytes of a pointer's size for a handle, and crashes on them.
        let about = |key: U| {
            ask(|room, place, length| unsafe {
                self.cl
                    .clGetKernelArgInfo(raw, index, key, room, place, length)
            })
        };
        let takes_object = || {
            [0x119b, 0x119d].contains(&number(&about(0x1196))) || text(about(0x1198)) == "sampler_t"
        };
        if matches!(&argument, Argument::Bytes(bytes) if bytes.iter().any(|byte| *byte != 0))
            && takes_object()
        {
            return Err(failure(format!(
                "argument {index} of {} is memory or a sampler, not plain data",
                kernel.name
            ))
            .help("make a buffer of it: buffer(DATA)"));
        }
        let (size, value) = match &argument {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr() as W),
            Argument::Local(size) => (*size, 0),
            Argument::Null => (size_of::<W>(), &raw const null as W),
            Argument::Memory(memory) => (size_of::<W>(), &raw const memory.handle.raw as W),
            Argument::Sampler(sampler) => (size_of::<W>(), &raw const sampler.0.raw as W),
        };
        check(
            unsafe { self.cl.clSetKernelArg(raw, index, size, value) }?,
            &format!("set argument {index} of {}", kernel.name),
        )?;
        kernel.bound.borrow_mut().insert(index, argument);
        Ok(())
    }

    /// Its first arguments, in order.
    pub(crate) fn bind_all<const N: usize>(
        &self,
        kernel: &Kernel,
        arguments: [Argument; N],
    ) -> Result<()> {
        arguments
            .into_iter()
            .zip(0..)
            .try_for_each(|(argument, index)| self.bind(kernel, index, argument))
    }

    pub(crate) fn hint(&self, kernel: &Kernel, key: U, value: &[u8]) -> Result<()> {
        check(
            unsafe {
                self.cl.clSetKernelExecInfo(
                    kernel.handle.raw,
                    key,
                    value.len(),
                    value.as_ptr() as W,
                )
            }?,
            "give the hint",
        )
    }

    pub(crate) fn sampler(&self, [is_normalized, addressing, filter]: [U; 3]) -> Result<Sampler> {
        create(
            self.cl,
            "make the sampler",
            Library::clReleaseSampler,
            |status| unsafe {
                self.cl
                    .clCreateSampler(self.context.raw, is_normalized, addressing, filter, status)
            },
        )
        .map(Sampler)
    }

    fn check_size(&self, size: u64) -> Result<usize> {
        let largest = self.device.number(Device::LARGEST_ALLOCATION);
        usize::try_from(size)
            .ok()
            .filter(|_| (1..=largest).contains(&size))
            .ok_or_else(|| {
                failure(format!(
                    "{size} bytes cannot be allocated: this device takes from 1 to {largest}"
                ))
            })
    }

    pub(crate) fn buffer(&self, size: u64, flags: L) -> Result<Memory> {
        let size = self.check_size(size)?;
        let handle = create(
            self.cl,
            "make the buffer",
            Library::clReleaseMemObject,
            |status| unsafe {
                self.cl
                    .clCreateBuffer(self.context.raw, flags, size, 0, status)
            },
        )?;
        Ok(Memory {
            handle,
            size,
            image: None,
            over: None,
        })
    }

    pub(crate) fn buffer_of(&self, bytes: &[u8]) -> Result<Memory> {
        self.buffer(bytes.len() as u64, 0)
            .and_then(|buffer| self.write(&buffer, bytes).map(|()| buffer))
    }

    pub(crate) fn sub_buffer(&self, buffer: Rc<Memory>, region: [usize; 2]) -> Result<Memory> {
        let make = |status| unsafe {
            self.cl
                .clCreateSubBuffer(buffer.handle.raw, 0, 0x1220, region.as_ptr() as W, status)
        };
        Ok(Memory {
            handle: create(
                self.cl,
                "make the sub-buffer",
                Library::clReleaseMemObject,
                make,
            )?,
            size: region[1],
            image: None,
            over: Some(buffer),
        })
    }

    /// `over` is a buffer for its pixels, with their row pitch.
    pub(crate) fn image(&self, image: Image, over: Option<(Rc<Memory>, usize)>) -> Result<Memory> {
        #[repr(C)]
        struct Description(U, [usize; 6], [U; 2], W);
        let [width, height, depth] = image.region;
        let pixels = self.check_size(
            image
                .region
                .iter()
                .fold(1u64, |all, side| all.saturating_mul(*side as u64)),
        )?;
        let (buffer, pitch) = over
            .as_ref()
            .map_or((0, 0), |(buffer, pitch)| (buffer.handle.raw, *pitch));
        let layers = if image.kind == 0x10f5 { height } else { depth };
        let (format, description) = (
            [image.order, image.channel],
            Description(
                image.kind,
                [width, height, depth, layers, pitch, 0],
                [0; 2],
                buffer,
            ),
        );
        // PoCL 3 ends the process instead of refusing.
        if over.is_some()
            && image.kind == 0x10f1
            && self.device.number(0x104a) == 0
            && !self
                .device
                .text(Device::EXTENSIONS)
                .contains("image2d_from_buffer")
        {
            return Err(failure("this device cannot make a 2-D image over a buffer"));
        }
        let make = |status| unsafe {
            self.cl.clCreateImage(
                self.context.raw,
                0,
                format.as_ptr() as W,
                &raw const description as W,
                0,
                status,
            )
        };
        let handle = create(self.cl, "make the image", Library::clReleaseMemObject, make)?;
        let element = number(&ask(|room, place, length| unsafe {
            self.cl
                .clGetImageInfo(handle.raw, 0x1111, room, place, length)
        }));
        Ok(Memory {
            size: self.check_size(element.saturating_mul(pixels as u64))?,
            handle,
            image: Some(image),
            over: over.map(|(buffer, _)| buffer),
        })
    }

    /// `host` has `length` bytes, which for an image are at least its size.
    unsafe fn transfer(
        &self,
        memory: &Memory,
        is_write: bool,
        host: W,
        length: usize,
    ) -> Result<Status> {
        let (cl, queue, raw, origin) = (self.cl, self.queue.raw, memory.handle.raw, [0usize; 3]);
        let of_image = if is_write {
            Library::clEnqueueWriteImage
        } else {
            Library::clEnqueueReadImage
        };
        let of_buffer = if is_write {
            Library::clEnqueueWriteBuffer
        } else {
            Library::clEnqueueReadBuffer
        };
        match memory
            .image
            .as_ref()
            .map(|image| image.region.as_ptr() as W)
        {
            Some(region) => unsafe {
                of_image(
                    cl,
                    queue,
                    raw,
                    1,
                    origin.as_ptr() as W,
                    region,
                    0,
                    0,
                    host,
                    0,
                    0,
                    0,
                )
            },
            None => unsafe { of_buffer(cl, queue, raw, 1, 0, length, host, 0, 0, 0) },
        }
    }

    pub(crate) fn read_into(&self, memory: &Memory, bytes: &mut [u8]) -> Result<()> {
        let status = match memory.image {
            Some(_) if bytes.len() < memory.size => INVALID_OPERATION,
            _ => unsafe { self.transfer(memory, false, bytes.as_mut_ptr() as W, bytes.len()) }?,
        };
        check(status, "read from the device")
    }

    pub(crate) fn read(&self, memory: &Memory) -> Result<Vec<u8>> {
        let mut bytes = vec![0; memory.size];
        self.read_into(memory, &mut bytes).map(|()| bytes)
    }

    /// A buffer takes fewer bytes than it holds, and an image ignores more.
    pub(crate) fn write(&self, memory: &Memory, bytes: &[u8]) -> Result<()> {
        let fits = if memory.image.is_some() {
            bytes.len() >= memory.size
        } else {
            bytes.len() <= memory.size
        };
        if !fits {
            return Err(failure(format!(
                "the data has {} bytes, and the memory holds {}",
                bytes.len(),
                memory.size
            )));
        }
        check(
            unsafe { self.transfer(memory, true, bytes.as_ptr() as W, bytes.len()) }?,
            "write to the device",
        )
    }

    /// Lends a buffer's bytes to `work`.
    pub(crate) fn mapped<T>(
        &self,
        buffer: &Memory,
        is_for_writing: bool,
        work: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T> {
        let (queue, raw, flags, mut status): (_, _, _, Status) = (
            self.queue.raw,
            buffer.handle.raw,
            if is_for_writing { 4 } else { 1 },
            0,
        );
        let address = unsafe {
            self.cl.clEnqueueMapBuffer(
                queue,
                raw,
                1,
                flags,
                0,
                buffer.size,
                0,
                0,
                0,
                &raw mut status as W,
            )
        }?;
        check(status, "map the buffer")?;
        let outcome =
            work(unsafe { std::slice::from_raw_parts_mut(address as *mut u8, buffer.size) });
        check(
            unsafe {
                self.cl
                    .clEnqueueUnmapMemObject(queue, raw, address, 0, 0, 0)
            }?,
            "unmap the buffer",
        )?;
        self.finish().map(|()| outcome)
    }

    fn enqueue(&self, kernel: &Kernel, range: &Range, event: W) -> Result<()> {
        let count = range.global.len();
        let [offset, global, local] = [&range.offset, &range.global, &range.local].map(|sizes| {
            if sizes.len() == count {
                sizes.as_ptr() as W
            } else {
                0
            }
        });
        match unsafe {
            self.cl.clEnqueueNDRangeKernel(
                self.queue.raw,
                kernel.handle.raw,
                count as U,
                offset,
                global,
                local,
                0,
                0,
                event,
            )
        }? {
            0 => Ok(()),
            status => check(status, &format!("run {}", kernel.name)),
        }
    }

    pub(crate) fn run(&self, kernel: &Kernel, range: &Range) -> Result<()> {
        self.enqueue(kernel, range, 0)
    }

    /// Runs it, and waits.
    pub(crate) fn time(&self, kernel: &Kernel, range: &Range) -> Result<Timing> {
        let mut raw: W = 0;
        self.enqueue(kernel, range, &raw mut raw as W)?;
        let _event = Handle {
            library: self.cl,
            raw,
            release: Library::clReleaseEvent,
        };
        check(
            unsafe { self.cl.clWaitForEvents(1, &raw const raw as W) }?,
            "wait for the kernel",
        )?;
        let stamp = |key: U| {
            let mut time = 0u64;
            check(
                unsafe {
                    self.cl
                        .clGetEventProfilingInfo(raw, key, 8, &raw mut time as W, 0)
                }?,
                "time the kernel",
            )
            .map(|()| time)
        };
        let (queued, start, end) = (stamp(0x1280)?, stamp(0x1282)?, stamp(0x1283)?);
        if start == 0 || end < start {
            return Err(failure("the driver gave impossible timestamps"));
        }
        let since = |time: u64| (time - queued.min(start)) as f64 / 1e9;
        Ok(Timing {
            start: since(start),
            end: since(end),
        })
    }

    pub(crate) fn flush(&self) -> Result<()> {
        check(
            unsafe { self.cl.clFlush(self.queue.raw) }?,
            "flush the queue",
        )
    }

    pub(crate) fn finish(&self) -> Result<()> {
        check(
            unsafe { self.cl.clFinish(self.queue.raw) }?,
            "wait for the device",
        )
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

impl Kernel {
    /// All the memory that it can reach, each once.
    pub(crate) fn memory(&self) -> Vec<Rc<Memory>> {
        let mut roots: Vec<Rc<Memory>> = Vec::new();
        for argument in self.bound.borrow().values() {
            let Argument::Memory(memory) = argument else {
                continue;
            };
            let root = std::iter::successors(Some(memory), |memory| memory.over.as_ref())
                .last()
                .unwrap_or(memory);
            roots
                .extend((!roots.iter().any(|known| Rc::ptr_eq(known, root))).then(|| root.clone()));
        }
        roots
    }
}

/// A library's sources can draw hundreds of warnings, which would bury the error.
fn errors_of(log: &str) -> String {
    const SHORT: usize = 20;
    let lines = log.lines().count();
    let errors = Vec::from_iter(
        log.lines()
            .filter(|line| line.to_lowercase().contains("error"))
            .take(SHORT),
    );
    if lines <= SHORT || errors.is_empty() {
        return log.into();
    }
    format!(
        "{}\n({} more lines of the driver's log are left out)",
        errors.join("\n"),
        lines - errors.len()
    )
}
