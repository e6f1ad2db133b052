//! A numbered menu. It counts from 0, as CK's do.

use super::{layout, output};
use crate::experiment::{Menu, MenuItem};
use crate::support::error::{Error, Result};
use std::io::{self, Write};

/// Asks until the user picks an item or ends the input, and returns the item's name.
pub(super) fn ask(menu: &Menu) -> Result<String> {
    output::message(&format!("{}\n{}", menu.question, listing(menu)));
    while let Some(answer) = read_answer("Number or name: ") {
        if let Some(item) = find(menu, answer.trim()) {
            return Ok(item.name.clone());
        }
        let last = menu.items.len() - 1;
        output::message(&format!(
            "Type a number from 0 to {last}, or enough of a name to tell it from the others. Ctrl-D leaves."
        ));
    }
    // Ends the prompt's line.
    output::message("");
    Err(Error::usage("nothing was chosen").help(format!("choose with {}", menu.flag)))
}

/// The error that lists the choices, for when there is no terminal.
pub(super) fn nobody_to_ask(menu: &Menu) -> Error {
    let cause = format!(
        "{} There is no terminal to ask on.\n{}",
        menu.question,
        listing(menu)
    );
    Error::usage(cause).help(format!("choose with {}", menu.flag))
}

fn listing(menu: &Menu) -> String {
    let rows = menu.items.iter().enumerate().map(|(number, item)| {
        vec![
            format!("{number:>3})"),
            item.name.clone(),
            item.description.clone(),
        ]
    });
    layout::columns(rows)
}

/// Prompts for a line, and reads it. `None` at the end of the input, or if it cannot be read.
pub(super) fn read_answer(prompt: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{prompt}");
    let mut answer = String::new();
    match io::stdin().read_line(&mut answer) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(answer),
    }
}

/// The item with this number or name, or else the only one whose name begins so.
fn find<'a>(menu: &'a Menu, answer: &str) -> Option<&'a MenuItem> {
    let mut numbered = menu.items.iter().enumerate();
    let exact = numbered.find(|(number, item)| item.name == answer || number.to_string() == answer);
    if let Some((_, item)) = exact {
        return Some(item);
    }
    let mut beginning_so = menu
        .items
        .iter()
        .filter(|item| item.name.starts_with(answer));
    match (beginning_so.next(), beginning_so.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}
