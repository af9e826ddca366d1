//! Lines on their way to standard error, so that a pipe that nobody reads cannot stall a review.
//!
//! tracing-appender bounds its queue in lines, not bytes, and prints when it is full at exit, which blocks on such a pipe.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use prometheus_client::metrics::counter::Counter;

const MAX_QUEUED_BYTES: usize = 1 << 20;
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(1);

/// A handle to the log writer. Dropping it waits briefly for the lines that are still queued.
pub struct Log(Arc<Queue>);

/// The queue of log lines. Each write is one line, which is kept whole or dropped whole.
#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    filled: Condvar,
    emptied: Condvar,
    dropped_lines: Counter,
}

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    /// Whether any line has yet to reach the output, including one that the writer thread has already taken.
    is_behind: bool,
}

impl Log {
    pub fn start(mut output: impl Write + Send + 'static) -> io::Result<Self> {
        let log = Self(Arc::default());
        let queue = log.queue();
        thread::Builder::new().name("log".to_owned()).spawn(move || {
            loop {
                // There is nowhere to report that the log cannot be written.
                let _ = output.write_all(&queue.next_batch());
            }
        })?;
        Ok(log)
    }

    pub fn queue(&self) -> Arc<Queue> {
        Arc::clone(&self.0)
    }

    pub fn dropped_lines(&self) -> Counter {
        self.0.dropped_lines.clone()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        drop(self.0.emptied.wait_timeout_while(self.0.state(), PATIENCE_AT_EXIT, |state| state.is_behind));
    }
}

impl Queue {
    /// Waits for queued lines and takes them. A call also signals that the previous batch has been written.
    fn next_batch(&self) -> Vec<u8> {
        let mut state = self.state();
        while state.lines.is_empty() {
            state.is_behind = false;
            self.emptied.notify_all();
            state = self.filled.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        mem::take(&mut state.lines)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = self.state();
        if state.lines.len() + line.len() > MAX_QUEUED_BYTES {
            self.dropped_lines.inc();
        } else {
            state.lines.extend_from_slice(line);
            state.is_behind = true;
            self.filled.notify_one();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_is_in_bytes_and_a_line_past_it_is_dropped_whole() {
        let queue = Queue::default();
        for line in [&vec![b'a'; MAX_QUEUED_BYTES - 2][..], b"bbb", b"cc", b"d"] {
            (&queue).write_all(line).unwrap();
        }
        assert!(queue.next_batch().ends_with(b"acc"));
        (&queue).write_all(b"e").unwrap();
        assert_eq!((queue.next_batch(), queue.dropped_lines.get()), (b"e".to_vec(), 2));
    }
}
