//! The flags for logs, which go to standard error.

use std::io::{self, IsTerminal as _};

use prometheus_client::encoding::{EncodeMetric, MetricEncoder};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

/// Past this many unwritten lines new ones are dropped, since a log pipe that nobody reads must not stall reviews.
const MAX_QUEUED_LINES: usize = 4096;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct LoggingArgs {
    /// How each log line is written
    #[arg(long, env = "ANTEROOM_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: Format,

    /// The least important lines to write; denials are at info, every other review at debug
    #[arg(long, env = "ANTEROOM_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: Level,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

/// The thread that writes the log. Dropping this waits a moment for the lines that are still queued.
pub struct Log {
    pub dropped_lines: DroppedLines,
    _writer: WorkerGuard,
}

#[derive(Clone, Debug)]
pub struct DroppedLines(ErrorCounter);

impl EncodeMetric for DroppedLines {
    fn encode(&self, encoder: MetricEncoder<'_>) -> std::fmt::Result {
        ConstCounter::new(self.0.dropped_lines() as u64).encode(encoder)
    }

    fn metric_type(&self) -> MetricType {
        MetricType::Counter
    }
}

impl LoggingArgs {
    /// Sends all events, and panics too, to standard error.
    pub fn install(&self) -> Log {
        let level = match self.log_level {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        // Libraries stay at warnings: below that they trace frames and may quote bodies.
        let filter =
            Targets::new().with_target(env!("CARGO_CRATE_NAME"), level).with_default(level.min(LevelFilter::WARN));
        // kube logs each failed request without saying which; its callers log the same failure with its context.
        let filter = filter.with_target("kube_client::client::builder", LevelFilter::OFF);
        let subscriber = tracing_subscriber::registry().with(filter);
        let (queue, writer) = NonBlockingBuilder::default()
            .buffered_lines_limit(MAX_QUEUED_LINES)
            .thread_name("log")
            .finish(io::stderr());
        let dropped_lines = DroppedLines(queue.error_counter());
        let lines = fmt::layer().with_writer(queue).with_target(false);
        match self.log_format {
            Format::Text => subscriber.with(lines.with_ansi(wants_colour())).init(),
            Format::Json => subscriber.with(lines.json().flatten_event(true)).init(),
        }
        // A panic's message may quote the object under review, so only its place is logged.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(location = panic.location().map(tracing::field::display), "panic");
        }));
        Log { dropped_lines, _writer: writer }
    }
}

fn wants_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
