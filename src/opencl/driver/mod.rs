//! OpenCL, loaded at run time, behind a safe interface.
//!
//! A process that runs benchmarks leaves this to a helper, since a broken driver may crash or hang.
//! Sizes are checked here, but a kernel that strays outside its memory can still crash a CPU
//! driver, and with it this process.
#![allow(unsafe_code, reason = "OpenCL is a C interface")]

#[path = "../../../forwarder/api/mod.rs"]
pub(crate) mod api;
#[path = "../../../forwarder/formats.rs"]
pub(crate) mod formats;

mod answer;
mod device;
mod dispatch;
mod helper;
mod kernel;
mod library;
mod memory;
mod owned;
mod program;
mod sampler;
mod search_path;
mod session;
mod status;
mod transfer;

pub(crate) use device::Device;
pub(crate) use dispatch::NdRange;
pub(crate) use helper::query_device;
pub(crate) use kernel::{Argument, Kernel};
pub(crate) use library::{CAN_LOAD, OpenClLibrary};
pub(crate) use memory::{Image, Memory};
pub(crate) use program::{Program, ProgramCode};
pub(crate) use sampler::Sampler;
pub(crate) use search_path::{LIBRARY_PATH, check_searchable, library_path, prepend};
pub(crate) use session::DeviceSession;
pub(crate) use status::status_name;
pub(crate) use transfer::MapAccess;

#[deprecated = "OpenClLibrary"]
pub(crate) type Library = OpenClLibrary;
#[deprecated = "DeviceSession"]
pub(crate) type Session = DeviceSession;
#[deprecated = "NdRange"]
pub(crate) type Range = NdRange;

#[deprecated = "query_device"]
pub(crate) fn probe(
    names: &[String],
    env: &crate::support::values::Variables,
    watchdog: &crate::process::Watchdog,
) -> Result<crate::record::OpenClDevice, String> {
    query_device(names, env, watchdog)
}

impl Device {
    #[deprecated = "by hand: driver::api::CL_DEVICE_MAX_COMPUTE_UNITS"]
    pub(crate) const COMPUTE_UNITS: u32 = api::CL_DEVICE_MAX_COMPUTE_UNITS;
    #[deprecated = "by hand: driver::api::CL_DEVICE_MAX_MEM_ALLOC_SIZE"]
    pub(crate) const LARGEST_ALLOCATION: u32 = api::CL_DEVICE_MAX_MEM_ALLOC_SIZE;
    #[deprecated = "by hand: driver::api::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE"]
    pub(crate) const CACHE_SIZE: u32 = api::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE;
    #[deprecated = "by hand: driver::api::CL_DEVICE_GLOBAL_MEM_SIZE"]
    pub(crate) const MEMORY_SIZE: u32 = api::CL_DEVICE_GLOBAL_MEM_SIZE;
    #[deprecated = "by hand: driver::api::CL_DEVICE_NAME"]
    pub(crate) const NAME: u32 = api::CL_DEVICE_NAME;
    #[deprecated = "by hand: driver::api::CL_DEVICE_PROFILE"]
    pub(crate) const PROFILE: u32 = api::CL_DEVICE_PROFILE;
    #[deprecated = "by hand: driver::api::CL_DEVICE_EXTENSIONS"]
    pub(crate) const EXTENSIONS: u32 = api::CL_DEVICE_EXTENSIONS;
    #[deprecated = "by hand: driver::api::CL_DEVICE_HOST_UNIFIED_MEMORY"]
    pub(crate) const SHARES_HOST_MEMORY: u32 = api::CL_DEVICE_HOST_UNIFIED_MEMORY;
}

impl DeviceSession {
    #[deprecated = "create_kernel"]
    pub(crate) fn kernel(
        &self,
        program: &Program,
        name: &str,
    ) -> crate::support::error::Result<Kernel> {
        self.create_kernel(program, name)
    }

    #[deprecated = "create_buffer"]
    pub(crate) fn buffer(&self, size: u64, flags: u64) -> crate::support::error::Result<Memory> {
        self.create_buffer(size, flags)
    }

    #[deprecated = "create_buffer_with"]
    pub(crate) fn buffer_of(&self, bytes: &[u8]) -> crate::support::error::Result<Memory> {
        self.create_buffer_with(bytes)
    }

    #[deprecated = "by hand: call build_program(ProgramCode::Source(code) or ::Binary(code), options)"]
    pub(crate) fn program(
        &self,
        code: &[u8],
        is_binary: bool,
        options: &str,
    ) -> crate::support::error::Result<Program> {
        let code = if is_binary {
            ProgramCode::Binary(code)
        } else {
            ProgramCode::Source(code)
        };
        self.build_program(code, options)
    }

    #[deprecated = "by hand: call with_mapped(buffer, MapAccess::Overwrite for true or ::Read, work)"]
    pub(crate) fn mapped<T>(
        &self,
        buffer: &Memory,
        is_for_writing: bool,
        work: impl FnOnce(&mut [u8]) -> T,
    ) -> crate::support::error::Result<T> {
        let access = if is_for_writing {
            MapAccess::Overwrite
        } else {
            MapAccess::Read
        };
        self.with_mapped(buffer, access, work)
    }

    #[deprecated = "by hand: call create_sampler with the three as arguments"]
    pub(crate) fn sampler(
        &self,
        [normalized, addressing, filter]: [u32; 3],
    ) -> crate::support::error::Result<Sampler> {
        self.create_sampler(normalized, addressing, filter)
    }

    #[deprecated = "by hand: call create_sub_buffer(buffer, origin, size)"]
    pub(crate) fn sub_buffer(
        &self,
        buffer: std::rc::Rc<Memory>,
        [origin, size]: [usize; 2],
    ) -> crate::support::error::Result<Memory> {
        self.create_sub_buffer(buffer, origin, size)
    }

    #[deprecated = "by hand: call create_image(image) or create_image_over(image, buffer, row_pitch)"]
    pub(crate) fn image(
        &self,
        image: Image,
        over: Option<(std::rc::Rc<Memory>, usize)>,
    ) -> crate::support::error::Result<Memory> {
        match over {
            Some((buffer, row_pitch)) => self.create_image_over(image, buffer, row_pitch),
            None => self.create_image(image),
        }
    }
}
