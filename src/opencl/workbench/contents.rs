//! `expect`, `print` and `save`: what an object holds.

use super::fault::{Located, Outcome};
use super::numbers::{Scalar, Tolerance, UCHAR};
use super::syntax::{Expression, Form};
use super::values::Value;
use super::{Workbench, pictures};
use crate::parse::Finding;
use crate::record::TestStatus;

const VALUES_SHOWN: usize = 64;

impl Workbench<'_> {
    pub(super) fn tolerance(
        &self,
        words: &[Expression],
        scalar: Option<Scalar>,
    ) -> Outcome<Tolerance> {
        let Some(last) = words.last() else {
            return Ok(scalar
                .map(|scalar| Tolerance { scalar, limit: 0.0 })
                .or(self.choice.tolerance)
                .unwrap_or(Tolerance::EXACT));
        };
        words
            .iter()
            .map(Expression::word)
            .collect::<Outcome<Vec<_>>>()?
            .join(":")
            .parse()
            .at(last)
    }

    pub(super) fn expect(
        &mut self,
        found: &Expression,
        expected: &Expression,
        tolerance: &[Expression],
    ) -> Outcome<()> {
        let (ours, theirs) = (self.data(found)?, self.data(expected)?);
        let difference = self
            .tolerance(tolerance, theirs.scalar.or(ours.scalar))?
            .difference(&ours.bytes, &theirs.bytes);
        let name = if let Form::Word(name) = &found.form {
            name
        } else {
            "this"
        };
        if let Some(difference) = difference {
            let is_exact = tolerance.is_empty() && self.choice.tolerance.is_none();
            let hint = if is_exact {
                " (if only rounding differs, add --tolerance float:1e-4)"
            } else {
                ""
            };
            return Err(found.fault(format!("{name} is not as expected: {difference}{hint}")));
        }
        self.findings.push(Finding::Check {
            test: format!("{}: expect {name}", self.place()),
            status: TestStatus::Passed,
            message: String::new(),
        });
        Ok(())
    }

    pub(super) fn print(&mut self, object: &Expression, words: &[Expression]) -> Outcome<()> {
        let data = self.data(object)?;
        let (mut scalar, mut most) = (data.scalar.unwrap_or(UCHAR), VALUES_SHOWN);
        for word in words {
            if let Form::Number(_) = word.form {
                most = word.size()?;
            } else {
                scalar = word.word()?.parse().at(word)?;
            }
        }
        let values = data.bytes.chunks_exact(scalar.size);
        let more = if values.len() > most {
            format!(" and {} more", values.len() - most)
        } else {
            String::new()
        };
        self.say(&format!(
            "{}({}){more}",
            scalar.name,
            values
                .take(most)
                .map(|bytes| scalar.show(bytes))
                .collect::<Vec<_>>()
                .join(", ")
        ));
        Ok(())
    }

    pub(super) fn save(&mut self, object: &Expression, file: &str) -> Outcome<()> {
        let bytes = match self.evaluate(object)? {
            Value::Program(program) => self.session()?.binary(&program)?,
            Value::Memory(memory) => {
                match (
                    memory
                        .image
                        .filter(|_| file.to_lowercase().ends_with(".png")),
                    self.session()?.read(&memory)?,
                ) {
                    (Some(image), pixels) => pictures::encode(image, pixels).at(object)?,
                    (None, bytes) => bytes,
                }
            }
            Value::Data(data) => data.bytes.to_vec(),
            other => return Err(object.fault(format!("a {} cannot be saved", other.describe()))),
        };
        let path = self.own_folder().join(file);
        Ok(crate::support::files::write_with(&path, |out| {
            crate::support::error::At::at(out.write_all(&bytes), "write", &path)
        })?)
    }
}
