//! Gets the agent a folder of the user's own in a place that all users share, such as `/tmp`.
//!
//! Anyone can take a name there first, and armbench runs what it finds in the agent's folder.

use crate::support::text::quote;

/// Tries `$b`, and then `$b-UID`. Prints `@dir` and `@agent` lines for the first that is, or can be
/// made, the user's alone, and nothing if neither can.
///
/// An open folder of the user's, as earlier releases made, is closed only if nobody else can have
/// changed anything in it.
const SCRIPT: &str = r#"while read k v r; do case $k in Uid:) u=$v;; esac; done < /proc/self/status
private() { [ -O "$d" ] && case $(ls -ld "$d") in d???--?---*) true;; *) false;; esac; }
untouched() { [ -z "$(find "$d" ! -user $u -o ! -type l \( -perm -2 -o -perm -20 \) 2>&1)" ]; }
for d in "$b" "$b-$u"; do (umask 077; mkdir "$d") 2> /dev/null
private || { [ -d "$d" ] && [ ! -L "$d" ] && [ -O "$d" ] && untouched && chmod 700 "$d"; }
private || continue; echo "@dir $d"
for f in "$d"/agents/*; do [ -O "$f" ] && echo "@agent ${f##*/}"; done; break; done; true"#;

/// The script that claims `wanted`, or a folder beside it.
pub(super) fn claiming_script(wanted: &str) -> String {
    format!("b={}; {}", quote(wanted), SCRIPT.replace('\n', "; "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
    use std::path::{Path, PathBuf};
    use tempfile::TempDir;

    /// A stand-in for `/tmp`, and the two names that the script tries in it.
    struct SharedPlace {
        wanted: PathBuf,
        second_choice: PathBuf,
        folder: TempDir,
    }

    impl SharedPlace {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let uid = rustix::process::getuid().as_raw();
            Self {
                wanted: folder.path().join("an agent"),
                second_choice: folder.path().join(format!("an agent-{uid}")),
                folder,
            }
        }

        /// The folder as the release 2a1acdf left it.
        fn with_open_folder() -> Self {
            let place = Self::new();
            fs::create_dir_all(place.wanted.join("agents")).unwrap();
            fs::write(place.wanted.join("agents/armbench-1"), "").unwrap();
            for name in ["", "agents", "agents/armbench-1"] {
                set_mode(&place.wanted.join(name), 0o755);
            }
            place
        }

        fn claim(&self) -> String {
            let script = claiming_script(self.wanted.to_str().unwrap());
            duct::cmd!("sh", "-c", script).read().unwrap()
        }

        #[track_caller]
        fn assert_takes_second_choice(&self) {
            assert_eq!(
                self.claim(),
                format!("@dir {}", self.second_choice.display())
            );
            assert_eq!(mode_of(&self.second_choice), 0o700);
        }
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    fn mode_of(path: &Path) -> u32 {
        path.metadata().unwrap().mode() & 0o777
    }

    #[test]
    fn a_new_folder_is_private() {
        let place = SharedPlace::new();
        assert_eq!(place.claim(), format!("@dir {}", place.wanted.display()));
        assert_eq!(mode_of(&place.wanted), 0o700);
    }

    #[test]
    fn an_earlier_releases_folder_is_closed_and_keeps_its_agents() {
        let place = SharedPlace::with_open_folder();
        let expected = format!("@dir {}\n@agent armbench-1", place.wanted.display());
        assert_eq!(place.claim(), expected);
        assert_eq!(mode_of(&place.wanted), 0o700);
    }

    #[test]
    fn a_folder_that_others_could_write_in_is_passed_over() {
        for name in ["", "agents", "agents/armbench-1"] {
            let place = SharedPlace::with_open_folder();
            set_mode(&place.wanted.join(name), 0o757);
            place.assert_takes_second_choice();
        }
    }

    #[test]
    fn a_link_is_passed_over_even_to_a_private_folder() {
        let place = SharedPlace::new();
        set_mode(place.folder.path(), 0o700);
        symlink(place.folder.path(), &place.wanted).unwrap();
        place.assert_takes_second_choice();
    }

    #[test]
    fn nothing_is_printed_if_both_names_are_taken() {
        let place = SharedPlace::new();
        fs::write(&place.wanted, "").unwrap();
        fs::write(&place.second_choice, "").unwrap();
        assert_eq!(place.claim(), "");
    }

    #[test]
    #[ignore = "needs root"]
    fn another_users_folder_or_file_is_passed_over() {
        if !crate::process::is_root() {
            eprintln!("SKIPPED: only root can give a file to another user");
            return;
        }
        for name in ["", "agents/armbench-1"] {
            let place = SharedPlace::with_open_folder();
            chown(place.wanted.join(name), Some(65534), None).unwrap();
            place.assert_takes_second_choice();
        }
    }

    #[test]
    fn the_script_is_short_enough_for_an_old_adb() {
        assert!(SCRIPT.len() < 850);
    }
}
