//! What a team does with many commits: bisections, histories, gates and reruns.

mod bisecting;
mod bisecting_builds;
mod repository;
