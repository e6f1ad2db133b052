//! A target's URL.

use crate::support::text::pattern;
use regex::Captures;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

const FORMS: &str = "write ssh://[user@]host[:port], adb://SERIAL or slurm://PARTITION[/NODE]";

/// Where a target is, and how to reach it.
///
/// ssh may put a name into a `ProxyCommand`, so no part of an address holds a character that is
/// special to the shell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Address {
    Ssh {
        user: Option<String>,
        host: String,
        port: Option<u16>,
    },
    Adb {
        serial: String,
    },
    Slurm {
        partition: String,
        node: Option<String>,
    },
}

impl FromStr for Address {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let malformed = || format!("`{url}` is no target's address; {FORMS}");
        let Some((scheme, location)) = url.trim_end_matches('/').split_once("://") else {
            return Err(malformed());
        };
        if pattern!(r"(^|[@/\[])-").is_match(location) {
            return Err(format!(
                "in `{url}`, a name starts with a dash, and would be taken for an option"
            ));
        }

        let address = match scheme {
            "ssh" => parse_ssh(location),
            "adb" => parse_adb(location),
            "slurm" => parse_slurm(location),
            _ => None,
        };
        address.ok_or_else(malformed)
    }
}

fn parse_ssh(location: &str) -> Option<Address> {
    let form = pattern!(
        r"(?x)^
        (?: (?<user>[\w.@+-]+) @ )?
        (?: (?<name>[\w.+-]+) | \[ (?<ipv6>[\w:.%]+) \] )
        (?: : (?<port>[1-9][0-9]*) )?
        $"
    );
    let parts = form.captures(location)?;
    let port = match parts.name("port") {
        Some(digits) => Some(digits.as_str().parse().ok()?),
        None => None,
    };
    Some(Address::Ssh {
        user: part(&parts, "user"),
        host: part(&parts, "name").or_else(|| part(&parts, "ipv6"))?,
        port,
    })
}

fn parse_adb(location: &str) -> Option<Address> {
    let parts = pattern!(r"^(?<serial>[\w.:\[\]-]+)$").captures(location)?;
    Some(Address::Adb {
        serial: part(&parts, "serial")?,
    })
}

fn parse_slurm(location: &str) -> Option<Address> {
    let form = pattern!(r"^(?<partition>[\w.+-]+)(?:/(?<node>[\w.-]+))?$");
    let parts = form.captures(location)?;
    Some(Address::Slurm {
        partition: part(&parts, "partition")?,
        node: part(&parts, "node"),
    })
}

fn part(parts: &Captures<'_>, name: &str) -> Option<String> {
    Some(parts.name(name)?.as_str().to_owned())
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ssh { user, host, port } => {
                f.write_str("ssh://")?;
                if let Some(user) = user {
                    write!(f, "{user}@")?;
                }
                let is_ipv6 = host.contains([':', '%']);
                if is_ipv6 {
                    write!(f, "[{host}]")?;
                } else {
                    f.write_str(host)?;
                }
                if let Some(port) = port {
                    write!(f, ":{port}")?;
                }
                Ok(())
            }
            Self::Adb { serial } => write!(f, "adb://{serial}"),
            Self::Slurm { partition, node } => match node {
                Some(node) => write!(f, "slurm://{partition}/{node}"),
                None => write!(f, "slurm://{partition}"),
            },
        }
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(url: String) -> Result<Self, String> {
        url.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn real_addresses_read_back() {
        let urls = [
            "ssh://me@rock-5b.lan:2222",
            "ssh://[fe80::1%eth0]",
            "adb://192.168.1.4:5555",
            "adb://R58M.adb-tls",
            "slurm://p/n1",
        ];
        for url in urls {
            assert_eq!(url.parse::<Address>().unwrap().to_string(), url);
        }
    }

    #[test]
    fn options_shell_syntax_and_nonsense_are_refused() {
        let urls = [
            "ssh://-oProxyCommand=x",
            "ssh://-l@a",
            "ssh://a@-b",
            "adb://-d",
            "slurm://p/-w",
            "ssh://a b",
            "ssh://$(a)",
            "ssh://a:99999",
            "ssh://",
            "a",
        ];
        for url in urls {
            assert!(url.parse::<Address>().is_err(), "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn any_accepted_address_reads_back(url in r"(ssh|adb|slurm)://[a-c1@:/\[\].-]{0,8}") {
            if let Ok(address) = url.parse::<Address>() {
                prop_assert_eq!(address.to_string().parse(), Ok(address));
            }
        }
    }
}
