//! The commands of the README and of the two users' guides print what those pages show.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::cluster::{Cluster, setting};

/// In this order, since the later pages use what the README installs.
const PAGES: [&str; 3] = ["README.md", "docs/run-a-job.md", "docs/platform.md"];

/// A command of a `console` block, and the lines that stand below it.
struct Shown<'a> {
    command: String,
    output: Vec<&'a str>,
}

fn commands(page: &str) -> Vec<Shown<'_>> {
    let mut commands: Vec<Shown<'_>> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            if let Some(command) = line.strip_prefix("$ ") {
                commands.push(Shown { command: command.to_owned(), output: Vec::new() });
                continue;
            }
            let last = commands.last_mut().expect("a console block starts with a command");
            if last.command.ends_with('\\') {
                last.command = format!("{}\n{line}", last.command);
            } else {
                last.output.push(line);
            }
        }
    }
    commands
}

/// A shown line of `...` stands for any number of lines, and `...` within a line for any text.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], []) => true,
        (["...", rest @ ..], _) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        ([first, rest @ ..], [line, later @ ..]) => {
            let is_same = match first.split_once("...") {
                Some((start, end)) => line.starts_with(start) && line.ends_with(end),
                None => first == line,
            };
            is_same && matches(rest, later)
        }
        _ => false,
    }
}

/// Standard output and standard error, as a terminal would show them.
fn run_in_shell(command: &str) -> String {
    let program = env::var("ANTEROOM").unwrap_or_else(|_| env!("CARGO_BIN_EXE_anteroom").to_owned());
    let path = format!("{}:{}", Path::new(&program).parent().unwrap().display(), setting("PATH"));
    let image = setting("E2E_IMAGE");
    let (repository, tag) = image.rsplit_once(':').expect("an image is given as NAME:TAG");
    let output = Command::new("bash")
        .args(["-c", &format!("exec 2>&1\n{command}")])
        .envs([("PATH", path.as_str()), ("REPOSITORY", repository), ("TAG", tag)])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs a cluster"]
fn the_commands_print_what_the_pages_show() {
    let _cluster = Cluster::take();
    let mut differences = Vec::new();
    for name in PAGES {
        let page = fs::read_to_string(name).unwrap();
        let commands = commands(&page);
        assert!(!commands.is_empty(), "{name} shows no command");
        for Shown { command, output } in commands {
            let printed = run_in_shell(&command);
            if !matches(&output, &printed.lines().collect::<Vec<_>>()) {
                differences.push(format!("{name}: $ {command}\n{printed}"));
            }
        }
    }
    assert!(differences.is_empty(), "these print something else:\n\n{}", differences.join("\n"));
}

#[test]
fn only_dots_stand_for_other_text() {
    assert!(matches(&["...", "done in ...s"], &["a", "b", "done in 3s"]));
    assert!(!matches(&["...", "done in ...s"], &["done in 3s", "failed"]));
    assert!(!matches(&["done"], &["done."]));
}
