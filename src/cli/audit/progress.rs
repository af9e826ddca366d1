//! Says on standard error how far the audit of one kind has come.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use crate::model::Kind;

const REDRAW: Duration = Duration::from_millis(100);
/// The time between progress lines where a line cannot be overwritten, as in a CI log.
const NEW_LINE: Duration = Duration::from_secs(5);

pub struct Progress {
    kind: Kind,
    done: usize,
    shown_at: Instant,
    is_terminal: bool,
}

impl Progress {
    pub fn new(kind: Kind) -> Self {
        Self { kind, done: 0, shown_at: Instant::now(), is_terminal: io::stderr().is_terminal() }
    }

    pub fn advance(&mut self, remaining: usize) {
        self.done += 1;
        if self.shown_at.elapsed() >= if self.is_terminal { REDRAW } else { NEW_LINE } {
            self.show(self.done + remaining, if self.is_terminal { '\r' } else { '\n' });
            self.shown_at = Instant::now();
        }
    }

    pub fn finish(self) {
        if self.done > 0 {
            self.show(self.done, '\n');
        }
    }

    fn show(&self, total: usize, end: char) {
        anstream::eprint!("{}: {} of {total} judged{end}", self.kind.plural(), self.done);
    }
}
