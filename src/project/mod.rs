//! What the user declared: programs, libraries and instances, read and checked.

pub(crate) mod authoring;
pub(crate) mod bundle;
pub(crate) mod home;
pub(crate) mod import;
pub(crate) mod instance;
pub(crate) mod manifest;
mod native;
pub(crate) mod ndk;
pub(crate) mod own_library;
pub(crate) mod platform;
pub(crate) mod registry;
pub(crate) mod workspace;
pub(crate) mod zig;
