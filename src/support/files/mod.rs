//! Files: writes that are whole or absent, scratch folders, hashes, and rules for paths.

mod atomic;
mod encoding;
mod hash;
mod paths;
mod scratch;

pub(crate) use atomic::{copy, write_atomically, write_json, write_with};
pub(crate) use encoding::decoded;
pub(crate) use hash::{hex, sha256, short_hash, signature};
pub(crate) use paths::{entries_in, link_once, names_in, shown, stays_inside, utf8};
pub(crate) use scratch::Scratch;
