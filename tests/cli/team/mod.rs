//! What a team does with many commits: bisections, histories, gates and reruns.

mod bisecting;
mod bisecting_builds;
mod gates;
mod histories;
mod history_commits;
mod new_libraries;
mod origins;
mod repository;
mod reruns;
mod selections;
mod thresholds;
mod wrong_outputs;
