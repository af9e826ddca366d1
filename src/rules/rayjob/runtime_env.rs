//! A RayJob's `runtimeEnvYAML`.

use super::{Job, Mode, SPEC};
use crate::rules::prelude::*;
use crate::rules::ray::REJECTED;
use crate::rules::ray::config::Reader;
use crate::rules::ray::config::runtime_env::{self, Route};
use crate::rules::ray::yaml_text::YamlText;
use crate::workload::ray_release::RayRelease;
use crate::workload::ray_start::head_release;

pub struct RuntimeEnv<'a> {
    job: &'a Job<'a>,
    text: YamlText<'a>,
}

subject!(RuntimeEnv);

impl<'a> RuntimeEnv<'a> {
    pub fn of(job: &'a Job<'a>) -> Option<Self> {
        let field = job.spec.runtime_env_yaml();
        (!field.is_empty()).then(|| Self { job, text: YamlText::parse(field) })
    }

    /// The release of Ray that reads it. It is uncertain if the user submits the job, or if the submitter's image differs.
    fn release(&self) -> RayRelease {
        let Job { workload, spec, mode, .. } = self.job;
        if !workload.ray_cluster.as_ref().is_some_and(|cluster| cluster.is_created) {
            return RayRelease::Unknown;
        }
        let release = head_release(workload);
        let submitter = spec.submitter_pod_template().spec().containers().first();
        let differs = *mode == Some(Mode::K8sJob)
            && submitter.is_some_and(|submitter| RayRelease::of(submitter.image().as_str(), "") != release);
        if differs || !self.job.is_submitted_from_spec() { release.doubted() } else { release }
    }
}

rule! {
    /// `runtimeEnvYAML` is not a YAML mapping.
    ///
    /// A text that is too large to be checked only warns.
    Deny "rayjob/runtime-env-yaml",
    checks: [RuntimeEnv => |environment, report| environment.text.require_mapping(REJECTED, "pip: [torch]", report)],
    example: SPEC
        .bad("runtimeEnvYAML: |\n  - torch")
        .good("runtimeEnvYAML: |\n  pip:\n    - torch")
        .finds(".runtimeEnvYAML"),
}

rule! {
    /// `runtimeEnvYAML` holds something that Ray refuses or ignores.
    ///
    /// Each value in `env_vars` is a string, so a number or `true` needs quotes. `pip`, `uv`, `conda` and `image_uri`
    /// exclude each other. A URI names an archive, and in `HTTPMode` nothing uploads a local path. Ray says so only once
    /// the whole cluster has started. What is refused is denied if the images show the release of Ray, from 2.52 on.
    Deny "rayjob/runtime-env",
    checks: [RuntimeEnv => settings],
    example: SPEC
        .bad("runtimeEnvYAML: |\n  env_vars: {EPOCHS: 10}")
        .good("runtimeEnvYAML: |\n  env_vars: {EPOCHS: \"10\"}")
        .finds(".runtimeEnvYAML"),
}

fn settings(environment: &RuntimeEnv, report: &mut Report) {
    let Some(root) = environment.text.root() else { return };
    let route = if environment.job.mode == Some(Mode::Http) { Route::Http } else { Route::Submitter };
    let mut reader = Reader::new(&environment.text, environment.release(), "Ray cannot run the job", report);
    runtime_env::check(&mut reader, root, route);
}
