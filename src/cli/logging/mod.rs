//! The flags for logs, which go to standard error.

mod queue;

use std::io::{self, IsTerminal as _};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

pub use queue::Log;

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

impl LoggingArgs {
    /// Sends all events, and panics too, to standard error.
    pub fn install(&self) -> io::Result<Log> {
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
        let log = Log::start(io::stderr())?;
        let lines = fmt::layer().with_writer(log.queue()).with_target(false);
        match self.log_format {
            Format::Text => subscriber.with(lines.with_ansi(wants_colour())).init(),
            Format::Json => subscriber.with(lines.json().flatten_event(true)).init(),
        }
        // A panic's message may quote the object under review, so only its place is logged.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(location = panic.location().map(tracing::field::display), "panic");
        }));
        Ok(log)
    }
}

fn wants_colour() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
