//! Which binary this process runs, and as which user.

use std::path::PathBuf;

/// armbench's own binary, for its helper processes.
/// The path is UTF-8, and works even after an upgrade has replaced the file.
pub(crate) fn own_binary() -> PathBuf {
    match std::env::current_exe() {
        Ok(path) if path.exists() && path.to_str().is_some() => path,
        _ => format!("/proc/{}/exe", std::process::id()).into(),
    }
}

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub(crate) fn user_name(uid: u32) -> Option<String> {
    let users = sysinfo::Users::new_with_refreshed_list().ok()?;
    let user = users.iter().find(|user| **user.id() == uid)?;
    Some(user.name().into())
}
