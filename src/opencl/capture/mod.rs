//! A capture's folder, once the forwarder has written it: the originals that an edit is checked
//! against, and that edit as a patch.

pub(crate) mod originals;
pub(crate) mod patch;

/// In a capture's folder: a copy of each source and header, which is not for editing.
const ORIGINALS: &str = "original";
