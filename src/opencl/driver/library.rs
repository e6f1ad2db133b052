//! Loads an OpenCL library, and has a method for each of its functions.

#[allow(clippy::wildcard_imports, reason = "the table names most of the types")]
use super::api::*;
use super::places;
use crate::support::error::{Error, Result};
use std::error::Error as _;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;

/// A static binary has no dynamic loader that a driver could work with.
pub(crate) const CAN_LOAD: bool = !cfg!(target_feature = "crt-static");

pub(crate) const DYNAMIC_BUILD_ADVICE: &str = "make a dynamic agent with `armbench target build-agent`; \
    for Android, set ANDROID_NDK and name aarch64-linux-android";

/// The slot of `clGetPlatformIDs`, which every OpenCL library has.
const GET_PLATFORM_IDS_SLOT: usize = 0;

/// A driver or an ICD loader. Drivers keep threads running in their code, so none is ever unloaded.
pub(crate) struct OpenClLibrary {
    /// The name or the path that it was loaded by.
    pub name: String,
    table: cl_icd_dispatch,
}

impl OpenClLibrary {
    pub(crate) fn named_or_usual(name: Option<&str>) -> Result<&'static Self> {
        match name {
            Some(name) => Self::load(&[name]),
            None => Self::load(&places::driver_names().collect::<Vec<_>>()),
        }
    }

    /// The first of `names` that loads.
    pub(crate) fn load<S: AsRef<str>>(names: &[S]) -> Result<&'static Self> {
        if !CAN_LOAD {
            return Err(
                Error::failed("this static build of armbench cannot load OpenCL")
                    .help(DYNAMIC_BUILD_ADVICE),
            );
        }

        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let mut first_problem = None;
        for name in names.iter().flat_map(|name| places_of(name)) {
            // SAFETY: loading runs the driver's initialisers, as it does in any OpenCL program.
            match unsafe { libloading::Library::new(&*name) } {
                Ok(loaded) => return Self::from_loaded(&name, Box::leak(Box::new(loaded))),
                Err(error) => {
                    first_problem = first_problem.or(error.source().map(ToString::to_string));
                }
            }
        }

        let names = names.join(", ");
        let problem = first_problem.unwrap_or_default();
        Err(
            Error::failed(format!("none of {names} could be loaded ({problem})"))
                .help("install the GPU's driver, or name it with --opencl-library PATH"),
        )
    }

    fn from_loaded(name: &str, loaded: &'static libloading::Library) -> Result<&'static Self> {
        let mut table = [0; DISPATCH_SLOTS];
        let symbol = |name: &CStr| {
            // SAFETY: only the symbol's address is taken, so its type does not matter.
            let address = unsafe { loaded.get::<*const c_void>(name.to_bytes()) };
            address.map_or(std::ptr::null(), |address| *address)
        };
        for &(slot, function) in FUNCTIONS {
            let function = CString::new(function).unwrap_or_default();
            // SAFETY: the addresses are those of one library, which is never unloaded.
            table[slot] = unsafe { places::function(&function, symbol) } as usize;
        }
        if table[GET_PLATFORM_IDS_SLOT] == 0 {
            return Err(Error::failed(format!("{name} is not an OpenCL library")));
        }
        let name = name.into();
        Ok(Box::leak(Box::new(Self { name, table })))
    }

    fn lacks(&self, function: &str) -> Error {
        Error::failed(format!("{} lacks {function}", self.name))
    }
}

/// `name` as it is, and then where Android has it, since its loader does not look in all those folders.
fn places_of(name: &str) -> Vec<String> {
    let mut paths = places::android_folders();
    for path in &mut paths {
        *path = format!("{path}/{name}");
    }
    paths.retain(|path| !name.contains('/') && Path::new(path).exists());
    paths.insert(0, name.into());
    paths
}

macro_rules! define_methods {
    ($($slot:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Each function's slot and name.
        const FUNCTIONS: &[(usize, &str)] = &[$(($slot, stringify!($name))),*];

        #[allow(dead_code, reason = "the table is the forwarder's too")]
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "these are OpenCL's")]
        impl OpenClLibrary {$(
            /// Fails only if the library lacks this function.
            ///
            /// # Safety
            /// As for the OpenCL function of this name.
            pub(super) unsafe fn $name(&self, $($parameter: $type),*) -> Result<$result> {
                type Function = unsafe extern "C" fn($($type),*) -> $result;
                // SAFETY: the slot holds 0 or the address of this function.
                let function = unsafe { std::mem::transmute::<usize, Option<Function>>(self.table[$slot]) };
                let function = function.ok_or_else(|| self.lacks(stringify!($name)))?;
                // SAFETY: the caller keeps the function's contract.
                Ok(unsafe { function($($parameter),*) })
            }
        )*}
    };
}

opencl_functions!(define_methods);
