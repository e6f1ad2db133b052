//! Reads text however an editor or a shell encoded it.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

/// `source` as UTF-8 without a byte-order mark.
/// The mark says when the text is UTF-16, as PowerShell writes it.
pub(crate) fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}
