//! A build's identity: a hash of everything but the source that shapes its output.
//!
//! Stamps store it, and a build whose identity differs from its stamp's is run again, which may
//! take hours. So **the encoding that is hashed must never change**, not by one byte:
//!
//! ```text
//! ([[Rooted("cc"), Rooted("-c")], [Rooted("ld")]], {"CC": Rooted("cc")}, {"os": "linux", "debug": "0"})
//! ```
//!
//! Those are the commands, the environment and the options, each in the order given. Within the
//! quotes, `"` and `\` get a backslash, NUL, tab, CR and LF are `\0`, `\t`, `\r` and `\n`, and the
//! other characters that [`escaped`] lists are `\u{HEX}`, in lower case and with no leading zeros.
//!
//! It looks like `Debug` output, which is where the format comes from. It is written out here so
//! that neither renaming a type nor a new release of Rust can change it.

mod escaped;

use crate::project::manifest::Rooted;
use crate::support::files;
use crate::support::values::Variables;
use indexmap::IndexMap;

/// The hash of a build's commands, environment and options. `commands` must not depend on what may
/// vary without a rebuild, such as the number of jobs.
pub(crate) fn identity(
    commands: &[Vec<Rooted>],
    env: &IndexMap<String, Rooted>,
    options: &Variables,
) -> String {
    files::short_hash(encode(commands, env, options))
}

fn encode(commands: &[Vec<Rooted>], env: &IndexMap<String, Rooted>, options: &Variables) -> String {
    let commands = encode_list(commands, |words| encode_list(words, encode_rooted));
    let env = encode_map(env, encode_rooted);
    let options = encode_map(options, |value| encode_text(value));
    format!("({commands}, {env}, {options})")
}

fn encode_list<T>(items: &[T], encode_item: impl Fn(&T) -> String) -> String {
    let items: Vec<String> = items.iter().map(encode_item).collect();
    format!("[{}]", items.join(", "))
}

fn encode_map<T>(map: &IndexMap<String, T>, encode_value: impl Fn(&T) -> String) -> String {
    let entries: Vec<String> = map
        .iter()
        .map(|(key, value)| format!("{}: {}", encode_text(key), encode_value(value)))
        .collect();
    format!("{{{}}}", entries.join(", "))
}

fn encode_rooted(word: &Rooted) -> String {
    // This word is part of the format, whatever the type is called.
    format!("Rooted({})", encode_text(&word.0))
}

fn encode_text(text: &str) -> String {
    let mut encoded = String::from('"');
    for character in text.chars() {
        match character {
            '"' => encoded += r#"\""#,
            '\\' => encoded += r"\\",
            '\0' => encoded += r"\0",
            '\t' => encoded += r"\t",
            '\r' => encoded += r"\r",
            '\n' => encoded += r"\n",
            _ if escaped::is_escaped(character) => {
                encoded += &format!(r"\u{{{:x}}}", u32::from(character));
            }
            _ => encoded.push(character),
        }
    }
    encoded.push('"');
    encoded
}

/// The expected hashes are those of builds that users have. Never update them.
#[cfg(test)]
mod tests {
    use super::*;

    fn command(words: &[&str]) -> Vec<Rooted> {
        words.iter().map(|&word| Rooted(word.into())).collect()
    }

    fn identity_of_command(words: &[&str]) -> String {
        identity(&[command(words)], &IndexMap::new(), &Variables::new())
    }

    #[test]
    fn the_encoding_is_as_documented() {
        let commands = [command(&["cc", "-c"]), command(&["ld"])];
        let env = IndexMap::from([("CC".into(), Rooted("cc".into()))]);
        let options =
            Variables::from([("os".into(), "linux".into()), ("debug".into(), "0".into())]);
        assert_eq!(
            encode(&commands, &env, &options),
            r#"([[Rooted("cc"), Rooted("-c")], [Rooted("ld")]], {"CC": Rooted("cc")}, {"os": "linux", "debug": "0"})"#
        );
    }

    #[test]
    fn commands_and_an_environment_keep_their_identity() {
        let commands = [
            command(&["true", "-j1", "${BUILD_DIR}/main"]),
            command(&["true"]),
        ];
        let env = IndexMap::from([
            ("CC".into(), Rooted("cc".into())),
            ("CFLAGS".into(), Rooted("-O2 -g".into())),
        ]);
        assert_eq!(identity(&commands, &env, &Variables::new()), "e0d3abb4");
    }

    #[test]
    fn options_keep_their_identity() {
        let commands = [command(&["touch", "--"])];
        let options = Variables::from([
            ("os".into(), "linux".into()),
            ("arch".into(), "armv8a".into()),
        ]);
        assert_eq!(identity(&commands, &IndexMap::new(), &options), "d20d84b5");
    }

    #[test]
    fn quotes_controls_and_other_scripts_keep_their_identity() {
        let word = "\"a\" 'b' \\ $$ \t\r\n \u{1b}\u{7f} \u{e9} e\u{301} \u{a0}\u{200b} \
                    \u{65e5} \u{1f600} \u{10ffff}";
        assert_eq!(identity_of_command(&["true", word]), "d8120ddc");
    }

    #[test]
    fn every_character_keeps_its_identity() {
        let all_characters: String = ('\0'..=char::MAX).collect();
        assert_eq!(identity_of_command(&[&all_characters]), "3da62115");
    }
}
