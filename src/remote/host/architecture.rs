//! The processor architectures that a target may have.

/// An instruction set with its word size.
pub(super) struct Architecture {
    /// As Rust spells it.
    pub name: &'static str,
    /// How the name of glibc's dynamic loader begins.
    pub glibc_loader: &'static str,
    /// How `uname -m` begins on the kernels that can run it.
    machines: &'static [&'static str],
}

/// Those with 64 bits come first.
static ARCHITECTURES: [Architecture; 4] = [
    Architecture {
        name: "aarch64",
        glibc_loader: "ld-linux-aarch64",
        machines: &["aarch64", "arm64"],
    },
    Architecture {
        name: "x86_64",
        glibc_loader: "ld-linux-x86-64",
        machines: &["x86_64"],
    },
    Architecture {
        name: "arm",
        glibc_loader: "ld-linux-armhf",
        machines: &["arm", "aarch64"],
    },
    Architecture {
        name: "x86",
        glibc_loader: "ld-linux.so",
        machines: &["i686", "i386", "x86_64"],
    },
];

/// What a kernel can run, given its `uname -m`. Its own architecture is first.
///
/// There may be a second, since a 64-bit kernel can have a 32-bit system.
pub(super) fn runnable_on(machine: &str) -> Vec<&'static Architecture> {
    let is_runnable = |architecture: &&Architecture| {
        let mut starts = architecture.machines.iter();
        starts.any(|start| machine.starts_with(start))
    };
    ARCHITECTURES.iter().filter(is_runnable).collect()
}

/// The name of a kernel's own architecture. One that we do not know keeps the kernel's name for it.
pub(super) fn native_name(machine: &str) -> &str {
    runnable_on(machine)
        .first()
        .map_or(machine, |architecture| architecture.name)
}
