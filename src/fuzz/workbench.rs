//! Workbench scripts, with no driver and no files, and the pictures that they load.

use crate::opencl::workbench::syntax::{Mistake, Statement, Verb};
use crate::opencl::workbench::{Notice, Workbench, WorkbenchOptions, pictures, script_lines};
use crate::support::text::pattern;
use std::cell::RefCell;

const SCRIPT_NAME: &str = "s";

/// Returns whether the input is a picture, or a script of which some line runs.
pub(super) fn script_or_picture(bytes: &[u8]) -> bool {
    picture(bytes) || script(bytes)
}

/// Returns whether the input loads as a picture, and checks that it is the same after it has been
/// saved and loaded again.
fn picture(bytes: &[u8]) -> bool {
    let Ok((pixels, image)) = pictures::decode(bytes) else {
        return false;
    };

    let saved = pictures::encode(image, pixels.clone()).unwrap();
    let (pixels_again, image_again) = pictures::decode(&saved).unwrap();
    assert_eq!(pixels_again, pixels);
    assert_eq!(image_again.region, image.region);
    assert_eq!(image_again.channel_order, image.channel_order);
    assert_eq!(image_again.channel_type, image.channel_type);
    true
}

/// Runs each line that cannot touch a file. Returns whether any succeeded.
fn script(bytes: &[u8]) -> bool {
    let no_driver = WorkbenchOptions {
        library: Some("/dev/null/no-driver".into()),
        ..WorkbenchOptions::default()
    };
    let listener = of_text(assert_print_reads_back);
    let mut workbench = Workbench::new(no_driver, &listener);

    let mut has_run_a_line = false;
    for line in script_lines(bytes).flatten() {
        if !may_touch_files(&workbench, &line) {
            has_run_a_line |= workbench.run_line(&line, SCRIPT_NAME, 1).is_ok();
        }
    }
    has_run_a_line
}

/// Whether running `line` might read or write a file. This also checks that a syntax error points
/// at a part of its line.
fn may_touch_files(workbench: &Workbench<'_>, line: &str) -> bool {
    match workbench.parse(line) {
        Ok(Some(
            Statement::Save(..)
            | Statement::Script(_)
            | Statement::Command(Verb::Load | Verb::Prefer, _),
        )) => true,
        Ok(_) => line.contains("file"),
        Err(Mistake { span, .. }) => {
            assert!(line.get(span).is_some());
            false
        }
    }
}

/// Checks that what `print` shows of whole numbers, such as `int(1, 2)`, is itself an expression
/// that prints the same.
fn assert_print_reads_back(printed: &str) {
    let whole_numbers = pattern!(r"^u?(char|short|int|long)\([^)]+\)$");
    if !whole_numbers.is_match(printed) {
        return;
    }

    let printed_again = RefCell::new(String::new());
    let keep = |text: &str| text.clone_into(&mut printed_again.borrow_mut());
    let print_all = format!("print {printed} 1000000");
    Workbench::new(WorkbenchOptions::default(), &of_text(keep))
        .run_line(&print_all, SCRIPT_NAME, 1)
        .unwrap();
    assert_eq!(*printed_again.borrow(), printed);
}

fn of_text(on_text: impl Fn(&str)) -> impl Fn(Notice) {
    move |notice| {
        if let Notice::Text(text) = notice {
            on_text(&text);
        }
    }
}
