//! The two ways in: the functions' own names, and the layer interface of an ICD loader.

#[allow(clippy::wildcard_imports, reason = "the table names most of the types")]
use crate::api::*;
use crate::{hooks, pointers, real};
use std::ffi::{c_char, c_void};

macro_rules! define_exports {
    ($($slot:literal $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            /// # Safety
            /// As for the OpenCL function of this name.
            // SAFETY: taking this name from the real library is the purpose, and the signature is
            // the same.
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
                // SAFETY: the hook has this function's contract.
                unsafe { hooks::$name($($parameter),*) }
            }
        )*

        fn own_dispatch_table() -> cl_icd_dispatch {
            let mut table = [0; DISPATCH_SLOTS];
            $(table[$slot] = $name as *const () as usize;)*
            table
        }
    };
}

opencl_functions!(define_exports);

/// Tells the loader which version of the layer interface this is.
///
/// # Safety
/// As for any `clGet*Info`.
// SAFETY: every layer has this function, and the loader looks it up in each.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    param_name: cl_layer_info,
    param_value_size: size_t,
    param_value: *mut c_void,
    param_value_size_ret: *mut size_t,
) -> cl_int {
    if param_name != CL_LAYER_API_VERSION {
        return CL_INVALID_VALUE;
    }
    let version = CL_LAYER_API_VERSION_100.to_ne_bytes();
    // SAFETY: these are the loader's own arguments.
    unsafe {
        pointers::answer_query(
            &version,
            param_value_size,
            param_value,
            param_value_size_ret,
        )
    }
}

/// Takes the loader's functions as the real ones, and gives it ours.
///
/// # Safety
/// `target_dispatch` has `num_entries` addresses, and each output is null or may be written.
// SAFETY: every layer has this function, and the loader looks it up in each.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    num_entries: cl_uint,
    target_dispatch: *const cl_icd_dispatch,
    num_entries_ret: *mut cl_uint,
    layer_dispatch_ret: *mut *const cl_icd_dispatch,
) -> cl_int {
    // An older loader's table is shorter than ours, and a newer one's may be longer.
    let count = DISPATCH_SLOTS.min(num_entries as usize);
    // SAFETY: the loader's table has at least this many addresses.
    let target = unsafe { pointers::slice(target_dispatch.cast::<usize>(), count) };
    let mut table = [0; DISPATCH_SLOTS];
    table[..target.len()].copy_from_slice(target);
    real::install(&table, Ok("the ICD loader"));

    #[expect(clippy::cast_possible_truncation, reason = "it is a small constant")]
    let own_count = DISPATCH_SLOTS as cl_uint;
    let own_table = Box::into_raw(Box::new(own_dispatch_table()));
    // SAFETY: each output is null or may be written.
    unsafe {
        pointers::write_output(num_entries_ret, own_count);
        pointers::write_output(layer_dispatch_ret, own_table);
    }
    CL_SUCCESS
}
