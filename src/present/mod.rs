//! Results as text, HTML and other tools' formats. Nothing here prints.

pub(crate) mod export;
pub(crate) mod report;
pub(crate) mod view;
