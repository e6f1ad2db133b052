//! Results as text, HTML and other tools' formats. Nothing here prints.

pub mod export;
pub mod report;
pub mod view;
