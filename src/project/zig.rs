//! Zig as a cross compiler. It needs no root, and links for a glibc that is older than its host's.

use super::home::Home;
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::quote;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What `target add --toolchain` takes in place of a prefix.
pub(crate) const TOOLCHAIN_NAME: &str = "zig";

/// Zig's own package on PyPI.
pub(crate) const PACKAGE: &str = "ziglang==0.17.1";

pub(crate) const ADVICE: &str = "install zig, which needs no root: `pipx install ziglang`";

/// The oldest that Rust supports.
const GLIBC_VERSION: &str = "2.17";

/// The second is how that package names its command.
const COMMANDS: [&str; 2] = ["zig", "python-zig"];

/// Which C library a program is built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Linking {
    OldGlibc,
    /// With musl inside, so that it runs on any system.
    Static,
}

/// Where pip is told to put [`PACKAGE`].
pub(crate) fn package_folder(home: &Home) -> PathBuf {
    home.data
        .join("toolchains")
        .join(PACKAGE.replace("==", "-"))
}

/// armbench's own zig, or else the user's.
pub(crate) fn find(home: &Home) -> Option<PathBuf> {
    let own = package_folder(home).join("ziglang/zig");
    if own.exists() {
        return Some(own);
    }
    COMMANDS.iter().find_map(|name| which::which(name).ok())
}

/// Writes scripts that stand for `gcc` and its kin, and returns the prefix of their paths. `None`
/// if there is no zig.
pub(crate) fn toolchain(home: &Home, arch: &str, linking: Linking) -> Result<Option<String>> {
    let Some(zig) = find(home) else {
        return Ok(None);
    };
    let folder = home.data.join("toolchains");
    fs::create_dir_all(&folder).at("create", &folder)?;
    let target = target_name(arch, linking);
    let prefix = format!("{}/zig-{target}-", files::utf8(&folder)?);

    let c = format!("cc -target {target}");
    let cxx = format!("c++ -target {target}");
    let tools = [
        ("gcc", &*c),
        ("clang", &c),
        ("g++", &cxx),
        ("clang++", &cxx),
        ("ar", "ar"),
        ("ranlib", "ranlib"),
    ];
    let cache = quote(files::utf8(&folder.join("zig-cache"))?);
    let zig = quote(files::utf8(&zig)?);
    for (name, words) in tools {
        // Zig cannot link glibc statically, and with either C library it need not be asked to.
        let script = format!(
            "#!/bin/sh\n\
             for word; do shift; [ \"$word\" = -static ] || set -- \"$@\" \"$word\"; done\n\
             export ZIG_GLOBAL_CACHE_DIR={cache} ZIG_LOCAL_CACHE_DIR={cache}\n\
             exec {zig} {words} \"$@\"\n"
        );
        write_script(&PathBuf::from(format!("{prefix}{name}")), &script)?;
    }
    Ok(Some(prefix))
}

fn target_name(arch: &str, linking: Linking) -> String {
    let float = if arch == "arm" { "eabihf" } else { "" };
    match linking {
        Linking::OldGlibc => format!("{arch}-linux-gnu{float}.{GLIBC_VERSION}"),
        Linking::Static => format!("{arch}-linux-musl{float}"),
    }
}

/// A script that is rewritten looks like a new compiler, and would make every build stale.
fn write_script(path: &Path, script: &str) -> Result<()> {
    let is_there = fs::read_to_string(path).is_ok_and(|present| present == script);
    if is_there && which::which(path).is_ok() {
        return Ok(());
    }
    files::write_atomically(path, script.as_bytes()).at("write", path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755)).at("write", path)
}
