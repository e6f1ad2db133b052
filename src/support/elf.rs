//! Which kind of machine an executable or library is for.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Abi {
    pub bits: u8,
    machine: u16,
}

/// By ELF's number for the machine: its name, Rust's name for it, and Rust's target for Linux on it.
const MACHINES: [(u16, &str, &str, &str); 4] = [
    (3, "x86", "x86", "i686-unknown-linux-gnu"),
    (40, "Arm", "arm", "armv7-unknown-linux-gnueabihf"),
    (62, "x86", "x86_64", "x86_64-unknown-linux-gnu"),
    (183, "Arm", "aarch64", "aarch64-unknown-linux-gnu"),
];

/// The dynamic loader that an executable names near its start. `None` for a static one.
pub(crate) fn loader(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(path)
        .ok()?
        .take(4096)
        .read_to_end(&mut start)
        .ok()?;
    let start = String::from_utf8_lossy(&start);
    Some(
        crate::support::text::pattern!(r"/[\w/.+-]*(ld-linux|ld-musl|bin/linker)[\w.-]*")
            .find(&start)?
            .as_str()
            .into(),
    )
}

impl Abi {
    pub(crate) fn of(header: &[u8]) -> Option<Self> {
        let bits = match header.strip_prefix(b"\x7fELF")?.first()? {
            1 => 32,
            2 => 64,
            _ => return None,
        };
        Some(Self {
            bits,
            machine: u16::from_le_bytes(*header.get(18..)?.first_chunk()?),
        })
    }

    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let mut header = [0; 20];
        File::open(path).ok()?.read_exact(&mut header).ok()?;
        Self::of(&header)
    }

    fn known(self) -> Option<(u16, &'static str, &'static str, &'static str)> {
        MACHINES
            .into_iter()
            .find(|(machine, ..)| *machine == self.machine)
    }

    pub(crate) fn arch(self) -> &'static str {
        self.known().map_or("", |(_, _, arch, _)| arch)
    }

    /// A 64-bit machine may run its family's 32-bit programs. Nothing is known of other families.
    pub(crate) fn runs_on(self, arch: &str) -> bool {
        let is_unknown = MACHINES.iter().all(|(_, _, known, _)| *known != arch);
        self.arch() == arch
            || [("arm", "aarch64"), ("x86", "x86_64")].contains(&(self.arch(), arch))
            || (is_unknown && self.known().is_none())
    }

    pub(crate) fn rust_target(self) -> &'static str {
        self.known().map_or("TARGET", |(.., target)| target)
    }
}

impl Display for Abi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}-bit {}",
            self.bits,
            self.known().map_or("foreign", |(_, name, ..)| name)
        )
    }
}
