//! The table of options as a report.

use super::Report;
use crate::options::{Setter, Spec, TABLE};

/// The table as lists of strings: `name`, `calls`, `type`, `default` and `help`.
pub fn options() -> Report {
    let mut report = Report::default();
    let default = |spec: &Spec| {
        if let Setter::Choice(choices, _) = spec.setter { choices[0] } else { spec.default }
    };
    report.strings("name", TABLE.iter().map(|spec| spec.name));
    report.strings("calls", TABLE.iter().map(Spec::calls_in_words));
    report.strings("type", TABLE.iter().map(|spec| spec.setter.type_in_words()));
    report.strings("default", TABLE.iter().map(default));
    report.strings("help", TABLE.iter().map(|spec| spec.help));
    report
}
