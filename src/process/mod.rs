//! Starting programs, and making sure that nothing of them is left.

mod child;
pub(crate) mod lock;
pub(crate) mod signals;
mod tree;
pub(crate) mod watchdog;

pub(crate) use child::{Child, Ending, Stop};
pub(crate) use watchdog::Watchdog;

/// armbench's own binary, for its helper processes. This path is UTF-8, and works even after an upgrade replaced the file.
pub(crate) fn own_binary() -> std::path::PathBuf {
    let named = std::env::current_exe()
        .ok()
        .filter(|path| path.exists() && path.to_str().is_some());
    named.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}

pub(crate) fn user_name(uid: u32) -> Option<String> {
    let users = sysinfo::Users::new_with_refreshed_list().ok()?;
    users
        .iter()
        .find(|user| **user.id() == uid)
        .map(|user| user.name().into())
}
