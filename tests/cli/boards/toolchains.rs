//! Builds for targets that this machine's compilers do not suit. `tests/remote` has real ones.

use super::armcl_versions::{BENCHMARKS, with_source};
use crate::support::{Sandbox, assert_contains};

const NDK_TOOLS: &str = "ndk/toolchains/llvm/prebuilt/linux-x86_64/bin";

/// Has a C++ library whose build notes that it ran, and the target `ssh://a`, which shows these
/// versions of its system libraries.
fn with_library_and_system(versions: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.script("bin/head", &format!("printf '%s\\0' {versions}"));
    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['main.cpp']
        build.commands = [['touch', '${BUILD_DIR}/main']]
        build.environment = { CXX = 'c++', LDFLAGS = '' }",
    );
    sandbox.write("lib/main.cpp", "");
    sandbox.manifest("library = 'lib'\ncommands.main.executable = '${BUILD_DIR}/main'");
    sandbox.ok("instance add lib --source lib");
    sandbox
}

#[test]
#[ignore = "needs g++"]
fn a_build_that_could_not_run_there_is_not_started() {
    for (versions, lack) in [
        (
            "GLIBC_2.2.5 GLIBC_2.12 GLIBCXX_3.4.99",
            "where the target has 2.12",
        ),
        ("GLIBC_2.99 GLIBCXX_3.4.9", "where the target has 3.4.9"),
    ] {
        let sandbox = with_library_and_system(versions);

        let output = sandbox.run("compile p --target ssh://a");

        output
            .exits(3)
            .says(lack)
            .says("--build-on-target")
            .never_says("Building");
    }
}

#[test]
#[ignore = "needs g++"]
fn a_build_goes_ahead_if_the_target_has_enough_or_it_links_statically() {
    with_library_and_system("GLIBC_2.99 GLIBCXX_3.4.99").ok("compile p --target ssh://a");
    with_library_and_system("GLIBC_2.12").ok("compile p --target ssh://a --env LDFLAGS=-static");
}

#[test]
fn armcl_is_given_the_ndks_compilers_and_llvms_tools() {
    let sandbox = with_source("v24.11", &[BENCHMARKS]).with_ssh_and_adb();
    let answer = "@dir /data/local/tmp\\n@machine aarch64\\n@loader /system/bin/linker64\\n";
    let phone = sandbox
        .read("bin/adb")
        .replace("case $3 in", &format!("printf '{answer}'\ncase $3 in"));
    sandbox.script("bin/adb", &phone);
    for level in [21, 23, 30] {
        for compiler in ["clang", "clang++"] {
            sandbox.script(
                &format!("{NDK_TOOLS}/aarch64-linux-android{level}-{compiler}"),
                "exit 1",
            );
        }
    }
    let ndk = format!("ANDROID_NDK={}", sandbox.path("ndk").display());

    sandbox
        .run_under(&["env", &ndk], "compile armcl-graph --target adb://b")
        .exits(0);

    let tools = sandbox.path(NDK_TOOLS);
    let arguments = sandbox.read("scons-arguments");
    assert_contains(&arguments, "os=android");
    assert_contains(
        &arguments,
        &format!("toolchain_prefix={}/llvm-\n", tools.display()),
    );
    assert_contains(
        &arguments,
        &format!(
            "compiler_prefix={}/aarch64-linux-android23-\n",
            tools.display()
        ),
    );
}
