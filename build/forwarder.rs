//! Compiles `forwarder/` into a shared library for the target. Cargo cannot embed a sibling crate.
//!
//! rustc makes an archive, and the C compiler links it. A `cdylib` would not do: GNU ld refuses our
//! version script beside the one that rustc gives it.

use crate::identity;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// As in `forwarder/wire.rs`, which says what it is for. The padding makes room for a driver's path.
const DRIVER_SLOT: &str = "/armbench-driver-slot";
const DRIVER_SLOT_BYTES: usize = 240;

/// The files of the forwarder's build.
struct Outputs {
    library: PathBuf,
    archive: PathBuf,
    /// Where rustc lists the system libraries that the archive needs.
    native_libraries: PathBuf,
    /// Says what the library was built from.
    stamp: PathBuf,
}

/// Leaves `forwarder.so` in `out_dir`. It is empty if this target can have no forwarder.
pub(crate) fn build(out_dir: &Path) -> io::Result<()> {
    let outputs = Outputs {
        library: out_dir.join("forwarder.so"),
        archive: out_dir.join("forwarder.a"),
        native_libraries: out_dir.join("forwarder.libs"),
        stamp: out_dir.join("forwarder.digest"),
    };

    // The build script runs at every change of armbench's source, and this build takes seconds.
    let inputs = identity::digest(&["forwarder", "build"])? + &variable("RUSTC_LINKER");
    let is_stamped = fs::read_to_string(&outputs.stamp).is_ok_and(|stamp| stamp == inputs);
    if is_stamped && outputs.library.exists() {
        return Ok(());
    }
    // A static musl armbench runs on systems whose programs use another C library. A forwarder has
    // to be linked against that library, which this build knows nothing of.
    if is_static_musl() {
        return fs::write(&outputs.library, "");
    }

    compile(&outputs)?;
    link(&outputs)?;
    fs::remove_file(&outputs.archive)?;
    fs::write(&outputs.stamp, inputs)
}

/// musl is linked statically unless the flags say otherwise. Cargo's list of features does not show that.
fn is_static_musl() -> bool {
    let is_dynamic = user_flags().iter().any(|flag| flag.contains("-crt-static"));
    variable("CARGO_CFG_TARGET_ENV") == "musl" && !is_dynamic
}

fn compile(outputs: &Outputs) -> io::Result<()> {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "forwarder/lib.rs",
        "--crate-name=forwarder",
        "--crate-type=staticlib",
        "--edition=2024",
        "-Copt-level=3",
        "-Clto",
        "-Ccodegen-units=1",
        "-Cpanic=abort",
        "-Ctarget-feature=-crt-static",
    ]);
    rustc.arg("--target").arg(variable("TARGET"));
    let list = outputs.native_libraries.display();
    rustc.arg(format!("--print=native-static-libs={list}"));
    for flag in user_flags() {
        if flag.starts_with("--sysroot=") {
            rustc.arg(flag);
        }
    }
    run(rustc.arg("-o").arg(&outputs.archive))
}

fn link(outputs: &Outputs) -> io::Result<()> {
    let mut linker = Command::new(env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into()));
    if variable("CARGO_CFG_TARGET_ARCH") == "x86" {
        linker.arg("-m32");
    }
    // Android's loader knows a library by its SONAME, whatever name it was opened by.
    let (soname, versions) = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "android" => ("libOpenCL.so", "android.map"),
        _ => ("libOpenCL.so.1", "versions.map"),
    };
    linker.arg(format!("-Wl,-soname,{soname}"));
    linker.arg(format!("-Wl,--version-script,forwarder/{versions}"));
    linker.arg(format!("-Wl,-rpath,{DRIVER_SLOT:_<DRIVER_SLOT_BYTES$}#"));
    linker.args([
        "-shared",
        "-s",
        // ArmCL exports the same names, and our own uses of them must not go to ArmCL.
        "-Wl,-Bsymbolic",
        // A program may close the library while its state is still needed.
        "-Wl,-z,nodelete",
        "-Wl,--gc-sections",
        // Nothing refers to the archive, so one of its symbols has to pull it in.
        "-Wl,-u,clGetPlatformIDs",
    ]);
    linker.arg(&outputs.archive);
    linker.args(fs::read_to_string(&outputs.native_libraries)?.split_whitespace());
    for flag in user_flags() {
        if let Some(argument) = flag.trim_start_matches("-C").strip_prefix("link-arg=") {
            linker.arg(argument);
        }
    }
    run(linker.arg("-o").arg(&outputs.library))
}

/// The user's flags for rustc, with `--sysroot DIR` as one word.
/// Only those that find the target's libraries apply to the forwarder.
fn user_flags() -> Vec<String> {
    const SEPARATOR: char = '\x1f';
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let flags = flags.replace(&format!("--sysroot{SEPARATOR}"), "--sysroot=");
    flags.split(SEPARATOR).map(String::from).collect()
}

/// One of cargo's variables, which is empty if it is not set.
fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn run(command: &mut Command) -> io::Result<()> {
    let status = command
        .status()
        .map_err(|cause| io::Error::other(format!("cannot start {command:?}: {cause}")))?;
    if !status.success() {
        return Err(io::Error::other(format!("{command:?} failed")));
    }
    Ok(())
}
