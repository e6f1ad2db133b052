//! The build tools that armbench knows, and which changes each notices by itself.

use super::Build;
use crate::project::manifest::{Notices, Rooted};

/// A tool that keeps state in its build folder, and decides by that what to make again.
///
/// In a build that starts several, the first of these is in charge: CMake and Meson write the files
/// that `make` then reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BuildTool {
    CMake,
    Meson,
    Make,
    SCons,
}

impl BuildTool {
    /// The tool that `command` starts, if it is a known one.
    pub(crate) fn started_by(command: &[Rooted]) -> Option<Self> {
        let program = command.first()?.0.rsplit('/').next()?;
        match program {
            "cmake" => Some(Self::CMake),
            "meson" => Some(Self::Meson),
            "make" | "gmake" => Some(Self::Make),
            "scons" => Some(Self::SCons),
            _ => None,
        }
    }

    fn notices(self) -> Notices {
        match self {
            // They track headers, but keep options, flags and the compiler in a cache.
            Self::CMake | Self::Meson => Notices::Edits,
            // A Makefile written by hand seldom lists every header.
            Self::Make => Notices::CompiledFiles,
            // It compares contents and command lines.
            Self::SCons => Notices::Everything,
        }
    }
}

impl Build {
    /// The tool that is in charge of this build, if it is a known one.
    pub(super) fn tool(&self) -> Option<BuildTool> {
        let commands = self.commands.iter();
        commands
            .filter_map(|command| BuildTool::started_by(command))
            .min()
    }

    /// What the recipe says that the build notices, or else what its tool is known to.
    pub(super) fn noticed_changes(&self) -> Notices {
        let of_tool = self.tool().map(BuildTool::notices);
        self.notices.or(of_tool).unwrap_or(Notices::Nothing)
    }

    /// Whether the tool that is in charge is told of the build folder. If not, it keeps its files
    /// somewhere else.
    pub(super) fn tells_tool_of_folder(&self) -> bool {
        let tool = self.tool();
        let commands = self.commands.iter();
        commands
            .filter(|command| BuildTool::started_by(command) == tool)
            .flatten()
            .any(|word| word.0.contains(&self.folder.0))
    }
}
