//! A Ray container's own `command` and `args`.

use super::Start;
use super::programs::{does_work, keeps_running, needs_local_ray, texts};
use crate::model::values::ray_version::RayImage;
use crate::rules::checks::{LostArgument, inline_script, shell_error};
use crate::rules::prelude::*;
use crate::rules::ray::subjects::RayNode;
use crate::shell::{self, Command, End, Unreadable};
use crate::workload::ray::StartCommand;
use crate::workload::ray_start::{Line, is_brief};

const CONTAINER: Example = Example::at(example::HEAD_CONTAINER);

rule! {
    /// A Ray container's own command keeps `ray start` from running as meant.
    ///
    /// Unless the command holds `ray start`, KubeRay joins its words with spaces and has bash run them first, followed by
    /// `&&` and its own line. So a server there keeps Ray from starting, a last `;` or line break is a syntax error, and a
    /// `bash -c` loses its quoting. A job that is submitted there finds no Ray yet.
    Deny "ray/start-command",
    checks: [Start => syntax, Start => before_ray, RayNode => script, RayNode => no_command],
    example: CONTAINER.bad("args: [\"pip install torch;\"]").good("args: [pip install torch]").finds(".args"),
}

fn syntax(start: &Start, report: &mut Report) {
    let launch = &start.line.launch;
    let ray = start.node.ray;
    let is_prefix = start.node.start_command() == StartCommand::Generated;
    match launch.line {
        Line::Broken(error) if !is_prefix => {
            let message = format_args!("this script has {}, so the shell stops there", shell_error(error));
            report.warning(launch.field, message, "check it with bash -n");
        }
        Line::Broken(error) => {
            // Bash runs a script line by line, and an earlier line may start Ray.
            let is_one_line = !ray.command().iter().chain(ray.args()).any(|word| word.as_str().contains('\n'));
            let is_certain = is_one_line && matches!(error, Unreadable::Misplaced) && start.node.pod.count.most > 0;
            let message = format_args!(
                "once KubeRay appends \"&& ray start\", this command has {}, so Ray never starts",
                shell_error(error)
            );
            report.problem_if(
                is_certain,
                launch.field,
                message,
                "end it with a complete command, and no trailing ; or line break",
            );
        }
        Line::Commented => {
            let message =
                "this ends in a comment that swallows the ray start that KubeRay appends, so Ray never starts";
            report.warning(launch.field, message, "remove the comment");
        }
        Line::Quoted => {
            let message =
                "in quotes, bash reads KubeRay's whole ray start line as one program name, so Ray never starts";
            report.warning(launch.field, message, "put eval before it");
        }
        _ => {}
    }
}

fn before_ray(start: &Start, report: &mut Report) {
    let launch = &start.line.launch;
    // An `&` sends a whole pipeline or list to the background.
    let lists = launch.before.split_inclusive(|command| matches!(command.end, End::Sequence | End::Background));
    let awaited = lists.filter(|list| list.last().is_some_and(|last| last.end != End::Background));
    let mut commands = awaited.flatten().filter(|command| !command.is_nested);
    let is_only_ray = start.node.group.is_head && !may_name_another_cluster(start);
    let is_joined = start.node.start_command() == StartCommand::Generated;
    if let Some((message, hint)) = commands.find_map(|command| problem_before_ray(command, is_only_ray, is_joined)) {
        report.warning(launch.field, message, hint);
    }
}

/// Returns the message and the hint if `command`, which the shell waits for before `ray start`, causes a problem.
/// `is_only_ray` says that clients can reach no other Ray cluster. `is_joined` says that KubeRay joins the command's
/// words into one script.
fn problem_before_ray(command: &Command, is_only_ray: bool, is_joined: bool) -> Option<(&'static str, &'static str)> {
    if keeps_running(command) {
        return Some((
            "this runs before ray start and does not return, so Ray never starts",
            "end it with \"& true\" to run it in the background, or move it to its own container",
        ));
    }
    if is_only_ray && needs_local_ray(command) {
        return Some((
            "this runs before ray start, so it finds no Ray to submit to",
            "remove it from here, and submit the work with a RayJob or a RayService",
        ));
    }
    if !is_joined || !shell::is_shell(command.program()) {
        return None;
    }
    let words = texts(command);
    let has_only_options = words[1..].iter().all(|word| word.starts_with('-'));
    if has_only_options && command.end != End::Pipe && command.redirections.is_empty() {
        return Some((
            "this shell has no script, and KubeRay runs it before ray start to no effect",
            "remove the command",
        ));
    }
    if shell::script_index(words.iter().copied()).is_some_and(|index| index + 1 < words.len()) {
        return Some((
            "KubeRay joins these words without quotes, so this shell gets only its script's first word",
            "remove the shell, since KubeRay already runs args in bash; move anything that needs Ray to a RayJob",
        ));
    }
    None
}

/// Whether a variable may send Ray's clients to another cluster. The script itself may assign one.
fn may_name_another_cluster(start: &Start) -> bool {
    const VARIABLES: [&str; 3] = ["RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "RAY_DASHBOARD_ADDRESS"];
    let ray = start.node.ray;
    let is_mentioned = |name: &str| ray.command().iter().chain(ray.args()).any(|word| word.as_str().contains(name));
    !ray.env_from().is_empty()
        || VARIABLES.into_iter().any(|name| start.node.variable(name).is_some() || is_mentioned(name))
}

fn script(node: &RayNode, report: &mut Report) {
    if node.cluster.keeps_command(node.group) {
        return inline_script(node.ray, report);
    }
    // KubeRay makes one script of these words.
    for word in node.ray.command().iter().chain(node.ray.args()) {
        if let Some(lost) = LostArgument::find(word.as_str()) {
            report.warning(word, lost, lost.hint());
        }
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
    let is_own = launch.line == Line::Own;
    if is_own && (start.line.lacks("block") || launch.own.end == End::Background) {
        return ends_early(start, report);
    }
    if is_own && start.line.get("block").is_none() {
        return;
    }
    // After a `;`, other commands may be meant for the time when Ray has stopped.
    let asks_not_to_block = start.node.group.params.at("block").as_str().eq_ignore_ascii_case("false");
    let is_work_held_up = match launch.own.end {
        End::And if !is_own => !launch.after.is_empty(),
        End::Sequence if !is_own && asks_not_to_block => !launch.after.is_empty(),
        End::And | End::Sequence => launch.after.iter().any(does_work),
        End::Or | End::Pipe | End::Background => false,
    };
    if is_work_held_up {
        let cause =
            if is_own { "with --block this ray start never returns" } else { "KubeRay's ray start always blocks" };
        let message = format_args!("{cause}, so the commands after it never run");
        let hint =
            "put & after ray start, then \"until ray status; do sleep 1; done\", and end the script with \"wait\"";
        report.problem(launch.field, message, hint);
    }
}

/// Reports a command that ends too soon. The user's `ray start` returns, so a later command must keep the container
/// running.
fn ends_early(start: &Start, report: &mut Report) {
    let launch = &start.line.launch;
    if launch.after.iter().all(|command| is_brief(command) && !command.is_nested) {
        let message = if start.node.cluster.keeps_command(start.node.group) {
            "this command ends as soon as Ray has started, so the container exits"
        } else {
            "this ray start returns, and KubeRay then starts a second Ray in the same container"
        };
        report.problem(launch.field, message, "add --block, and keep it in the foreground");
    }
}
