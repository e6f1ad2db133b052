//! Files: writes that are whole or absent, scratch folders, locks, hashes, owners, and rules for paths.

mod access;
mod atomic;
mod encoding;
mod flock;
mod hash;
mod hash_cache;
mod owner;
mod paths;
mod remove;
mod scratch;

pub(crate) use atomic::{copy, write_atomically, write_json, write_public_json, write_with};
pub(crate) use encoding::decoded;
pub(crate) use flock::Flock;
pub(crate) use hash::{hex, quick_digest, sha256, short_hash, signature, size_and_date};
pub(crate) use hash_cache::HashCache;
pub(crate) use owner::{foreign_owner, is_open_to_all};
pub(crate) use paths::{
    entries_in, link_once, matching, names_in, plain_path, shown, stays_inside, utf8,
};
pub(crate) use remove::{make_folders_writable, remove_tree};
pub(crate) use scratch::Scratch;
