//! Which kind of machine an executable or library is for, and which loader it needs.

mod dynamic;

pub(crate) use dynamic::DynamicSection;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, LittleEndian, ReadCache};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::mem::offset_of;
use std::path::Path;

/// Every ELF header starts as this one does, whatever its class. The machines that armbench knows
/// are little-endian, so a big-endian file reads as foreign.
type CommonHeader = FileHeader32<LittleEndian>;

/// How much of a header it takes to tell the ABI: all up to and including the machine.
const ABI_BYTES: usize = offset_of!(CommonHeader, e_version);

/// The kernel takes no longer path for a loader.
const LOADER_PATH_BYTES: u64 = 4096;

/// What the paths of glibc's, musl's and Android's loaders contain.
const KNOWN_LOADERS: [&str; 3] = ["ld-linux", "ld-musl", "bin/linker"];

/// The word size and the machine that a binary is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Abi {
    pub bits: u8,
    machine: elf::Machine,
}

/// A machine that armbench has names for.
struct KnownMachine {
    number: elf::Machine,
    /// As messages say it.
    family: &'static str,
    /// As Rust's `target_arch` says it.
    arch: &'static str,
    /// Rust's target for Linux on it.
    rust_target: &'static str,
}

const KNOWN_MACHINES: &[KnownMachine] = &[
    KnownMachine {
        number: elf::EM_386,
        family: "x86",
        arch: "x86",
        rust_target: "i686-unknown-linux-gnu",
    },
    KnownMachine {
        number: elf::EM_ARM,
        family: "Arm",
        arch: "arm",
        rust_target: "armv7-unknown-linux-gnueabihf",
    },
    KnownMachine {
        number: elf::EM_X86_64,
        family: "x86",
        arch: "x86_64",
        rust_target: "x86_64-unknown-linux-gnu",
    },
    KnownMachine {
        number: elf::EM_AARCH64,
        family: "Arm",
        arch: "aarch64",
        rust_target: "aarch64-unknown-linux-gnu",
    },
];

impl Abi {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let mut start = [0; ABI_BYTES];
        File::open(path).ok()?.read_exact(&mut start).ok()?;
        Self::of(&start)
    }

    /// The ABI in the first bytes of a binary, which need reach only as far as the header's
    /// machine. `None` if they are not ELF.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        let mut padded = [0; size_of::<CommonHeader>()];
        padded[..ABI_BYTES].copy_from_slice(start.get(..ABI_BYTES)?);
        let (header, _) = object::pod::from_bytes::<CommonHeader>(&padded).ok()?;
        if header.e_ident.magic != elf::ELFMAG {
            return None;
        }

        let bits = match header.e_ident.class {
            elf::ELFCLASS32 => 32,
            elf::ELFCLASS64 => 64,
            _ => return None,
        };
        let machine = header.e_machine(LittleEndian);
        Some(Self { bits, machine })
    }

    /// Whether such a binary can run on a machine whose Rust name is `arch`. A 64-bit machine may
    /// run its family's 32-bit programs. If armbench knows neither machine, it assumes that it can.
    pub(crate) fn runs_on(self, arch: &str) -> bool {
        let is_32_bit_relative =
            matches!((self.arch(), arch), ("arm", "aarch64") | ("x86", "x86_64"));
        let is_foreign_machine = KNOWN_MACHINES.iter().all(|known| known.arch != arch);
        let are_both_foreign = is_foreign_machine && self.known().is_none();
        self.arch() == arch || is_32_bit_relative || are_both_foreign
    }

    /// Rust's name for the machine; empty for a foreign one.
    pub(crate) fn arch(self) -> &'static str {
        self.known().map_or("", |known| known.arch)
    }

    /// What to give cargo's `--target`; a placeholder for a foreign machine.
    pub(crate) fn rust_target(self) -> &'static str {
        self.known().map_or("TARGET", |known| known.rust_target)
    }

    fn known(self) -> Option<&'static KnownMachine> {
        KNOWN_MACHINES
            .iter()
            .find(|known| known.number == self.machine)
    }
}

impl Display for Abi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = self.known().map_or("foreign", |known| known.family);
        write!(f, "{}-bit {family}", self.bits)
    }
}

/// The dynamic loader that an executable names, if it is glibc's, musl's or Android's.
/// A static executable has none. Only the headers are read, as the file can be gigabytes.
pub(crate) fn loader(path: &Path) -> Option<String> {
    let file = ReadCache::new(File::open(path).ok()?);
    let loader = interpreter::<FileHeader64<Endianness>>(&file)
        .or_else(|| interpreter::<FileHeader32<Endianness>>(&file))?;

    let is_known = KNOWN_LOADERS.iter().any(|name| loader.contains(name));
    (is_known && loader.starts_with('/')).then_some(loader)
}

/// The path in the `PT_INTERP` segment, if the file is of `Header`'s class.
fn interpreter<Header: FileHeader>(file: &ReadCache<File>) -> Option<String> {
    let header = Header::parse(file).ok()?;
    let endian = header.endian().ok()?;
    // This count means that the real one is elsewhere, and may be huge. No executable needs that.
    if header.e_phnum(endian) == elf::PN_XNUM {
        return None;
    }

    let segments = header.program_headers(endian, file).ok()?;
    let segment = segments
        .iter()
        .find(|segment| segment.p_type(endian) == elf::PT_INTERP)?;
    let (_, size) = segment.file_range(endian);
    if size > LOADER_PATH_BYTES {
        return None;
    }

    let path = segment.interpreter(endian, file).ok()??;
    Some(String::from_utf8_lossy(path).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BARE_ARM_HEADER: &[u8] = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x28\0";

    #[test]
    fn a_header_that_ends_with_the_machine_is_enough() {
        let abi = Abi::of(BARE_ARM_HEADER).unwrap();
        assert_eq!(abi.to_string(), "32-bit Arm");
        assert!(abi.runs_on("aarch64"));
        assert!(!abi.runs_on("x86_64"));

        assert_eq!(Abi::of(&BARE_ARM_HEADER[..19]), None);
        assert_eq!(Abi::of(b"#!/bin/sh\necho a script\n"), None);
    }

    #[test]
    #[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
    fn the_start_of_an_executable_names_its_loader() {
        let executable = std::env::current_exe().unwrap();
        let whole = loader(&executable).unwrap();
        assert!(whole.contains("ld-linux"), "{whole}");

        let mut start = File::open(executable).unwrap().take(4096);
        let mut cut = tempfile::NamedTempFile::new().unwrap();
        std::io::copy(&mut start, &mut cut).unwrap();
        assert_eq!(loader(cut.path()), Some(whole));
    }
}
