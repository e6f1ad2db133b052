//! Asks Slurm what the nodes of a partition are.

use super::architecture;
use crate::project::platform::Capacity;
use crate::remote::slurm_command;
use crate::support::error::{Error, Result};
use crate::support::text::pattern;
use indexmap::IndexSet;

const MIB: u64 = 1 << 20;

/// What a job can count on, whichever node it lands on.
pub(super) struct Partition {
    pub arch: String,
    /// The fewest cores and the least memory of any node.
    pub capacity: Capacity,
    pub nodes: usize,
}

impl Partition {
    /// With `only_node`, the other nodes do not count.
    pub(super) fn query(name: &str, only_node: Option<&str>) -> Result<Self> {
        Self::ask_slurm(name, only_node).map_err(|why| {
            Error::board(format!("cannot use the Slurm partition `{name}`: {why}"))
                .help("`sinfo` lists the partitions and their nodes")
        })
    }

    fn ask_slurm(name: &str, only_node: Option<&str>) -> std::result::Result<Self, String> {
        let nodes = list_nodes(name, only_node)?;
        let args = ["--oneliner", "show", "node", &nodes.join(",")];
        let description = slurm_command::run("scontrol", &args).map_err(|error| error.text)?;

        let cores = least("CPUTot", &description).max(1);
        Ok(Self {
            arch: common_architecture(&description)?,
            capacity: Capacity {
                cores: usize::try_from(cores).unwrap_or(usize::MAX),
                free_bytes: least("RealMemory", &description).saturating_mul(MIB),
            },
            nodes: nodes.len(),
        })
    }
}

fn list_nodes(
    partition: &str,
    only_node: Option<&str>,
) -> std::result::Result<Vec<String>, String> {
    let partition = format!("--partition={partition}");
    let args = ["--noheader", "--Node", "--format=%N", &partition];
    let listing = slurm_command::run("sinfo", &args).map_err(|error| error.text)?;

    let nodes: Vec<String> = listing
        .lines()
        .filter(|node| only_node.is_none_or(|wanted| wanted == *node))
        .map(Into::into)
        .collect();
    if nodes.is_empty() {
        return Err(match only_node {
            Some(node) => format!("it has no node {node}"),
            None => "it has no nodes, or does not exist".into(),
        });
    }
    Ok(nodes)
}

fn common_architecture(description: &str) -> std::result::Result<String, String> {
    let distinct: IndexSet<&str> = values_of("Arch", description)
        .map(architecture::native_name)
        .collect();
    match Vec::from_iter(distinct).as_slice() {
        [] => Err("none of its nodes has been up yet".into()),
        [only] => Ok((*only).to_owned()),
        several => Err(format!(
            "its nodes have several architectures ({})",
            several.join(", ")
        )),
    }
}

/// The smallest number that any node gives for `key`, or 1 if none gives one.
fn least(key: &str, description: &str) -> u64 {
    let numbers = values_of(key, description).filter_map(|value| value.parse().ok());
    numbers.min().unwrap_or(1)
}

/// Each node's value for `key`. `scontrol` describes a node in a line such as `NodeName=a
/// Arch=aarch64 CPUTot=8`.
fn values_of<'a>(key: &str, description: &'a str) -> impl Iterator<Item = &'a str> {
    pattern!(r"\b(\w+)=(\S+)")
        .captures_iter(description)
        .map(|pair| pair.extract().1)
        .filter(move |[found, _]| *found == key)
        .map(|[_, value]| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_is_as_small_as_its_smallest_node() {
        let nodes = "NodeName=a Arch=aarch64 CPUTot=8\nNodeName=b Arch=arm64 CPUTot=4";
        assert_eq!(least("CPUTot", nodes), 4);
        assert_eq!(common_architecture(nodes).unwrap(), "aarch64");
    }

    #[test]
    fn its_nodes_must_have_one_known_architecture() {
        assert!(common_architecture("Arch=aarch64\nArch=x86_64").is_err());
        assert!(common_architecture("NodeName=a").is_err());
    }
}
