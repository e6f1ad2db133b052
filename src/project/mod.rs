//! What the user declared: programs, libraries and instances, read and checked.

pub mod bundle;
pub mod home;
pub mod import;
pub mod instance;
pub mod manifest;
pub mod platform;
pub mod registry;
pub mod workspace;
