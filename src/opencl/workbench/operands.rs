//! Reads an expression that stands for itself, as a word or a number, and not for an object.

use super::error::{LineResult, PointAt};
use super::scalar;
use super::syntax::{self, Expression, Form};

impl Expression {
    /// Its text, whether it is a name, a number or a string.
    pub(super) fn word(&self) -> LineResult<&str> {
        match &self.form {
            Form::Word(text) | Form::Text(text) | Form::Number(text) => Ok(text),
            Form::Call(..) => Err(self.error("expected a word")),
        }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self.form, Form::Number(_))
    }

    pub(super) fn size(&self) -> LineResult<usize> {
        scalar::parse_integer(self.word()?)
            .and_then(|number| usize::try_from(number).ok())
            .ok_or_else(|| self.error("expected a whole number from 0 up"))
    }

    /// The one of `keywords` that it spells or abbreviates.
    pub(super) fn keyword<'k>(&self, keywords: &[&'k str]) -> LineResult<&'k str> {
        syntax::expand_abbreviation(self.word()?, keywords).point_at(self)
    }

    /// The value that `table` has for the keyword that it spells or abbreviates.
    pub(super) fn look_up<T: Copy>(&self, table: &[(&str, T)]) -> LineResult<T> {
        let keywords: Vec<&str> = table.iter().map(|(keyword, _)| *keyword).collect();
        let index = syntax::find_abbreviated(self.word()?, &keywords).point_at(self)?;
        Ok(table[index].1)
    }

    /// One of OpenCL's constants, given by its name in `table` or as a number.
    pub(super) fn constant(&self, table: &[(&str, u32)]) -> LineResult<u32> {
        if self.is_number() {
            u32::try_from(self.size()?).map_err(|_| self.error("this number is too large"))
        } else {
            self.look_up(table)
        }
    }

    pub(super) fn on_or_off(&self) -> LineResult<bool> {
        match self.word()?.to_lowercase().as_str() {
            "1" | "y" | "t" | "yes" | "true" | "on" => Ok(true),
            "0" | "n" | "f" | "no" | "false" | "off" => Ok(false),
            _ => Err(self.error("expected on or off")),
        }
    }
}
