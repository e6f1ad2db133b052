//! Links a tiny program as a build would, to learn what the build will need of the system that
//! runs it.

use super::Build;
use super::sources::Sources;
use crate::project::manifest::Roots;
use crate::support::files::Scratch;
use crate::support::text::{self, pattern};
use std::fs;
use std::path::PathBuf;

const C_PROGRAM: &str = "int main(void) { return 0; }\n";

/// It uses only what nearly every compute library does.
const CXX_PROGRAM: &str = r"#include <condition_variable>
#include <iostream>
#include <string>
int main(int count, char **words) {
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable().wait(lock);
    std::cout << std::stoi(words[count - 1]) << std::endl;
}
";

/// An executable that was built only to be looked at. It goes when this is dropped.
pub(crate) struct SampleProgram {
    pub compiler: String,
    pub path: PathBuf,
    _folder: Scratch,
}

impl SampleProgram {
    /// `None` if the build's compiler is not known, or fails. The build itself then says why.
    pub(crate) fn of(build: &Build, roots: &Roots) -> Option<Self> {
        let sources = Sources::of(build, roots);
        let has_cxx = sources.has(|path| pattern!(r"\.(?:cc|cpp|cxx)$").is_match(path));
        let (compiler, file, code) = match build.compilers.get("CXX") {
            // A program is quick to build, and may use much less of the standard library.
            Some(compiler) if has_cxx && build.is_library => (compiler, "sample.cpp", CXX_PROGRAM),
            Some(compiler) if has_cxx => (compiler, "sample.cpp", C_PROGRAM),
            _ => (build.compilers.get("CC")?, "sample.c", C_PROGRAM),
        };

        let folder = Scratch::named("armbench-sample", &std::env::temp_dir()).ok()?;
        fs::write(folder.path().join(file), code).ok()?;
        let mut words = text::split_words(compiler)?;
        words.extend([file, "-pthread", "-o", "sample"].map(String::from));
        words.extend(linking_flags(build, roots, &sources));
        let (program, arguments) = words.split_first()?;
        let command = duct::cmd(program, arguments).dir(folder.path());
        command
            .stdin_null()
            .stdout_null()
            .stderr_null()
            .run()
            .ok()?;

        Some(Self {
            compiler: compiler.clone(),
            path: folder.path().join("sample"),
            _folder: folder,
        })
    }
}

/// The flags that decide which libraries a program needs, wherever the build mentions them.
fn linking_flags(build: &Build, roots: &Roots, sources: &Sources) -> Vec<String> {
    let words = build.commands.iter().flatten().chain(build.env.values());
    let mut texts: Vec<String> = words.map(|word| word.text(roots)).collect();

    let is_top_build_file = |path: &&String| {
        pattern!(r"^(?:(?:GNUm|[Mm])akefile|CMakeLists\.txt|meson\.build|[^/]*\.(?:mk|sh))$")
            .is_match(sources.relative(path))
    };
    let build_files = sources.files.keys().filter(is_top_build_file);
    texts.extend(build_files.filter_map(|path| fs::read_to_string(path).ok()));

    let flag = pattern!(r"^(?:-static(?:-libstdc\+\+)?|--sysroot=/\S+)$");
    let mut flags = Vec::new();
    for text in &texts {
        let words = pattern!(r"--sysroot=\S+|[\w+-]+").find_iter(text);
        let words = words.map(|word| word.as_str());
        flags.extend(words.filter(|word| flag.is_match(word)).map(String::from));
    }
    flags
}
