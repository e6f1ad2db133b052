//! Keeps the paths in a graph's arguments valid wherever it starts.

use crate::project::manifest::{Rooted, Roots};
use std::path::Path;

/// Resolves `path` from the user's folder. The graph starts in a fresh working folder, from which a
/// relative path would lead nowhere.
pub(super) fn absolute(path: &str, user_folder: &Path) -> String {
    user_folder.join(path).to_string_lossy().into_owned()
}

/// Puts a root's name in place of its folder, so that the plan can move to another machine:
/// `--data=/armcl/data` becomes `--data=${SOURCE_DIR}/data`. `arg` may also be a bare path.
pub(super) fn rooted(arg: &str, roots: &Roots) -> Rooted {
    let (option, path) = match arg.find('=') {
        Some(sign) if arg.starts_with("--") => arg.split_at(sign + 1),
        _ => ("", arg),
    };
    for (name, root) in roots {
        if let Some(below) = path
            .strip_prefix(root)
            .and_then(|rest| rest.strip_prefix('/'))
        {
            let rooted_path = Rooted::root(name).join(below);
            return Rooted(Rooted::literal(option).0 + &rooted_path.0);
        }
    }
    Rooted::literal(arg)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_under_a_root_is_named_by_it() {
        let roots = Roots::from([("SOURCE_DIR".into(), "/armcl".into())]);
        assert_eq!(
            rooted("--data=/armcl/data", &roots).0,
            "--data=${SOURCE_DIR}/data"
        );
        assert_eq!(rooted("/armcl/data", &roots).0, "${SOURCE_DIR}/data");
        assert_eq!(rooted("/armcl2/data", &roots).0, "/armcl2/data");
    }
}
