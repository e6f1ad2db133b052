//! Keeps what identifies a board or its owner out of a snapshot.
//!
//! armbench reads no file for such a thing, but drivers put them into the names of their sensors.

use crate::board::sysfs::{self, Sysfs};
use crate::support::text::pattern;
use indexmap::IndexSet;
use regex::{Captures, Regex};

const SERIAL_FILES: [&str; 5] = [
    "/sys/firmware/devicetree/base/serial-number",
    "/sys/devices/soc0/serial_number",
    "/sys/class/dmi/id/product_serial",
    "/sys/class/dmi/id/board_serial",
    "/sys/class/dmi/id/product_uuid",
];
/// A shorter one is a placeholder, and would match by chance.
const SHORTEST_SERIAL_BYTES: usize = 6;

/// Replaces each secret by a numbered word, so that different paths stay different.
pub(super) struct Censor {
    /// Each in any letter case.
    serials: Vec<Regex>,
    host_name: Option<Regex>,
    hidden: IndexSet<String>,
}

impl Censor {
    pub(super) fn new(sysfs: &Sysfs, host_name: &str) -> Self {
        let files = SERIAL_FILES.iter().map(|file| sysfs.path(file));
        Self::of(files.filter_map(sysfs::read_constant).collect(), host_name)
    }

    fn of(mut serials: Vec<String>, host_name: &str) -> Self {
        serials.retain(|serial| serial.len() >= SHORTEST_SERIAL_BYTES);
        let in_any_case =
            |serial: &String| Regex::new(&format!("(?i){}", regex::escape(serial))).ok();
        let (short_name, _domain) = host_name.split_once('.').unwrap_or((host_name, ""));
        let names = [host_name, short_name].map(regex::escape).join("|");
        // An underscore parts words here, as it does in the kernel's names.
        let word = Regex::new(&format!(r"(?i)(^|[^[:alnum:]])({names})($|[^[:alnum:]])"));
        Self {
            serials: serials.iter().filter_map(in_any_case).collect(),
            host_name: word.ok().filter(|_| !short_name.is_empty()),
            hidden: IndexSet::new(),
        }
    }

    /// A path is not searched for the host's name, which is often a word such as `rockchip`.
    pub(super) fn path(&mut self, path: &str) -> String {
        let mut path = path.to_owned();
        let mut hide = |found: &Captures<'_>| stand_in(&mut self.hidden, &found[0]);
        for serial in &self.serials {
            path = serial.replace_all(&path, &mut hide).into();
        }
        let address = pattern!(concat!(
            // IPv6, whole or shortened.
            r"[[:xdigit:]]{1,4}(?::[[:xdigit:]]{1,4}){7}",
            r"|[[:xdigit:]]{4}(?::[[:xdigit:]]{1,4})*:(?::[[:xdigit:]]{1,4})+",
            // MAC and IPv4.
            r"|[[:xdigit:]]{2}(?:[:_-][[:xdigit:]]{2}){5}",
            r"|\d{1,3}(?:\.\d{1,3}){3}",
            // A long number, such as a 1-Wire sensor's.
            r"|[[:xdigit:]]{12,}",
        ));
        address.replace_all(&path, hide).into()
    }

    /// The `text` of the file at `path`.
    pub(super) fn text_of(&mut self, path: &str, text: &str) -> String {
        let is_only_numbers = text
            .split_whitespace()
            .all(|word| word.parse::<i64>().is_ok());
        if is_only_numbers {
            return text.into();
        }
        // Only a settings file has comments, and they are its owner's.
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .collect();
        let text = self.path(&lines.join("\n"));
        // These are the vendor's words for the hardware, and many boards are named after one.
        let is_vendors = path.ends_with("/compatible");
        match &self.host_name {
            Some(host_name) if !is_vendors => host_name.replace_all(&text, "${1}host${3}").into(),
            _ => text,
        }
    }
}

fn stand_in(hidden: &mut IndexSet<String>, secret: &str) -> String {
    let (index, _) = hidden.insert_full(secret.into());
    format!("hidden{index}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn censor() -> Censor {
        Censor::of(
            vec!["SN4711XY".into(), "0".into()],
            "raspberrypi.lab.example",
        )
    }

    #[test]
    fn addresses_and_serials_become_numbered_words() {
        let mut censor = censor();
        assert_eq!(
            censor.path("hid-dc:2c:26:0a:1b:2c-battery"),
            "hid-hidden0-battery"
        );
        assert_eq!(
            censor.path("w1/28-0000075d1234/hwmon"),
            "w1/28-hidden1/hwmon"
        );
        assert_eq!(
            censor.text_of("name", "psu SN4711XY at 10.0.0.7"),
            "psu hidden2 at hidden3"
        );
        assert_eq!(censor.path("w1/28-0000075d1234"), "w1/28-hidden1");
    }

    #[test]
    fn the_hosts_name_goes_unless_it_is_the_vendors() {
        let mut censor = censor();
        assert_eq!(
            censor.text_of("model", "raspberrypi.lab.example, 4"),
            "host, 4"
        );
        assert_eq!(censor.text_of("label", "vdd_raspberrypi"), "vdd_host");
        assert_eq!(
            censor.text_of("base/compatible", "raspberrypi,4"),
            "raspberrypi,4"
        );
    }

    #[test]
    fn other_spellings_and_comments_go_too() {
        for (text, wanted) in [
            ("eth_192.168.1.77_t", "eth_hidden0_t"),
            ("fe80::1ff:fe23:4567:890a", "hidden0"),
            ("2001:db8:0:1:2:3:4:5", "hidden0"),
            ("psu_sn4711xy", "psu_hidden0"),
            ("RaspberryPi-t", "host-t"),
            ("# by me\n< POWER_MODEL ID=0 >", "< POWER_MODEL ID=0 >"),
        ] {
            assert_eq!(censor().text_of("name", text), wanted);
        }
    }

    #[test]
    fn readings_and_bus_addresses_stay() {
        let mut censor = censor();
        assert_eq!(
            censor.text_of("energy1_input", "1234567890123"),
            "1234567890123"
        );
        assert_eq!(
            censor.path("platform/ff9a0000.gpu"),
            "platform/ff9a0000.gpu"
        );
        assert_eq!(
            censor.path("pci0000:00/0000:01:00.0"),
            "pci0000:00/0000:01:00.0"
        );
    }
}
