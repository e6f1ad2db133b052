//! Makes samplers.

use super::api::{cl_addressing_mode, cl_bool, cl_filter_mode, cl_sampler};
use super::owned::Owned;
use super::session::DeviceSession;
use crate::support::error::Result;

/// Says how a kernel reads an image.
pub(crate) struct Sampler(pub(super) Owned<cl_sampler>);

impl DeviceSession {
    pub(crate) fn create_sampler(
        &self,
        normalized_coords: cl_bool,
        addressing_mode: cl_addressing_mode,
        filter_mode: cl_filter_mode,
    ) -> Result<Sampler> {
        let cl = self.cl;
        let context = self.context.handle();
        // SAFETY: the context is alive, and the driver checks the modes.
        let sampler = unsafe {
            Owned::create(cl, "make the sampler", |errcode_ret| {
                cl.clCreateSampler(
                    context,
                    normalized_coords,
                    addressing_mode,
                    filter_mode,
                    errcode_ret,
                )
            })
        }?;
        Ok(Sampler(sampler))
    }
}
