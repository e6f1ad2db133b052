//! Compiles `forwarder/` into a shared library for the target. Cargo cannot embed a sibling crate.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn run(command: &mut Command) -> io::Result<()> {
    let status = command
        .status()
        .map_err(|cause| io::Error::other(format!("cannot start {command:?}: {cause}")))?;
    if status.success() {
        Ok(())
    } else {
        Err(io::Error::other(format!("{command:?} failed")))
    }
}

pub(crate) fn build(out: &Path) -> io::Result<()> {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let (library, archive, needed) = (
        out.join("forwarder.so"),
        out.join("forwarder.a"),
        out.join("forwarder.libs"),
    );
    // The build script runs at every change of armbench's source, and this takes seconds.
    let (stamp, digest) = (
        out.join("forwarder.digest"),
        crate::identity::digest(&["forwarder", "build"])? + &variable("RUSTC_LINKER"),
    );
    if library.exists() && fs::read_to_string(&stamp).is_ok_and(|known| known == digest) {
        return Ok(());
    }
    // Programs on such a system have another C library than a static musl build knows of.
    if variable("CARGO_CFG_TARGET_ENV") == "musl"
        && variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
    {
        return fs::write(library, "");
    }
    // Of the user's flags, only those that find the target's libraries apply.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS").replace("--sysroot\x1f", "--sysroot=");
    let sysroot = flags
        .split('\x1f')
        .filter(|flag| flag.starts_with("--sysroot="));
    let link_arguments = flags
        .split('\x1f')
        .filter_map(|flag| flag.trim_start_matches("-C").strip_prefix("link-arg="));

    // Not a cdylib: GNU ld refuses a version script beside the one that rustc gives it.
    run(Command::new(variable("RUSTC"))
        .args([
            "forwarder/lib.rs",
            "--crate-name=forwarder",
            "--crate-type=staticlib",
            "--edition=2024",
        ])
        .args([
            "-Copt-level=3",
            "-Clto",
            "-Ccodegen-units=1",
            "-Cpanic=abort",
            "-Ctarget-feature=-crt-static",
        ])
        .args([
            "--target",
            &variable("TARGET"),
            &format!("--print=native-static-libs={}", needed.display()),
        ])
        .args(sysroot)
        .arg("-o")
        .arg(&archive))?;
    let is_i686 = variable("CARGO_CFG_TARGET_ARCH") == "x86";
    run(
        Command::new(env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into()))
            .args(is_i686.then_some("-m32"))
            .args([
                "-shared",
                "-s",
                "-Wl,-soname,libOpenCL.so.1,--version-script,forwarder/versions.map",
            ])
            // ArmCL exports the same names, and a program may close the library while its state is still needed.
            .arg("-Wl,-Bsymbolic,-z,nodelete,--gc-sections,-u,clGetPlatformIDs")
            .arg(&archive)
            .args(fs::read_to_string(needed)?.split_whitespace())
            .args(link_arguments)
            .arg("-o")
            .arg(library),
    )?;
    fs::remove_file(archive)?;
    fs::write(stamp, digest)
}
