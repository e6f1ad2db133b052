//! An OpenCL library's functions, and its platforms and devices.
#![allow(unsafe_code, non_snake_case, clippy::too_many_arguments)]

use super::api::*;
use super::status_name;
use crate::record::OpenClDevice;
use crate::support::error::{Error, Result};

const NAMES: [&str; 4] = [
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libGLES_mali.so",
    "libmali.so",
];

pub(crate) struct Library {
    pub name: String,
    table: [usize; SLOTS],
}

macro_rules! method {
    (($slot:literal $name:ident $result:ident) [$($argument:ident: $type:ident,)*]) => {
        #[allow(dead_code, reason = "the table is the forwarder's too")]
        pub(super) unsafe fn $name(&self, $($argument: $type),*) -> Result<$result> {
            // SAFETY: the slot holds this function or null, and the caller keeps the function's contract.
            let function = unsafe { std::mem::transmute::<usize, Option<unsafe extern "C" fn($($type),*) -> $result>>(self.table[$slot]) };
            let function = function.ok_or_else(|| failure(format!("{} lacks {}", self.name, stringify!($name))))?;
            Ok(unsafe { function($($argument),*) })
        }
    };
}

macro_rules! methods {
    ($($slot:literal $name:ident($($type:ident)*) -> $result:ident;)*) => {
        const FUNCTIONS: &[(usize, &str)] = &[$(($slot, stringify!($name))),*];
        impl Library {
            $(with_names!(method ($slot $name $result) $($type)*);)*
        }
    };
}

opencl_functions!(methods);

pub(super) fn failure(message: impl Into<String>) -> Error {
    Error::failed(message)
}

pub(super) fn check(status: Status, doing: &str) -> Result<()> {
    if status == 0 {
        Ok(())
    } else {
        Err(failure(format!("cannot {doing}: {}", status_name(status))))
    }
}

/// The whole answer of a `clGet*Info`, which is given the room, the place and where to put the length. Empty if there is none.
pub(super) fn ask(get: impl Fn(W, W, W) -> Result<Status>) -> Vec<u8> {
    let mut length: usize = 0;
    if !matches!(get(0, 0, &raw mut length as W), Ok(0)) {
        return Vec::new();
    }
    let mut answer = vec![0; length];
    if matches!(get(length, answer.as_mut_ptr() as W, 0), Ok(0)) {
        answer
    } else {
        Vec::new()
    }
}

pub(super) fn text(answer: Vec<u8>) -> String {
    String::from_utf8_lossy(&answer)
        .trim_matches(|c: char| c == '\0' || c.is_whitespace())
        .into()
}

pub(super) fn number(answer: &[u8]) -> u64 {
    answer
        .try_into()
        .map(u64::from_ne_bytes)
        .or(answer
            .try_into()
            .map(|word| u32::from_ne_bytes(word).into()))
        .unwrap_or(0)
}

impl Library {
    pub(crate) fn named_or_usual(name: Option<&str>) -> Result<&'static Self> {
        name.map_or_else(|| Self::load(&NAMES), |name| Self::load(&[name]))
    }

    /// The first of `names` that loads. Drivers keep threads running in their code, so none is ever unloaded.
    pub(crate) fn load<S: AsRef<str>>(names: &[S]) -> Result<&'static Self> {
        if !super::CAN_LOAD {
            return Err(failure("this static build of armbench cannot load OpenCL")
                .help("use a dynamic build; docs/targets.md says how to make one"));
        }
        let (names, mut problem): (Vec<&str>, _) =
            (names.iter().map(AsRef::as_ref).collect(), None);
        for name in &names {
            // SAFETY: loading runs the driver's initialisers, as it does in any OpenCL program.
            let library = match unsafe { libloading::Library::new(*name) } {
                Ok(library) => Box::leak(Box::new(library)),
                Err(error) => {
                    problem =
                        problem.or(std::error::Error::source(&error).map(ToString::to_string));
                    continue;
                }
            };
            let mut table = [0; SLOTS];
            for (slot, function) in FUNCTIONS {
                // SAFETY: only the address is taken.
                table[*slot] = unsafe { library.get::<*const ()>(function.as_bytes()) }
                    .map_or(0, |address| *address as usize);
            }
            return if table[0] == 0 {
                Err(failure(format!("{name} is not an OpenCL library")))
            } else {
                Ok(Box::leak(Box::new(Self {
                    name: name.to_string(),
                    table,
                })))
            };
        }
        let error = failure(format!(
            "none of {} could be loaded ({})",
            names.join(", "),
            problem.unwrap_or_default()
        ));
        Err(error.help("install the GPU's driver, or name it with --opencl-library PATH"))
    }

    pub(crate) fn platforms(&'static self) -> Vec<Platform> {
        // SAFETY: the room given is the list's.
        let list = handles(|room, list, count| unsafe { self.clGetPlatformIDs(room, list, count) });
        list.into_iter()
            .map(|handle| Platform {
                library: self,
                handle,
            })
            .collect()
    }

    /// By default, the first device of the first platform that has one.
    pub(crate) fn device(
        &'static self,
        platform: Option<usize>,
        device: Option<usize>,
    ) -> Result<Device> {
        let platforms = self.platforms();
        let chosen = match platform {
            Some(index) => platforms.get(index).ok_or_else(|| {
                failure(format!(
                    "there is no OpenCL platform {index}; {} has {}",
                    self.name,
                    platforms.len()
                ))
            })?,
            None => platforms
                .iter()
                .find(|one| !one.devices().is_empty())
                .or(platforms.first())
                .ok_or_else(|| failure(format!("{} has no OpenCL platform", self.name)))?,
        };
        let (devices, index) = (chosen.devices(), device.unwrap_or(0));
        devices.get(index).copied().ok_or_else(|| {
            failure(format!(
                "there is no OpenCL device {index}; {} has {}",
                chosen.text(0x0902),
                devices.len()
            ))
        })
    }
}

fn handles(get: impl Fn(U, W, W) -> Result<Status>) -> Vec<W> {
    let (mut list, mut count) = (vec![0; 64], 0u32);
    let is_good = matches!(get(64, list.as_mut_ptr() as W, &raw mut count as W), Ok(0));
    list.truncate(if is_good { count as usize } else { 0 });
    list
}

#[derive(Clone, Copy)]
pub(crate) struct Platform {
    pub library: &'static Library,
    handle: W,
}

impl Platform {
    pub(crate) fn text(self, key: U) -> String {
        // SAFETY: the handle came from this library, and `ask` gives the room.
        text(ask(|room, place, length| unsafe {
            self.library
                .clGetPlatformInfo(self.handle, key, room, place, length)
        }))
    }

    pub(crate) fn devices(self) -> Vec<Device> {
        // SAFETY: as above.
        let list = handles(|room, list, count| unsafe {
            self.library
                .clGetDeviceIDs(self.handle, 0xffff_ffff, room, list, count)
        });
        list.into_iter()
            .map(|handle| Device {
                platform: self,
                handle,
            })
            .collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Device {
    pub platform: Platform,
    pub(super) handle: W,
}

impl Device {
    pub(crate) const COMPUTE_UNITS: U = 0x1002;
    pub(crate) const LARGEST_ALLOCATION: U = 0x1010;
    pub(crate) const CACHE_SIZE: U = 0x101e;
    pub(crate) const MEMORY_SIZE: U = 0x101f;
    pub(crate) const NAME: U = 0x102b;
    pub(crate) const PROFILE: U = 0x102e;
    pub(crate) const EXTENSIONS: U = 0x1030;
    pub(crate) const SHARES_HOST_MEMORY: U = 0x1035;

    fn ask(self, key: U) -> Vec<u8> {
        // SAFETY: the handle came from this library, and `ask` gives the room.
        ask(|room, place, length| unsafe {
            self.platform
                .library
                .clGetDeviceInfo(self.handle, key, room, place, length)
        })
    }

    pub(crate) fn text(self, key: U) -> String {
        text(self.ask(key))
    }

    pub(crate) fn number(self, key: U) -> u64 {
        number(&self.ask(key))
    }

    pub(crate) fn describe(self) -> OpenClDevice {
        let version = self.text(0x102f);
        OpenClDevice {
            library: self.platform.library.name.clone(),
            platform: self.platform.text(0x0902),
            device: self.text(Self::NAME),
            kind: OpenClDevice::kind_of(self.number(0x1000)),
            driver: self.text(0x102d),
            non_uniform_work_groups: self.number(0x1065) != 0
                || OpenClDevice::implies_non_uniform(&version, &self.text(Self::EXTENSIONS)),
            version,
        }
    }
}
