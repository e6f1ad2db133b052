//! Samplers being made. A capture must know their handles, to recognise them among arguments.

use crate::api::{
    cl_addressing_mode, cl_bool, cl_context, cl_filter_mode, cl_int, cl_sampler,
    cl_sampler_properties,
};
use crate::{real, state};

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateSampler(
    context: cl_context,
    normalized_coords: cl_bool,
    addressing_mode: cl_addressing_mode,
    filter_mode: cl_filter_mode,
    errcode_ret: *mut cl_int,
) -> cl_sampler {
    // SAFETY: the arguments are the program's.
    let sampler = unsafe {
        real::clCreateSampler(
            context,
            normalized_coords,
            addressing_mode,
            filter_mode,
            errcode_ret,
        )
    };
    state::update_inventory(|inventory| inventory.add_sampler(sampler));
    sampler
}

/// # Safety
/// As for the OpenCL function.
pub(crate) unsafe fn clCreateSamplerWithProperties(
    context: cl_context,
    sampler_properties: *const cl_sampler_properties,
    errcode_ret: *mut cl_int,
) -> cl_sampler {
    // SAFETY: the arguments are the program's.
    let sampler =
        unsafe { real::clCreateSamplerWithProperties(context, sampler_properties, errcode_ret) };
    state::update_inventory(|inventory| inventory.add_sampler(sampler));
    sampler
}
