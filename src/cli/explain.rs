//! `anteroom explain`.

use std::process::ExitCode;

use super::judging::SiteArgs;
use crate::report::reference;
use crate::rules::registry;

#[derive(clap::Args)]
pub struct Args {
    /// The id at the end of a finding, such as ray/min-above-max
    rule: String,

    #[command(flatten)]
    site: SiteArgs,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let rule = registry::find_among(&args.site.rules()?, args.rule.trim_matches(['[', ']']))?;
    super::succeed_with(&reference::explanation(rule))
}
