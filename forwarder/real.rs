//! The real library's functions. They are called through stored pointers only, since ArmCL exports the same names.

use crate::api::{Address, INVALID_OPERATION, L, Nothing, Object, SLOTS, Status, U, W};
use crate::wire::{Key, LOADED};
use crate::{locate, state, system};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

const PLATFORM_NOT_FOUND: Status = -1001;

/// Not a `OnceLock`: a driver may call OpenCL while it is being loaded.
static TABLE: AtomicPtr<[usize; SLOTS]> = AtomicPtr::new(ptr::null_mut());

pub(crate) fn install(
    table: [usize; SLOTS],
    library: Result<&str, &str>,
) -> &'static [usize; SLOTS] {
    let table = Box::leak(Box::new(table));
    TABLE.store(table, Ordering::Release);
    state::lock().note(LOADED, |record| match library {
        Ok(path) => record.bytes(Key::Library, path),
        Err(problem) => record.bytes(Key::Problem, problem),
    });
    table
}

#[cold]
unsafe fn load() -> &'static [usize; SLOTS] {
    let (mut table, opened) = ([0; SLOTS], locate::open());
    if let Ok((library, _)) = opened {
        for (slot, name) in NAMES {
            table[*slot] = system::dlsym(library, name.as_ptr().cast()) as usize;
        }
    }
    install(
        table,
        opened
            .as_ref()
            .map(|(_, path)| path.as_str())
            .map_err(String::as_str),
    )
}

#[inline]
unsafe fn address(slot: usize) -> usize {
    TABLE
        .load(Ordering::Acquire)
        .as_ref()
        .unwrap_or_else(|| load())[slot]
}

/// What a function that the driver lacks returns.
macro_rules! lacking {
    (Status clGetPlatformIDs $($argument:ident)*) => { PLATFORM_NOT_FOUND };
    (Status $($rest:ident)*) => { INVALID_OPERATION };
    (Object $name:ident $($argument:ident)*) => {{
        let [.., status] = [$($argument as usize),*];
        crate::query::give(status, INVALID_OPERATION);
        0
    }};
    (Address $($rest:ident)*) => { 0 };
    (Nothing $($rest:ident)*) => { {} };
}

macro_rules! caller {
    (($slot:literal $name:ident $result:ident) [$($argument:ident: $type:ident,)*]) => {
        #[inline]
        pub(crate) unsafe fn $name($($argument: $type),*) -> $result {
            match std::mem::transmute::<usize, Option<unsafe extern "C" fn($($type),*) -> $result>>(address($slot)) {
                Some(function) => function($($argument),*),
                None => lacking!($result $name $($argument)*),
            }
        }
    };
}

macro_rules! callers {
    ($($slot:literal $name:ident($($type:ident)*) -> $result:ident;)*) => {
        const NAMES: &[(usize, &str)] = &[$(($slot, concat!(stringify!($name), "\0"))),*];
        $(with_names!(caller ($slot $name $result) $($type)*);)*
    };
}

opencl_functions!(callers);
