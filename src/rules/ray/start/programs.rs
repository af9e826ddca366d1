//! What well-known programs do, going by their command lines.

use crate::shell::Command;

const SERVER_MODULES: [&str; 4] =
    ["http.server", "sglang.launch_server", "uvicorn", "vllm.entrypoints.openai.api_server"];

/// Whether `command` does not return by itself.
pub fn keeps_running(command: &Command) -> bool {
    is_server(command) || only_waits(command)
}

/// Whether `command` is there to do the user's work, rather than to wait or to clean up.
pub fn does_work(command: &Command) -> bool {
    is_server(command)
        || is_ray_client(command)
        || command.program().starts_with("python")
        || command.program() == "torchrun"
}

/// Whether `command` needs a running Ray, and names none on another host.
pub fn needs_local_ray(command: &Command) -> bool {
    let words = texts(command);
    let is_local = |word: &&str| word.contains("localhost") || word.contains("127.0.0.1");
    let names_address = words.iter().any(|word| word.starts_with("--address") || *word == "-a");
    is_ray_client(command) && (!names_address || words.iter().any(is_local))
}

fn is_ray_client(command: &Command) -> bool {
    let words = texts(command);
    let is_client =
        matches!((command.program(), &words[1..]), ("ray", ["job", "submit", ..]) | ("serve", ["deploy", ..]));
    is_client && !words.contains(&"--help")
}

fn is_server(command: &Command) -> bool {
    let words = texts(command);
    let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
    let has_no_subcommand_at = |index: usize| words.get(index).is_none_or(|word| word.starts_with(['-', '/', '.']));
    match (command.program(), words.get(1).copied().unwrap_or_default()) {
        _ if has(&["--help", "--version", "--generate-config", "--install-extension"]) => false,
        ("serve", "run") => !has(&["--non-blocking"]),
        ("vllm", "serve") | ("streamlit" | "flask" | "fastapi", "run") => true,
        ("jupyter", "lab" | "notebook" | "server") => has_no_subcommand_at(2),
        ("jupyter-lab" | "jupyter-notebook", _) => has_no_subcommand_at(1),
        ("uvicorn" | "tensorboard" | "code-server", _) => true,
        ("gunicorn", _) => !has(&["-D", "--daemon"]),
        ("sshd", _) => has(&["-D"]),
        (program, _) if program.starts_with("python") => {
            words.windows(2).any(|pair| pair[0] == "-m" && SERVER_MODULES.contains(&pair[1]))
        }
        _ => false,
    }
}

fn only_waits(command: &Command) -> bool {
    match (command.program(), &texts(command)[1..]) {
        ("sleep", [time, ..]) => time.ends_with(['h', 'd']) || time.parse().is_ok_and(|seconds: f64| seconds >= 3600.0),
        ("tail", arguments) => arguments.contains(&"-f") || arguments.contains(&"-F"),
        _ => false,
    }
}

/// Returns the text of each word of `command`, up to the first unknown part, such as a variable.
/// The first word is the program.
pub fn texts<'c>(command: &'c Command) -> Vec<&'c str> {
    command.words.iter().map(|word| &*word.text).collect()
}
