//! What llama.cpp says on stderr about where it puts a model. All but the first line need `-v`.
//!
//! ```text
//! load_backend: loaded CPU backend from /usr/lib/ggml/libggml-cpu-armv8.2_2.so
//! load_tensors: offloaded 17/17 layers to GPU
//! load_tensors:   CPU_REPACK model buffer size =     0.05 MiB
//! ```

use super::{clipped, has_room};
use crate::support::text::pattern;
use std::collections::BTreeSet;

/// What those lines have said so far.
#[derive(Debug, Default)]
pub(super) struct Loading {
    /// Which build of the CPU backend suits this CPU.
    cpu_variant: Option<String>,
    /// The kinds of buffer that hold weights. They say which kernels will read them.
    buffers: BTreeSet<String>,
    /// The layers on the GPU and all the layers, if those differ.
    pub partial_offload: Option<(u64, u64)>,
}

impl Loading {
    /// Returns whether the line is one of those.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        let variant = pattern!(r"loaded CPU backend from .*libggml-cpu-(\S+)\.so");
        let buffer = pattern!(r"load_tensors: +(\S+) model buffer size");
        let offload = pattern!(r"load_tensors: offloaded (\d+)/(\d+) layers to GPU");

        if let Some(groups) = variant.captures(line) {
            self.cpu_variant = Some(clipped(&groups[1]));
        } else if let Some(groups) = buffer.captures(line) {
            if has_room(self.buffers.len()) {
                self.buffers.insert(clipped(&groups[1]));
            }
        } else if let Some(groups) = offload.captures(line) {
            let counts = groups[1].parse().ok().zip(groups[2].parse().ok());
            let partial = counts.filter(|(on_gpu, all)| on_gpu < all);
            self.partial_offload = self.partial_offload.or(partial);
        } else {
            return false;
        }
        true
    }

    pub(super) fn has_buffer(&self, kind: &str) -> bool {
        self.buffers.contains(kind)
    }

    pub(super) fn cpu_variant(&self) -> Option<&str> {
        self.cpu_variant.as_deref()
    }

    /// Such as `CPU (armv8.2_2, CPU_REPACK)`.
    pub(super) fn describe(&self, backend: &str) -> String {
        let buffers = self.buffers.iter().map(String::as_str);
        let special = buffers.filter(|kind| !["CPU", "CPU_Mapped"].contains(kind));
        let details: Vec<&str> = self.cpu_variant().into_iter().chain(special).collect();
        if details.is_empty() {
            return backend.into();
        }
        format!("{backend} ({})", details.join(", "))
    }
}
