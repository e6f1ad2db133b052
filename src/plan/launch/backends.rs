//! From the variable `BACKEND` to the arguments that a command's `backends` have for it.

use crate::parse::BackendRequest;
use crate::project::manifest::Command;
use crate::record::BACKEND;
use crate::support::error::{Error, Result};
use toml::Spanned;

/// In `backends`: any name of the runtime's own.
const ANY_OTHER: &str = "*";

/// The templates of those arguments. There are none if no backend is named.
pub(super) fn arguments<'a>(
    command: &'a Command,
    request: &BackendRequest,
) -> Result<&'a [Spanned<String>]> {
    let Some(wanted) = &request.backend else {
        return Ok(&[]);
    };
    let mut backends = command.backends.iter();
    let listed = backends.find(|(name, _)| name.eq_ignore_ascii_case(wanted));
    let other = command
        .backends
        .get(ANY_OTHER)
        .filter(|_| !request.has_common_name());

    listed
        .map(|(_, words)| words)
        .or(other)
        .map(Vec::as_slice)
        .ok_or_else(|| {
            let names = command.backends.keys().map(String::as_str);
            let names: Vec<&str> = names.filter(|name| *name != ANY_OTHER).collect();
            let mut help = format!("{BACKEND} is one of {}", names.join(", "));
            if command.backends.contains_key(ANY_OTHER) {
                help += ", or a name of the runtime's own";
            }
            Error::usage(format!("this command has no backend `{wanted}`")).help(help)
        })
}
