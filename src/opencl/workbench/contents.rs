//! The commands that look at what an object holds: `expect`, `print` and `save`.

use super::error::{LineResult, PointAt};
use super::scalar::{Scalar, UCHAR};
use super::syntax::{Expression, Form};
use super::tolerance::Tolerance;
use super::values::Object;
use super::{Workbench, pictures};
use crate::parse::WorkbenchFinding;
use crate::record::TestStatus;
use crate::support::error::At;
use crate::support::files;

/// How many values `print` shows unless it is told.
const VALUES_SHOWN: usize = 64;

impl Workbench<'_> {
    /// `expect FOUND EXPECTED [TYPE [TOLERANCE]]`
    pub(super) fn expect(
        &mut self,
        found: &Expression,
        expected: &Expression,
        tolerance_words: &[Expression],
    ) -> LineResult<()> {
        let found_data = self.data(found)?;
        let expected_data = self.data(expected)?;
        let scalar = expected_data.scalar.or(found_data.scalar);
        let tolerance = self.tolerance(tolerance_words, scalar)?;
        let name = match &found.form {
            Form::Word(name) => name,
            _ => "this",
        };

        if let Some(difference) = tolerance.difference(&found_data.bytes, &expected_data.bytes) {
            let mut message = format!("{name} is not as expected: {difference}");
            if tolerance_words.is_empty() && self.options.tolerance.is_none() {
                message += " (if only rounding differs, add --tolerance float:1e-4)";
            }
            return Err(found.error(message));
        }

        self.findings.push(WorkbenchFinding::Check {
            test: format!("{}: expect {name}", self.scripts.current_line()),
            status: TestStatus::Passed,
            message: String::new(),
        });
        Ok(())
    }

    /// The tolerance that `words` give as `TYPE [LIMIT]`. With no words, data that has a type of
    /// its own must be exact, and other data gets the command line's tolerance.
    pub(super) fn tolerance(
        &self,
        words: &[Expression],
        data_type: Option<Scalar>,
    ) -> LineResult<Tolerance> {
        let Some(last_word) = words.last() else {
            let default = data_type.map(Tolerance::exact).or(self.options.tolerance);
            return Ok(default.unwrap_or(Tolerance::exact(UCHAR)));
        };
        let words: Vec<&str> = words
            .iter()
            .map(Expression::word)
            .collect::<LineResult<_>>()?;
        words.join(":").parse::<Tolerance>().point_at(last_word)
    }

    /// `print OBJECT [TYPE] [COUNT]`
    pub(super) fn print(&mut self, object: &Expression, format: &[Expression]) -> LineResult<()> {
        let data = self.data(object)?;
        let mut scalar = data.scalar.unwrap_or(UCHAR);
        let mut count = VALUES_SHOWN;
        for word in format {
            if word.is_number() {
                count = word.size()?;
            } else {
                scalar = word.word()?.parse::<Scalar>().point_at(word)?;
            }
        }
        self.say(&show_values(&data.bytes, scalar, count));
        Ok(())
    }

    /// `save OBJECT FILE`
    pub(super) fn save(&mut self, object: &Expression, file: &str) -> LineResult<()> {
        let bytes = self.file_content(object, file)?;
        let path = self.base_folder().join(file);
        files::write_with(&path, |out| out.write_all(&bytes).at("write", &path))?;
        Ok(())
    }

    fn file_content(&mut self, object: &Expression, file: &str) -> LineResult<Vec<u8>> {
        match self.evaluate(object)? {
            Object::Data(data) => Ok(data.bytes.to_vec()),
            Object::Program(program) => Ok(self.session()?.binary(&program)?),
            Object::Memory(memory) => {
                let bytes = self.session()?.read(&memory)?;
                match memory.image {
                    Some(image) if is_png(file) => pictures::encode(image, bytes).point_at(object),
                    _ => Ok(bytes),
                }
            }
            other => Err(object.error(format!("a {} cannot be saved", other.describe()))),
        }
    }
}

fn is_png(file: &str) -> bool {
    file.rsplit_once('.')
        .is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("png"))
}

/// The first `count` values as an expression, and how many more there are.
fn show_values(bytes: &[u8], scalar: Scalar, count: usize) -> String {
    let values = bytes.chunks_exact(scalar.size);
    let left_out = values.len().saturating_sub(count);
    let shown: Vec<String> = values.take(count).map(|value| scalar.show(value)).collect();

    let mut text = format!("{}({})", scalar.name, shown.join(", "));
    if left_out > 0 {
        text += &format!(" and {left_out} more");
    }
    text
}
