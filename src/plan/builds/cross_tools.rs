//! Tells CMake, Meson and Make of the machine that they build for. A cross compiler alone is not
//! enough: they would choose code for this machine, run what they build, and find its libraries.

use crate::build::BuildTool;
use crate::project::home::Home;
use crate::project::manifest::Rooted;
use crate::project::platform::{Platform, System};
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::pattern;
use indexmap::IndexMap;
use std::fs;

/// Adds to a cross build what its tool must know.
pub(super) struct CrossTools<'a> {
    pub platform: &'a Platform,
    pub home: &'a Home,
}

/// Whether the recipe or its options describe the target by themselves.
pub(super) fn has_own_toolchain(commands: &[Vec<Rooted>]) -> bool {
    let description =
        pattern!("^--(?:toolchain|cross-file)|CMAKE_TOOLCHAIN_FILE|CMAKE_SYSTEM_NAME");
    let mut words = commands.iter().flatten();
    words.any(|word| description.is_match(&word.0))
}

impl CrossTools<'_> {
    /// Adds arguments to each command that configures a build.
    pub(super) fn add_arguments(&self, commands: &mut [Vec<Rooted>]) -> Result<()> {
        for command in commands {
            let arguments = match configuring_tool(command) {
                Some(BuildTool::CMake) => self.cmake_arguments(),
                Some(BuildTool::Meson) => vec![self.meson_argument()?],
                _ => continue,
            };
            command.extend(arguments.iter().map(|word| Rooted::literal(word)));
        }
        Ok(())
    }

    /// Adds the variables that the recipe and the user have left open.
    pub(super) fn add_variables(
        &self,
        commands: &[Vec<Rooted>],
        env: &mut IndexMap<String, Rooted>,
    ) {
        let is_configured = commands
            .iter()
            .any(|command| configuring_tool(command).is_some());
        let is_made = commands
            .iter()
            .any(|command| BuildTool::started_by(command) == Some(BuildTool::Make));
        // A Makefile that is given no compiler may be building tools for this machine.
        let is_given_compiler = env.contains_key("CC") || env.contains_key("CXX");
        if !(is_configured || is_made && is_given_compiler) {
            return;
        }

        let mut set = |name: &str, value: &str| {
            env.entry(name.into()).or_insert(Rooted::literal(value));
        };
        for name in ["CC", "CXX"] {
            if let Some(compiler) = self.platform.cross_compiler(name) {
                set(name, &compiler.command);
            }
        }
        let archiver = self.platform.tool_prefix().map(|prefix| prefix + "ar");
        if let Some(archiver) = archiver.filter(|path| which::which(path).is_ok()) {
            set("AR", &archiver);
        }
        if self.platform.has_ndk() {
            // A phone has no libc++_shared.so.
            set("LDFLAGS", "-static-libstdc++");
        }
    }

    /// As `uname -m` has it.
    fn processor(&self) -> &str {
        match self.platform.arch.as_str() {
            "arm" => "armv7l",
            "x86" => "i686",
            other => other,
        }
    }

    /// CMake's own mode for Android would choose the compiler anew, so a phone is called Linux.
    fn cmake_arguments(&self) -> Vec<String> {
        vec![
            "-DCMAKE_SYSTEM_NAME=Linux".into(),
            format!("-DCMAKE_SYSTEM_PROCESSOR={}", self.processor()),
        ]
    }

    fn meson_argument(&self) -> Result<String> {
        let system = match self.platform.system {
            System::Android => "android",
            System::Glibc | System::Other => "linux",
        };
        let description = format!(
            "[host_machine]\nsystem = '{system}'\ncpu_family = '{}'\ncpu = '{}'\nendian = 'little'\n\
             [properties]\nneeds_exe_wrapper = true\n",
            self.platform.arch,
            self.processor()
        );

        let folder = self.home.data.join("toolchains");
        let file = folder.join(format!("meson-{}.ini", files::short_hash(&description)));
        if !file.exists() {
            fs::create_dir_all(&folder).at("create", &folder)?;
            files::write_atomically(&file, description.as_bytes()).at("write", &file)?;
        }
        Ok(format!("--cross-file={}", files::utf8(&file)?))
    }
}

/// CMake or Meson, if `command` has it set up a build folder.
fn configuring_tool(command: &[Rooted]) -> Option<BuildTool> {
    let tool = BuildTool::started_by(command)?;
    let action = command.get(1)?.0.as_str();
    let configures = match tool {
        BuildTool::CMake => !["--build", "--install", "-E", "-P"].contains(&action),
        BuildTool::Meson => action == "setup",
        BuildTool::Make | BuildTool::SCons => false,
    };
    configures.then_some(tool)
}
