//! Snapshots of what users see, and checks that what earlier releases left behind is still used.
//!
//! The expected output is in `expected/`. After a change that users are meant to see, record it
//! with `INSTA_UPDATE=always cargo test --test snapshots`, and read the difference.
//! `SNAPSHOT_BINARY=/PATH` runs these tests on another build of armbench, such as a release.

#[path = "../support/mod.rs"]
mod support;

mod desk;
mod transcript;

mod errors;
mod inventory;
mod logs;
mod reference;
mod released_builds;
mod released_guardian;
mod runs;
mod stored;
