//! The variables of a script, as its own commands change them.

use std::collections::HashMap;

use super::{Command, End, Variables, word};

pub(super) struct Scope<'v> {
    inherited: Variables<'v>,
    /// The variables that the script has assigned. A value is `None` if the script may have set it to anything.
    assigned: HashMap<String, Option<String>>,
    /// The names of the variables that were assigned after an `&&` of the current chain.
    assigned_in_chain: Vec<String>,
    /// Whether the script has run a command that may set any variable, such as `source` or `eval`.
    is_opaque: bool,
}

impl<'v> Scope<'v> {
    pub fn new(inherited: Variables<'v>) -> Self {
        Self { inherited, assigned: HashMap::new(), assigned_in_chain: Vec::new(), is_opaque: false }
    }

    /// The value of the variable `name`, if it is known.
    pub fn get(&self, name: &str) -> Option<&str> {
        if self.is_opaque {
            return None;
        }
        match self.assigned.get(name) {
            Some(value) => value.as_deref(),
            None => (self.inherited)(name),
        }
    }

    /// What the right side of an assignment expands to, if all of that is known.
    pub fn value_of(&self, raw: &str) -> Option<String> {
        word::expand_unsplit(raw, self)
    }

    /// Records an assignment. `name` ends in `+` for `+=`, and `before` is the operator that precedes the assignment.
    pub fn assign(&mut self, name: &str, value: Option<String>, before: End, is_nested: bool) {
        let may_be_skipped = is_nested || matches!(before, End::Or | End::Pipe);
        if may_be_skipped || name.ends_with('+') {
            return self.forget(name.trim_end_matches('+'));
        }
        if before == End::And {
            self.assigned_in_chain.push(name.to_owned());
        }
        self.assigned.insert(name.to_owned(), value);
    }

    /// Forgets the values that were assigned after an `&&`. Later commands run even if the chain failed before it
    /// reached those assignments.
    pub fn end_chain(&mut self) {
        for name in self.assigned_in_chain.drain(..) {
            self.assigned.insert(name, None);
        }
    }

    pub fn forget(&mut self, name: &str) {
        if word::is_name(name) {
            self.assigned.insert(name.to_owned(), None);
        }
    }

    /// Forgets the variables that `command` may set.
    pub fn run(&mut self, command: &Command<'_>) {
        match command.program() {
            "source" | "." | "eval" | "let" => self.is_opaque = true,
            "read" | "unset" | "getopts" | "mapfile" | "readarray" => {
                for argument in &command.words {
                    self.forget(&argument.text);
                }
            }
            _ => {}
        }
    }
}

/// Whether the arguments of `program` may be assignments.
pub(super) fn declares_variables(program: &str) -> bool {
    matches!(program, "export" | "declare" | "typeset" | "local" | "readonly")
}
