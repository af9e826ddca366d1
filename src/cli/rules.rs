//! `anteroom rules`.

use std::process::ExitCode;

use super::judging::SiteArgs;
use crate::report::reference;
use crate::rules::registry::UnknownRule;

#[derive(clap::Args)]
pub struct Args {
    /// Only the rules of this family, such as ray, jobset or pod
    family: Option<String>,

    #[arg(long, short, env = "ANTEROOM_RULES_OUTPUT", value_enum, default_value_t)]
    output: Output,

    #[command(flatten)]
    site: SiteArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let family = args.family.as_deref().map(|family| family.trim_end_matches(['/', '*']));
    let all = args.site.rules()?;
    let mut rules = all.clone();
    rules.retain(|rule| family.is_none_or(|family| rule.family() == family));
    if let (Some(family), []) = (family, &*rules) {
        return Err(UnknownRule::among(&all, &format!("{family}/*")).into());
    }
    super::succeed_with(&match args.output {
        Output::Text => reference::table(&rules),
        Output::Json => reference::json(&rules),
    })
}
