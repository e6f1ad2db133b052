//! Carries out a statement. The simple commands are here, and the others are passed on.

use super::error::{LineResult, PointAt};
use super::switches::{SWITCHES, Switch};
use super::syntax::{Expression, Statement, Verb};
use super::{Flow, Workbench, help};
use crate::support::limits;

/// The bounds on the width of the column of names in `list`.
const NARROWEST_NAME_COLUMN: usize = 10;
const WIDEST_NAME_COLUMN: usize = 60;

/// CLTestbench's word for the opposite of `verbose`.
const SILENT: &str = "silent";

impl Workbench<'_> {
    pub(super) fn perform(&mut self, statement: Statement) -> LineResult<Flow> {
        self.check_object_limit(&statement)?;
        match statement {
            Statement::Define { name, value } => self.define(&name, &value)?,
            Statement::Dispatch(dispatch) => self.dispatch(&dispatch)?,
            Statement::Save(..) if self.is_replaying => {}
            Statement::Save(object, file) => self.save(&object, &file)?,
            Statement::Script(file) => self.include_script(&file)?,
            Statement::Command(Verb::Quit, operands) if operands.is_empty() => {
                return Ok(Flow::Quit);
            }
            Statement::Command(verb, operands) => self.command(verb, &operands)?,
        }
        Ok(Flow::Next)
    }

    fn check_object_limit(&self, statement: &Statement) -> LineResult<()> {
        let may_add_one = matches!(
            statement,
            Statement::Define { .. } | Statement::Dispatch(_) | Statement::Command(Verb::Expect, _)
        );
        let limit = limits::OBJECTS;
        if may_add_one && self.objects.len() + self.findings.len() >= limit {
            let message =
                format!("there are {limit} objects, checks and timings; split the script");
            return Err(message.into());
        }
        Ok(())
    }

    fn command(&mut self, verb: Verb, operands: &[Expression]) -> LineResult<()> {
        match (verb, operands) {
            (Verb::Bind, [kernel, index, arguments @ ..]) if !arguments.is_empty() => {
                let kernel = self.kernel(kernel)?;
                self.bind(&kernel, index.size()?, arguments)?;
            }
            (Verb::Wait, []) => self.session()?.finish()?,
            (Verb::Flush, []) => self.session()?.flush()?,
            (Verb::Write, [memory, data]) => self.write(memory, data)?,
            (Verb::Hint, [kernel, key, value]) => self.hint(kernel, key, value)?,
            (Verb::Expect, [found, expected, tolerance @ ..]) if tolerance.len() <= 2 => {
                self.expect(found, expected, tolerance)?;
            }
            (Verb::Print, [object, format @ ..]) if format.len() <= 2 => {
                self.print(object, format)?;
            }
            (Verb::Release, [_, ..]) => self.release(operands)?,
            (Verb::List, []) => self.list(),
            (Verb::Load, [library]) => self.load(library)?,
            (Verb::Select, _) => self.select(operands)?,
            (Verb::Prefer, [device]) => self.prefer(device.word()?, None)?,
            (Verb::Prefer, [device, library]) => {
                self.prefer(device.word()?, Some(library.word()?))?;
            }
            (Verb::Info, [topic]) => self.info(topic)?,
            (Verb::Set, []) => self.say(&self.switches.to_string()),
            (Verb::Set, [switch, state]) => self.set(switch, state)?,
            (Verb::Help, []) => self.say(&help::overview()),
            (Verb::Help, [.., topic]) => {
                self.say(&help::about(topic.keyword(&help::topic_names())?));
            }
            _ => return Err(help::usage(verb.word())),
        }
        Ok(())
    }

    fn define(&mut self, name: &Expression, value: &Expression) -> LineResult<()> {
        let word = name.word()?;
        if self.objects.contains_key(word) {
            return Err(name.error(format!(
                "there is an object `{word}` already; `release {word}` first"
            )));
        }
        let object = self.evaluate(value)?;
        self.objects.insert(word.into(), object);
        Ok(())
    }

    fn write(&mut self, memory: &Expression, data: &Expression) -> LineResult<()> {
        let session = self.session()?;
        let memory = self.memory(memory)?;
        let bytes = self.data(data)?.bytes;
        session.write(&memory, &bytes).point_at(data)
    }

    /// A capture from another vendor's driver should still run, so a refused hint is only a note.
    fn hint(
        &mut self,
        kernel: &Expression,
        key: &Expression,
        value: &Expression,
    ) -> LineResult<()> {
        let session = self.session()?;
        let kernel = self.kernel(kernel)?;
        #[expect(
            clippy::cast_possible_truncation,
            reason = "OpenCL's keys have 32 bits"
        )]
        let key = key.size()? as u32;
        let value = self.data(value)?.bytes;

        if let Err(error) = session.hint(&kernel, key, &value) {
            self.say(&format!("note: going on without a hint: {error}"));
        }
        Ok(())
    }

    fn release(&mut self, names: &[Expression]) -> LineResult<()> {
        for name in names {
            if self.objects.remove(name.word()?).is_none() {
                return Err(name.error("there is no such object"));
            }
        }
        Ok(())
    }

    fn list(&self) {
        let longest_name = self.objects.keys().map(String::len).max().unwrap_or(0);
        let width = longest_name.clamp(NARROWEST_NAME_COLUMN, WIDEST_NAME_COLUMN);

        let mut table = format!("{:width$}  Type", "Identifier");
        for (name, object) in &self.objects {
            table += &format!("\n{name:width$}  {}", object.describe());
        }
        self.say(&table);
    }

    fn set(&mut self, name: &Expression, state: &Expression) -> LineResult<()> {
        let mut names = Vec::from(SWITCHES.map(|(name, _)| name));
        names.push(SILENT);
        let name = name.keyword(&names)?;
        let is_on = state.on_or_off()?;

        if name == SILENT {
            self.switches[Switch::Verbose] = !is_on;
        } else if let Some((_, switch)) = SWITCHES.iter().find(|(known, _)| *known == name) {
            self.switches[*switch] = is_on;
        }
        Ok(())
    }
}
