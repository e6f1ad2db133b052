//! Finds the compilers of Android's NDK.

use super::home::path_variable;
use crate::support::files;
use crate::support::text::pattern;

/// The variables that name the NDK's folder, best first.
const VARIABLES: [&str; 3] = ["ANDROID_NDK", "ANDROID_NDK_HOME", "ANDROID_NDK_ROOT"];

/// Android 6. A program that is built for one level runs on all later ones.
const LOWEST_API_LEVEL: u32 = 23;

pub(crate) const ADVICE: &str = "set ANDROID_NDK to the folder of Android's NDK, \
    or name its compilers with `target add --toolchain PREFIX`";

/// What stands before `clang` in the path of the compiler for `arch`, such as
/// `NDK/toolchains/llvm/prebuilt/linux-x86_64/bin/aarch64-linux-android23-`.
pub(crate) fn compiler_prefix(arch: &str) -> Option<String> {
    let triple = match arch {
        "arm" => "armv7a-linux-androideabi".into(),
        "x86" => "i686-linux-android".into(),
        _ => format!("{arch}-linux-android"),
    };
    let glob = format!("toolchains/llvm/prebuilt/*/bin/{triple}[0-9]*-clang");
    let ndk = VARIABLES.into_iter().find_map(path_variable)?;

    let mut usable = Vec::new();
    for compiler in files::matching(&std::path::absolute(ndk).ok()?, &glob) {
        let prefix = compiler.to_str()?.strip_suffix("clang")?;
        let level = api_level(prefix).filter(|level| *level >= LOWEST_API_LEVEL);
        usable.extend(level.map(|level| (level, prefix.to_owned())));
    }
    let (_, prefix) = usable.into_iter().min()?;
    Some(prefix)
}

/// The prefix of `ar` and the other tools, if `compiler_prefix` is an NDK's. Since r23 it has only
/// LLVM's, which are for all architectures.
pub(crate) fn tool_prefix(compiler_prefix: &str) -> Option<String> {
    api_level(compiler_prefix)?;
    let folder_end = compiler_prefix.rfind('/').map_or(0, |slash| slash + 1);
    Some(format!("{}llvm-", &compiler_prefix[..folder_end]))
}

fn api_level(compiler_prefix: &str) -> Option<u32> {
    let found = pattern!(r"-linux-android(?:eabi)?(\d+)-$").captures(compiler_prefix)?;
    found[1].parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ndk_has_llvms_tools() {
        let tools = |prefix| tool_prefix(prefix).unwrap_or_default();
        assert_eq!(tools("/n/bin/aarch64-linux-android28-"), "/n/bin/llvm-");
        assert_eq!(tools("armv7a-linux-androideabi23-"), "llvm-");
        assert_eq!(tools("/n/bin/aarch64-linux-gnu-"), "");
    }
}
