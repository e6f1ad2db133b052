//! The rate at which the host moves data to the device and back.

use super::{MIB, Probe, ProbeFigure, ProbeOutcome, wrong_output};
use crate::opencl::driver::MapAccess;
use crate::opencl::driver::Memory;
use crate::record::Better;
use crate::support::error::Result;
use std::time::Instant;

const CL_MEM_ALLOC_HOST_PTR: u64 = 1 << 4;

const LARGEST_TRANSFER_BYTES: u64 = 128 * MIB;

/// A way to move the content of a buffer.
#[derive(Clone, Copy)]
enum Transfer {
    Write,
    Read,
    MappedWrite,
    MappedRead,
}

impl Transfer {
    const ALL: [Self; 4] = [Self::Write, Self::Read, Self::MappedWrite, Self::MappedRead];

    fn name(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Read => "read",
            Self::MappedWrite => "mapped write",
            Self::MappedRead => "mapped read",
        }
    }

    fn is_mapped(self) -> bool {
        matches!(self, Self::MappedWrite | Self::MappedRead)
    }

    fn is_read(self) -> bool {
        matches!(self, Self::Read | Self::MappedRead)
    }
}

/// The host's side of a transfer: what goes to the device, and what has come back from it.
struct HostBuffers {
    sent: Vec<u8>,
    received: Vec<u8>,
}

impl Probe<'_> {
    pub(super) fn transfer(&self) -> Result<ProbeOutcome> {
        let bytes = (self.largest_buffer_bytes / 2).min(LARGEST_TRANSFER_BYTES);
        let plain = self.session.create_buffer(bytes, 0)?;
        let mappable = self.session.create_buffer(bytes, CL_MEM_ALLOC_HOST_PTR)?;
        let mut host = HostBuffers {
            sent: vec![0; plain.size],
            received: vec![0; plain.size],
        };

        let mut figures = Vec::new();
        for (transfer, seed) in Transfer::ALL.into_iter().zip(0..) {
            // Each kind of transfer moves other bytes, so that what an earlier one left behind
            // cannot pass the check.
            fastrand::Rng::with_seed(seed).fill(&mut host.sent);
            let buffer = if transfer.is_mapped() {
                &mappable
            } else {
                &plain
            };
            figures.push(ProbeFigure {
                name: transfer.name().into(),
                unit: "GB/s",
                better: Better::Higher,
                samples: self.sample_transfer(transfer, buffer, &mut host)?,
            });
        }
        Ok(ProbeOutcome::Measured(figures))
    }

    /// Samples the rate of one kind of transfer. It fails unless the bytes have really arrived.
    fn sample_transfer(
        &self,
        transfer: Transfer,
        buffer: &Memory,
        host: &mut HostBuffers,
    ) -> Result<Vec<f64>> {
        if transfer.is_read() {
            self.session.write(buffer, &host.sent)?;
        }
        let _warm_up = self.transfer_rate(transfer, buffer, host)?;
        let samples = self.sample(|| self.transfer_rate(transfer, buffer, host))?;

        if !transfer.is_read() {
            self.session.read_into(buffer, &mut host.received)?;
        }
        if host.received != host.sent {
            let name = transfer.name();
            return Err(wrong_output(&format!("a {name} changed the data")));
        }
        Ok(samples)
    }

    /// Makes one transfer, and returns its rate in GB/s.
    fn transfer_rate(
        &self,
        transfer: Transfer,
        buffer: &Memory,
        host: &mut HostBuffers,
    ) -> Result<f64> {
        let session = &self.session;
        let HostBuffers { sent, received } = host;

        let start = Instant::now();
        match transfer {
            Transfer::Write => {
                session.write(buffer, sent)?;
                session.finish()?;
            }
            Transfer::Read => session.read_into(buffer, received)?,
            Transfer::MappedWrite => {
                session.with_mapped(buffer, MapAccess::Overwrite, |bytes| {
                    bytes.copy_from_slice(sent);
                })?;
            }
            Transfer::MappedRead => {
                session.with_mapped(buffer, MapAccess::Read, |bytes| {
                    received.copy_from_slice(bytes);
                })?;
            }
        }
        Ok(sent.len() as f64 / 1e9 / start.elapsed().as_secs_f64())
    }
}
