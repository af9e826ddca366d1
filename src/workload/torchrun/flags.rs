//! torchrun's flags as of PyTorch 2.13, and how Python's argparse reads them.

/// The long flags that take a value. Each may be spelt with underscores in place of its inner dashes.
const WITH_VALUE: [&str; 25] = [
    "--duplicate-stderr-filters",
    "--duplicate-stdout-filters",
    "--event-log-handler",
    "--local-addr",
    "--local-ranks-filter",
    "--log-dir",
    "--logs-specs",
    "--master-addr",
    "--master-port",
    "--max-restarts",
    "--monitor-interval",
    "--nnodes",
    "--node-rank",
    "--nproc-per-node",
    "--numa-binding",
    "--rdzv-backend",
    "--rdzv-conf",
    "--rdzv-endpoint",
    "--rdzv-id",
    "--redirects",
    "--role",
    "--shutdown-timeout",
    "--signals-to-handle",
    "--start-method",
    "--tee",
];
const SWITCHES: [&str; 6] = ["--help", "--module", "--no-python", "--run-path", "--standalone", "--virtual-local-rank"];
/// A switch that only the older `torch.distributed.launch` has.
const USE_ENV: &str = "--use-env";

/// The program that reads the flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Launcher {
    /// `torchrun`, or `python -m torch.distributed.run`.
    Run,
    /// `python -m torch.distributed.launch`.
    Launch,
}

/// What a word that starts with a dash means.
pub(super) enum Flag {
    /// A flag that takes a value. Holds the flag's full name.
    WithValue(&'static str),
    Switch(&'static str),
    /// torchrun has no such flag, or the word abbreviates several.
    Unknown,
}

/// The full names of torchrun's long flags.
pub fn flag_names() -> impl Iterator<Item = &'static str> + Clone {
    WITH_VALUE.into_iter().chain(SWITCHES)
}

impl Flag {
    /// Looks up a flag as argparse does, which allows abbreviations. `word` must not include an `=value`.
    pub(super) fn read(word: &str, launcher: Launcher) -> Self {
        if !word.starts_with("--") {
            return Self::read_short(word);
        }
        let of_launcher = if launcher == Launcher::Launch { Some(USE_ENV) } else { None };
        let mut abbreviated = flag_names().chain(of_launcher).filter(|name| is_abbreviation(word, name));
        match (abbreviated.next(), abbreviated.next()) {
            (Some(name), None) if WITH_VALUE.contains(&name) => Self::WithValue(name),
            (Some(name), None) => Self::Switch(name),
            _ => Self::Unknown,
        }
    }

    fn read_short(word: &str) -> Self {
        match word {
            "-m" => Self::Switch("--module"),
            "-h" => Self::Switch("--help"),
            "-r" => Self::WithValue("--redirects"),
            "-t" => Self::WithValue("--tee"),
            // A short flag with its value attached, as in `-t3`, takes no further word and so acts as a switch.
            _ if word.starts_with("-r") => Self::Switch("--redirects"),
            _ if word.starts_with("-t") => Self::Switch("--tee"),
            _ => Self::Unknown,
        }
    }
}

/// Whether `word` is the long flag `name` or its start, spelt all with dashes or all with underscores.
fn is_abbreviation(word: &str, name: &str) -> bool {
    let word = &word[2..];
    let name = &name[2..];
    name.starts_with(word) || (word.contains('_') && name.replace('-', "_").starts_with(word))
}
