//! A target's URL.

use crate::support::text::pattern;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

const FORMS: &str = "write ssh://[user@]host[:port], adb://SERIAL or slurm://PARTITION[/NODE]";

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
        let wrong = || format!("`{url}` is no target's address; {FORMS}");
        let (scheme, rest) = url
            .trim_end_matches('/')
            .split_once("://")
            .ok_or_else(wrong)?;
        if pattern!(r"(^|[@/\[])-").is_match(rest) {
            return Err(format!(
                "in `{url}`, a name starts with a dash, and would be taken for an option"
            ));
        }
        // ssh may put a name into a ProxyCommand, so no character of the shell's passes.
        let form = match scheme {
            "ssh" => {
                pattern!(r"^(?:([\w.@+-]+)@)?(?:([\w.+-]+)|\[([\w:.%]+)\])(?::([1-9][0-9]*))?$")
            }
            "adb" => pattern!(r"^([\w.:\[\]-]+)$"),
            "slurm" => pattern!(r"^([\w.+-]+)(?:/([\w.-]+))?$"),
            _ => return Err(wrong()),
        };
        let found = form.captures(rest).ok_or_else(wrong)?;
        let part = |index: usize| found.get(index).map(|part| part.as_str().to_owned());
        Ok(match scheme {
            "ssh" => Self::Ssh {
                user: part(1),
                host: part(2).or(part(3)).unwrap_or_default(),
                port: part(4)
                    .map(|port| port.parse())
                    .transpose()
                    .map_err(|_| wrong())?,
            },
            "adb" => Self::Adb {
                serial: rest.into(),
            },
            _ => Self::Slurm {
                partition: part(1).unwrap_or_default(),
                node: part(2),
            },
        })
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ssh { user, host, port } => {
                let host = if host.contains([':', '%']) {
                    format!("[{host}]")
                } else {
                    host.clone()
                };
                let (user, port) = (
                    user.as_ref().map(|user| format!("{user}@")),
                    port.map(|port| format!(":{port}")),
                );
                write!(
                    f,
                    "ssh://{}{host}{}",
                    user.unwrap_or_default(),
                    port.unwrap_or_default()
                )
            }
            Self::Adb { serial } => write!(f, "adb://{serial}"),
            Self::Slurm {
                partition,
                node: None,
            } => write!(f, "slurm://{partition}"),
            Self::Slurm {
                partition,
                node: Some(node),
            } => write!(f, "slurm://{partition}/{node}"),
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
    fn real_addresses_pass_and_options_do_not() {
        for url in [
            "ssh://me@rock-5b.lan:2222",
            "ssh://[fe80::1%eth0]",
            "adb://192.168.1.4:5555",
            "adb://R58M.adb-tls",
            "slurm://p/n1",
        ] {
            assert_eq!(url.parse::<Address>().unwrap().to_string(), url);
        }
        for url in [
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
        ] {
            assert!(url.parse::<Address>().is_err(), "{url}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn an_address_reads_back(url in r"(ssh|adb|slurm)://[a-c1@:/\[\].-]{0,8}") {
            if let Ok(address) = url.parse::<Address>() {
                prop_assert_eq!(address.to_string().parse(), Ok(address));
            }
        }
    }
}
