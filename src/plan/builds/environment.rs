//! Chooses the values of a recipe's `environment`, such as the compilers in `CC` and `CXX`.

use crate::project::manifest::{Recipe, Rooted, Roots};
use crate::project::platform::Platform;
use crate::support::values::Variables;
use indexmap::IndexMap;

/// A recipe's `environment` for one platform, and the tools that it calls for.
pub(super) struct BuildEnvironment {
    /// Each variable of the recipe's `environment`, even if it is empty.
    pub values: IndexMap<String, Rooted>,
    /// Programs that must be on `PATH`, each with how to get it.
    pub needs: Variables,
    /// The commands that `CC` and `CXX` stand for, where that is known.
    pub compilers: Variables,
}

impl BuildEnvironment {
    /// For each variable, the first that there is of: the user's value, the recipe's for targets,
    /// the platform's cross compiler, and the recipe's default. `given` is `--env`.
    pub(super) fn resolve(recipe: &Recipe, given: &Variables, platform: Option<&Platform>) -> Self {
        let mut values = IndexMap::new();
        let mut needs = recipe.needs.clone();

        for (name, default) in &recipe.environment {
            if let Some(value) = users_value(name, given, platform) {
                values.insert(name.clone(), Rooted::literal(&value));
                continue;
            }

            let mut value = default.clone();
            if let Some(compiler) = platform.and_then(|platform| platform.cross_compiler(name)) {
                // With no default, the build chooses its compiler from its options.
                if !default.is_empty() {
                    value.clone_from(&compiler.command);
                }
                needs.insert(compiler.command, compiler.help);
            }
            if is_built_here_for_target(platform)
                && let Some(for_targets) = recipe.for_targets.get(name)
            {
                value.clone_from(for_targets);
            }
            values.insert(name.clone(), Rooted::literal(&value));
        }
        let compilers = compilers(recipe, &values, platform);
        Self {
            values,
            needs,
            compilers,
        }
    }

    /// The variables to set for the build's commands: those that are not empty.
    pub(super) fn exported(&self) -> IndexMap<String, Rooted> {
        let mut exported = self.values.clone();
        exported.retain(|_, value| !value.0.is_empty());
        exported
    }
}

/// With no default in the recipe, the build takes the usual compiler or puts a prefix before the
/// user's.
fn compilers(
    recipe: &Recipe,
    values: &IndexMap<String, Rooted>,
    platform: Option<&Platform>,
) -> Variables {
    let mut compilers = Variables::new();
    for (name, usual) in [("CC", "cc"), ("CXX", "c++")] {
        let (Some(default), Some(value)) = (recipe.environment.get(name), values.get(name)) else {
            continue;
        };
        let cross = platform.and_then(|platform| platform.cross_compiler(name));
        let command = match (value.0.is_empty(), cross) {
            (true, Some(cross)) => cross.command,
            (true, None) => usual.into(),
            (false, Some(_)) if default.is_empty() => continue,
            (false, _) => value.text(&Roots::new()),
        };
        compilers.insert(name.into(), command);
    }
    compilers
}

/// From `--env`, or else from armbench's own environment. An empty value asks for the default.
fn users_value(name: &str, given: &Variables, platform: Option<&Platform>) -> Option<String> {
    let value = match given.get(name) {
        Some(value) => value.clone(),
        // This machine's environment describes its own compilers.
        None if uses_this_machines_compilers(platform) => std::env::var(name).ok()?,
        None => return None,
    };
    if value.is_empty() { None } else { Some(value) }
}

fn uses_this_machines_compilers(platform: Option<&Platform>) -> bool {
    platform.is_none_or(|platform| !platform.is_cross() && !platform.builds_on_target())
}

fn is_built_here_for_target(platform: Option<&Platform>) -> bool {
    platform.is_some_and(|platform| !platform.builds_on_target())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::platform::System;

    const RECIPE: &str = r#"
        commands = [["make"]]
        environment = { CC = "cc", CXX = "", LDFLAGS = "-lm" }
        for_targets = { LDFLAGS = "-static" }
    "#;

    fn resolve_for_board(given: &Variables) -> BuildEnvironment {
        let board = Platform {
            target: "board".into(),
            arch: "aarch64".into(),
            system: System::Glibc,
            toolchain: Some("board-".into()),
            spare_toolchain: None,
            builder: None,
        };
        BuildEnvironment::resolve(&toml::from_str(RECIPE).unwrap(), given, Some(&board))
    }

    #[test]
    fn a_cross_build_needs_both_compilers_but_names_only_the_one_with_a_default() {
        let environment = resolve_for_board(&Variables::new());
        assert!(environment.needs.keys().eq(["board-gcc", "board-g++"]));

        let exported = environment.exported();
        assert_eq!(exported["CC"], Rooted::literal("board-gcc"));
        assert_eq!(exported["LDFLAGS"], Rooted::literal("-static"));
        assert!(!exported.contains_key("CXX"));
    }

    #[test]
    fn the_users_compiler_takes_the_place_of_the_cross_compiler() {
        let environment = resolve_for_board(&Variables::from([("CC".into(), "clang".into())]));
        assert_eq!(environment.values["CC"], Rooted::literal("clang"));
        assert!(!environment.needs.contains_key("board-gcc"));
    }
}
