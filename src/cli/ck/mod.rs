//! What users of Collective Knowledge (CK) are used to: its flags, and its files.

pub(super) mod files;
pub(super) mod flags;
mod flags_file;
mod meanings;

pub(super) use meanings::TranslatedLine;
