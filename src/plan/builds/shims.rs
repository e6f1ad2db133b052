//! The builds of a launch's shims.

use super::BuildSubject;
use crate::build::Build;
use crate::plan::{Planner, Shim};
use crate::project::bundle;
use crate::project::instance::InstanceTree;
use crate::project::manifest::{Recipe, Rooted, Roots, SOURCE_DIR};
use crate::project::platform::Platform;
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::values::Variables;
use std::path::PathBuf;

const BUNDLED_FOLDER: &str = "meta/shims/";
const RECIPE_FILE: &str = "meta/shims/recipe.toml";
/// The root that has their sources.
const SOURCES_ROOT: &str = "SHIM_SOURCES";

impl Planner<'_> {
    /// A build for each of `shims`. The roots that they need are added to `roots`.
    pub(in crate::plan) fn shim_builds(
        &self,
        shims: &[Shim],
        roots: &mut Roots,
    ) -> Result<Vec<Build>> {
        let Some(tree) = self.tree.filter(|_| !shims.is_empty()) else {
            return Ok(Vec::new());
        };
        let recipe = toml::from_str(bundle::file(RECIPE_FILE).unwrap_or_default())
            .at("read", RECIPE_FILE)?;
        let sources = bundle::unpack_folder(BUNDLED_FOLDER, &self.workspace.home)?;
        roots.insert(SOURCES_ROOT.into(), files::utf8(&sources)?.into());

        let mut builds = Vec::new();
        for shim in shims {
            roots.insert(
                shim.root(),
                files::utf8(&self.shim_folder(shim, tree))?.into(),
            );
            builds.push(self.shim_build(shim, &recipe)?);
        }
        Ok(builds)
    }

    fn shim_build(&self, shim: &Shim, recipe: &Recipe) -> Result<Build> {
        let subject = BuildSubject {
            name: &shim.file_name(),
            source_roots: vec![SOURCES_ROOT, SOURCE_DIR],
            folder_root: &shim.root(),
            targets: [shim.file_name()].into(),
            options: Variables::new(),
            variables: [("SHIM".into(), Rooted::literal(&shim.name))].into(),
        };
        let mut build = self.apply_recipe(recipe, subject, None)?;
        build.is_shim = true;
        if shim.notes_file.is_some() {
            make_optional(&mut build, shim);
        }
        build.ignore.extend(
            self.library_recipe()
                .into_iter()
                .flat_map(Recipe::ignore_globs),
        );
        Ok(build)
    }

    /// There is one for each build of the library, whose headers it must match.
    fn shim_folder(&self, shim: &Shim, tree: &InstanceTree<'_>) -> PathBuf {
        let settings = &self.settings;
        let usual = self.workspace.home.instance_builds(&tree.instance.name);
        let parent = settings.parent_folder.as_ref().unwrap_or(&usual);
        let platform = settings.platform.as_ref().map(Platform::folder_suffix);
        let mark = settings
            .marks
            .library
            .as_ref()
            .map(|mark| format!("-v{mark}"));
        let name = format!(
            "{}{}{}",
            shim.name,
            platform.unwrap_or_default(),
            mark.unwrap_or_default()
        );
        parent.join("program-builds").join(name)
    }
}

/// Where the shim does not compile, its build leaves an empty file, which is not loaded.
fn make_optional(build: &mut Build, shim: &Shim) {
    let shell = ["sh", "-c", r#""$@" || : > "$0""#].map(Rooted::literal);
    for command in &mut build.commands {
        command.splice(0..0, shell.iter().cloned().chain([shim.library()]));
    }
    build.needs.clear();
}
