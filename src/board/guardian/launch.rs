//! The commands that start the guardian, and the sudo rule that allows one of them.
//!
//! Rules that users have installed name these command lines, so they must stay as they are.

use super::ownership::is_owned_by_root;
use super::rights::Rights;
use crate::board::Board;
use crate::process::{own_binary, user_name};
use crate::support::android::is_android;
use crate::support::text;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where `doctor` says to put a copy that sudo may start without a password.
const INSTALLED_COPY: &str = "/usr/local/libexec/armbench-guardian";
/// The one argument of a guardian with raised rights.
const RAISED_ENTRY: &str = "guardian";
/// The first argument of a guardian with armbench's own rights.
const OWN_ENTRY: &str = "own-guardian";

/// One way to start a guardian.
#[derive(Debug)]
pub(super) struct GuardianCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

/// The commands to try, in order. None of them asks for a password.
pub(super) fn commands(board: &Board, rights: Rights) -> Vec<GuardianCommand> {
    let binary = own_binary();
    match rights {
        Rights::Own => vec![own_command(
            &binary,
            &rights.journal_folder(board),
            board.sysfs.stand_in(),
            &board.profile_files,
        )],
        Rights::Raised => raising_commands(&binary),
    }
}

fn raising_commands(binary: &Path) -> Vec<GuardianCommand> {
    let mut commands = Vec::new();
    if has_sudo() {
        let installed_copy = Path::new(INSTALLED_COPY);
        if is_owned_by_root(installed_copy) {
            commands.push(sudo_command(installed_copy));
        }
        commands.push(sudo_command(binary));
    }
    // Elsewhere, su would ask for root's password.
    if is_android() && which::which("su").is_ok() {
        commands.extend(su_commands(binary));
    }
    commands
}

pub(super) fn has_sudo() -> bool {
    which::which("sudo").is_ok()
}

/// The command for a guardian with armbench's own rights. As it has no rights to abuse, it may be
/// told where its files are.
fn own_command(
    binary: &Path,
    journal_folder: &Path,
    stand_in: Option<&Path>,
    profile_files: &[PathBuf],
) -> GuardianCommand {
    let mut arguments = vec![OWN_ENTRY.into(), journal_folder.into()];
    if let Some(folder) = stand_in {
        arguments.extend(["--sysfs".into(), folder.into()]);
    }
    for file in profile_files {
        arguments.extend(["--profile".into(), file.into()]);
    }
    GuardianCommand {
        program: binary.into(),
        arguments,
    }
}

fn sudo_command(binary: &Path) -> GuardianCommand {
    GuardianCommand {
        program: "sudo".into(),
        arguments: vec!["-n".into(), "--".into(), binary.into(), RAISED_ENTRY.into()],
    }
}

/// The commands for AOSP's su, which takes a uid, and then for Magisk's, which takes `-c`.
fn su_commands(binary: &Path) -> [GuardianCommand; 2] {
    let line = format!("{} {RAISED_ENTRY}", text::quote(&binary.to_string_lossy()));
    let su = |arguments: &[&str]| GuardianCommand {
        program: "su".into(),
        arguments: arguments.iter().map(OsString::from).collect(),
    };
    [su(&["0", "sh", "-c", &line]), su(&["-c", &line])]
}

/// The shell commands that let this user pin clocks without a password.
pub(crate) fn grant_instructions() -> Vec<String> {
    let uid = rustix::process::getuid().as_raw();
    grant_commands(&sudoers_name(uid, user_name(uid)), &own_binary())
}

/// The commands that install a root-owned copy of `binary`, and a sudo rule for it. The rule names
/// the copy's one argument, so it grants the guardian and nothing else of armbench.
fn grant_commands(user: &str, binary: &Path) -> Vec<String> {
    let binary = text::quote(&binary.to_string_lossy());
    let rule = format!("{user} ALL=(root) NOPASSWD: {INSTALLED_COPY} {RAISED_ENTRY}");
    vec![
        format!("sudo install -D -o root -g root -m 755 {binary} {INSTALLED_COPY}"),
        // It is appended, so that the rules of the board's other users stay.
        format!("echo '{rule}' | sudo tee -a /etc/sudoers.d/armbench"),
    ]
}

/// How the rule names the user. Root needs no rule, and gets a placeholder for someone else.
fn sudoers_name(uid: u32, name: Option<String>) -> String {
    if uid == 0 {
        return "USER".into();
    }
    match name {
        Some(name) if text::is_plain_name(&name) => name,
        _ => format!("#{uid}"),
    }
}

/// The expected rule and command lines are those of the release 2a1acdf.
#[cfg(test)]
mod tests {
    use super::*;

    const BINARY: &str = "/my tools/armbench";

    fn as_typed(command: &GuardianCommand) -> String {
        let words = std::iter::once(&command.program).chain(&command.arguments);
        text::command_line(words.map(|word| word.to_str().unwrap()))
    }

    #[test]
    fn the_sudo_rule_is_the_one_that_users_have_installed() {
        assert_eq!(
            grant_commands("ada", Path::new(BINARY)),
            [
                "sudo install -D -o root -g root -m 755 '/my tools/armbench' /usr/local/libexec/armbench-guardian",
                "echo 'ada ALL=(root) NOPASSWD: /usr/local/libexec/armbench-guardian guardian' | sudo tee -a /etc/sudoers.d/armbench",
            ]
        );
    }

    #[test]
    fn the_command_for_sudo_is_the_one_that_the_rule_allows() {
        assert_eq!(
            as_typed(&sudo_command(Path::new(INSTALLED_COPY))),
            "sudo -n -- /usr/local/libexec/armbench-guardian guardian"
        );
    }

    #[test]
    fn the_commands_for_su_stay() {
        let [aosp, magisk] = su_commands(Path::new("/data/armbench"));
        assert_eq!(as_typed(&aosp), "su 0 sh -c '/data/armbench guardian'");
        assert_eq!(as_typed(&magisk), "su -c '/data/armbench guardian'");
    }

    #[test]
    fn the_command_with_own_rights_stays() {
        let command = own_command(
            Path::new(BINARY),
            Path::new("/state/clocks"),
            Some(Path::new("/stand-in")),
            &["/a.toml".into(), "/b.toml".into()],
        );
        assert_eq!(
            as_typed(&command),
            "'/my tools/armbench' own-guardian /state/clocks --sysfs /stand-in --profile /a.toml --profile /b.toml"
        );
    }

    #[test]
    fn only_a_plain_name_goes_into_the_rule() {
        assert_eq!(sudoers_name(1000, Some("ada".into())), "ada");
        assert_eq!(sudoers_name(1000, Some("o'hara".into())), "#1000");
        assert_eq!(sudoers_name(1000, None), "#1000");
        assert_eq!(sudoers_name(0, Some("root".into())), "USER");
    }
}
