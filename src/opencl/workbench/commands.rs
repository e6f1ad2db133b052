//! What each statement does.

use super::fault::{Fault, Located, Outcome};
use super::syntax::{Expression, Statement, abbreviated};
use super::{Flow, Workbench, help};
use crate::opencl::driver::Library;
use crate::support::limits;

impl Workbench<'_> {
    pub(super) fn perform(&mut self, statement: Statement) -> Outcome<Flow> {
        match statement {
            Statement::Define(..) | Statement::Dispatch(..) | Statement::Command("expect", _)
                if self.objects.len() + self.findings.len() >= limits::OBJECTS =>
            {
                return Err(format!(
                    "there are {} objects, checks and timings; split the script",
                    limits::OBJECTS
                )
                .into());
            }
            Statement::Define(name, _) if self.objects.contains_key(name.word()?) => {
                return Err(name.fault(format!(
                    "there is an object `{0}` already; `release {0}` first",
                    name.word()?
                )));
            }
            Statement::Define(name, value) => {
                let value = self.evaluate(&value)?;
                self.objects.insert(name.word()?.into(), value);
            }
            Statement::Dispatch(verb, dispatch, words) => self.dispatch(verb, &dispatch, &words)?,
            Statement::Save(object, file) => self.save(&object, &file)?,
            Statement::Script(file) => self
                .script(&self.path_to_read(&file))
                .map_err(Fault::whole)?,
            Statement::Command("quit", words) if words.is_empty() => return Ok(Flow::Quit),
            Statement::Command(command, words) => self.command(command, &words)?,
        }
        Ok(Flow::Next)
    }

    fn command(&mut self, command: &str, words: &[Expression]) -> Outcome<()> {
        match (command, words) {
            ("bind", [kernel, index, arguments @ ..]) if !arguments.is_empty() => self
                .kernel(kernel)
                .and_then(|kernel| self.bind(&kernel, index.size()?, arguments))?,
            ("wait", []) => self.session()?.finish()?,
            ("flush", []) => self.session()?.flush()?,
            ("write", [memory, data]) => self
                .session()?
                .write(&*self.memory(memory)?, &self.data(data)?.bytes)
                .at(data)?,
            ("hint", [kernel, key, value]) => {
                if let Err(error) = self.session()?.hint(
                    &*self.kernel(kernel)?,
                    key.size()? as u32,
                    &self.data(value)?.bytes,
                ) {
                    self.say(&format!("note: going on without a hint: {error}"));
                }
            }
            ("expect", [found, expected, tolerance @ ..]) if tolerance.len() <= 2 => {
                self.expect(found, expected, tolerance)?;
            }
            ("print", [object, more @ ..]) if more.len() <= 2 => self.print(object, more)?,
            ("release", [_, ..]) => words.iter().try_for_each(|name| {
                self.objects
                    .remove(name.word()?)
                    .map(drop)
                    .ok_or_else(|| name.fault("there is no such object"))
            })?,
            ("list", []) => {
                let width = self
                    .objects
                    .keys()
                    .map(String::len)
                    .max()
                    .unwrap_or(0)
                    .clamp(10, 60);
                let rows = self
                    .objects
                    .iter()
                    .map(|(name, value)| format!("\n{name:width$}  {}", value.describe()));
                self.say(&format!(
                    "{:width$}  Type{}",
                    "Identifier",
                    rows.collect::<String>()
                ));
            }
            ("load", [library]) => self.switch(
                Some(Library::load(&[library.word()?]).at(library)?),
                None,
                None,
            ),
            ("select", _) => self.select(words)?,
            ("prefer", [device, library @ ..]) if library.len() <= 1 => self.prefer(
                device.word()?,
                library.first().map(Expression::word).transpose()?,
            )?,
            ("info", [topic]) => self.info(
                abbreviated(topic.word()?, &["library", "platforms", "devices"]).at(topic)?,
            )?,
            ("set", []) => self.say(
                &self
                    .options
                    .iter()
                    .map(|(name, is_on)| format!("{name}: {}", if *is_on { "yes" } else { "no" }))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            ("set", [option, value]) => {
                let name = abbreviated(
                    option.word()?,
                    &["verbose", "caret", "echo", "block", "local", "silent"],
                )
                .at(option)?;
                let is_on = match value.word()?.to_lowercase().as_str() {
                    "1" | "y" | "t" | "yes" | "true" | "on" => true,
                    "0" | "n" | "f" | "no" | "false" | "off" => false,
                    _ => return Err(value.fault("expected on or off")),
                };
                self.options.extend([if name == "silent" {
                    ("verbose", !is_on)
                } else {
                    (name, is_on)
                }]);
            }
            ("help", []) => self.say(&help::about(None)),
            ("help", [.., topic]) => self.say(&help::about(Some(
                abbreviated(topic.word()?, &help::topics()).at(topic)?,
            ))),
            _ => return Err(help::usage(command)),
        }
        Ok(())
    }
}
