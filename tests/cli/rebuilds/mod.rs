//! The build that is measured is the build that the result describes, with real Make, CMake and Meson.

mod changes;
mod fingerprints;
mod project;
mod random;
mod recipes;
