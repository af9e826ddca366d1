//! A Ray container's own `command` and `args`.

use super::Start;
use crate::model::kinds::Container;
use crate::model::values::ray_version::RayImage;
use crate::rules::checks::shell_error;
use crate::rules::prelude::*;
use crate::rules::ray::subjects::RayNode;
use crate::shell::{self, Command, End};
use crate::workload::ray::StartCommand;
use crate::workload::ray_start::{Line, is_brief};

const CONTAINER: Example = Example::at(example::HEAD_CONTAINER);
const SERVER_MODULES: [&str; 4] =
    ["http.server", "sglang.launch_server", "uvicorn", "vllm.entrypoints.openai.api_server"];

rule! {
    /// A Ray container's own command keeps `ray start` from running as meant.
    ///
    /// Unless the command holds `ray start`, KubeRay joins its words with spaces and has bash run them first, followed by
    /// `&&` and its own line. So a server there keeps Ray from starting, a last `;` or line break is a syntax error, and a
    /// `bash -c` loses its quoting.
    Deny "ray/start-command",
    checks: [Start => before_ray, RayNode => no_command],
    example: CONTAINER.bad("args: [\"pip install torch;\"]").good("args: [pip install torch]").finds(".args"),
}

fn before_ray(start: &Start, report: &mut Report) {
    let (launch, ray) = (&start.line.launch, start.node.ray);
    let is_prefix = start.node.start_command() == StartCommand::Generated;
    match launch.line {
        Line::Broken(error) if !is_prefix => {
            let message = format_args!("this script has {}, so the shell stops there", shell_error(error));
            report.warning(launch.field, message, "check it with bash -n");
        }
        Line::Broken(error) => {
            // Bash runs a script line by line, and an earlier line may start Ray.
            let is_one_line = !ray.command().iter().chain(ray.args()).any(|word| word.as_str().contains('\n'));
            let is_certain =
                is_one_line && matches!(error, shell::Unreadable::Misplaced { .. }) && start.node.pod.count.most > 0;
            let message = format_args!(
                "with KubeRay's \"&&\" after it this has {}, so its ray start never runs",
                shell_error(error)
            );
            report.problem_if(
                is_certain,
                launch.field,
                message,
                "end it in a command, with no ; or line break after that",
            );
        }
        Line::Commented => {
            let message = "this ends in a comment, which takes in the ray start that KubeRay appends";
            report.warning(launch.field, message, "remove the comment");
        }
        Line::Quoted => {
            let message = "in quotes, all of KubeRay's line is taken for a program's name, so Ray never starts";
            report.warning(launch.field, message, "put eval before it");
        }
        _ => {}
    }
    // An `&` sends a whole pipeline or list to the background.
    let lists = launch.before.split_inclusive(|command| matches!(command.end, End::Sequence | End::Background));
    let awaited = lists.filter(|list| list.last().is_some_and(|last| last.end != End::Background));
    for command in awaited.flatten().filter(|command| !command.is_nested) {
        let words: Vec<_> = command.words.iter().map(|word| &*word.text).collect();
        let script = shell::script_index(words.iter().copied());
        let is_bare_shell = shell::is_shell(command.program()) && words[1..].iter().all(|word| word.starts_with('-'));
        let (message, hint) = if keeps_running(command, &words) {
            (
                "this runs before ray start and does not return, so Ray never starts",
                "end it in & true, or give it a container of its own",
            )
        } else if is_prefix && is_bare_shell && command.end != End::Pipe && command.redirection.is_none() {
            ("KubeRay runs this shell before its own, with no script to run", "remove the command")
        } else if is_prefix && script.is_some_and(|index| index + 1 < words.len()) {
            (
                "KubeRay joins these words without quotes, so this shell gets only its script's first word",
                "leave out the shell, since KubeRay runs args in bash",
            )
        } else {
            continue;
        };
        return report.warning(launch.field, message, hint);
    }
}

fn keeps_running(command: &Command, words: &[&str]) -> bool {
    let has = |options: &[&str]| words.iter().any(|word| options.contains(word));
    let has_no_subcommand_at = |index: usize| words.get(index).is_none_or(|word| word.starts_with(['-', '/', '.']));
    match (command.program(), words.get(1).copied().unwrap_or_default()) {
        _ if has(&["--help", "--version", "--generate-config", "--install-extension"]) => false,
        ("serve", "run") => !has(&["--non-blocking"]),
        ("sleep", time) => time.ends_with(['h', 'd']) || time.parse().is_ok_and(|seconds: f64| seconds >= 3600.0),
        ("vllm", "serve") | ("streamlit" | "flask" | "fastapi", "run") => true,
        ("jupyter", "lab" | "notebook" | "server") => has_no_subcommand_at(2),
        ("jupyter-lab" | "jupyter-notebook", _) => has_no_subcommand_at(1),
        ("uvicorn" | "tensorboard" | "code-server", _) => true,
        ("gunicorn", _) => !has(&["-D", "--daemon"]),
        ("sshd", _) => has(&["-D"]),
        ("tail", _) => has(&["-f", "-F"]),
        (program, _) if program.starts_with("python") => {
            words.windows(2).any(|pair| pair[0] == "-m" && SERVER_MODULES.contains(&pair[1]))
        }
        _ => false,
    }
}

fn no_command(node: &RayNode, report: &mut Report) {
    let ray = node.ray;
    if ray.command().is_empty()
        && ray.args().is_empty()
        && node.start_command() == StartCommand::Custom
        && RayImage::parse(ray.image().as_str()).is_some()
    {
        let message = "with ray.io/overwrite-container-cmd KubeRay writes no command, so Ray never starts here";
        report.warning(
            ray.command(),
            message,
            "run eval \"$KUBERAY_GEN_RAY_START_CMD\" in bash, or remove the annotation",
        );
    }
}

rule! {
    /// A command of the user's own expects `ray start` to block when it returns, or to return when it blocks.
    ///
    /// Without `--block` it returns once Ray is up, and the container ends with its command. KubeRay's own line always has
    /// `--block`, whatever the parameter `block` says.
    Warn "ray/start-block",
    checks: [Start => block],
    example: CONTAINER
        .bad("command: [bash, -c, ray start --head --dashboard-host=0.0.0.0]")
        .good("command: [bash, -c, ray start --head --dashboard-host=0.0.0.0 --block]")
        .finds(".command[2]"),
}

fn block(start: &Start, report: &mut Report) {
    let launch = &start.line.launch;
    if launch.own.is_nested {
        return;
    }
    if launch.line == Line::Own {
        let is_in_background = launch.own.end == End::Background;
        if (start.line.lacks("block") || is_in_background)
            && launch.after.iter().all(|command| is_brief(command) && !command.is_nested)
        {
            let message = if start.node.cluster.keeps_command(start.node.group) {
                "this command ends as soon as Ray is started, and the container with it"
            } else {
                "this ray start returns, and KubeRay then starts a second Ray in the same container"
            };
            report.problem(launch.field, message, "add --block, and keep it in the foreground");
        }
        return;
    }
    let asks_not_to = start.node.group.params.at("block").as_str().eq_ignore_ascii_case("false");
    let waits = launch.own.end == End::And || (launch.own.end == End::Sequence && asks_not_to);
    if waits && !launch.after.is_empty() {
        let message = "KubeRay's ray start always blocks, so the commands after it never run";
        report.problem(launch.field, message, "put & after it, and wait for Ray before the next command");
    }
}

rule! {
    /// Ray's container is not the first of its Pod.
    ///
    /// KubeRay starts Ray in the first container, whatever its name and image.
    Warn "ray/container-order",
    checks: [RayNode => order],
    example: Example::at(example::HEAD)
        .bad("template: {spec: {containers: [{name: logs, image: \"fluent/fluent-bit:3.2\"}, {name: ray, image: \"rayproject/ray:2.56.0\"}]}}")
        .good("template: {spec: {containers: [{name: ray, image: \"rayproject/ray:2.56.0\"}, {name: logs, image: \"fluent/fluent-bit:3.2\"}]}}")
        .finds(".template.spec.containers[0]"),
}

fn order(node: &RayNode, report: &mut Report) {
    let mentions_ray = |text: Text| {
        text.as_str()
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .any(|word| matches!(word, "ray" | "rayproject"))
    };
    let is_named_for_ray =
        |container: Container| matches!(container.name().as_str(), "ray" | "ray-head" | "ray-worker");
    let mut others = node.group.pod.containers().iter().skip(1);
    let heads_image = node.cluster.head.ray.and_then(|head| head.image().non_empty());
    // With a command of its own, an image of Ray may be a helper beside another one.
    let is_ray = |other: &Container| {
        let image = other.image().as_str();
        let has_ray = image.contains("rayproject/ray") || heads_image == Some(image);
        is_named_for_ray(*other) || (has_ray && other.command().is_empty() && other.args().is_empty())
    };
    if let Some(other) = others.find(is_ray)
        && !node.ray.image().is_empty()
        && !mentions_ray(node.ray.image())
        && !is_named_for_ray(node.ray)
        && (is_named_for_ray(other) || !mentions_ray(node.ray.name()))
        && node.ray.image().as_str() != other.image().as_str()
        && node.start_command() == StartCommand::Generated
    {
        let message = format_args!("KubeRay runs ray start in this first container, and not in {}", other.name());
        report.problem(node.ray, message, "list Ray's container first");
    }
}
