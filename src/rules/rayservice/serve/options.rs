//! The options at the top of the config, which apply to every application.

use super::{SPEC, ServeConfig};
use crate::rules::prelude::{Fixable, Report, closest, did_you_mean, rule};
use crate::rules::ray::config::Shape::{Any, Custom, Flag, Integer, List, Map, Number, OneOf, Text};
use crate::rules::ray::config::{ANY_NUMBER, Bounds, Model, Reader, Shape, Typing, Unknown, key};
use crate::rules::ray::yaml_text::Setting;

pub const TOP: Model = Model::open(
    "ServeDeploySchema",
    &[
        key("applications", Any).or_null(),
        key("config_id", Text).or_null(),
        key("controller_options", Shape::Model(&CONTROLLER)).or_null(),
        key("grpc_options", Shape::Model(&GRPC)),
        key("http_options", Shape::Model(&HTTP)),
        key("logging_config", Shape::Model(&LOGGING)).or_null(),
        key("proxy_location", Custom(proxy_location)),
        key("target_capacity", Number(Bounds::between(0.0, 100.0))).or_null(),
        key("tracing_config", Shape::Model(&TRACING)).or_null(),
    ],
);

pub const HTTP: Model = Model::open(
    "HTTPOptionsSchema",
    &[
        key("host", Text),
        key("keep_alive_timeout_s", Integer(ANY_NUMBER)),
        key("port", Integer(ANY_NUMBER)),
        key("request_timeout_s", Number(ANY_NUMBER)).or_null(),
        key("root_path", Text),
        key("ssl_ca_certs", Text).or_null(),
        key("ssl_certfile", Text).or_null(),
        key("ssl_keyfile", Text).or_null(),
        key("ssl_keyfile_password", Text).or_null(),
    ],
)
.with(&[certificate_with_key]);

pub const GRPC: Model = Model::open(
    "gRPCOptionsSchema",
    &[
        key("enable_reflection", Flag),
        key("grpc_servicer_functions", List(&Text)),
        key("port", Integer(ANY_NUMBER)),
        key("request_timeout_s", Number(ANY_NUMBER)).or_null(),
    ],
);

pub const LOGGING: Model = Model::closed(
    "LoggingConfig",
    &[
        key("additional_log_standard_attrs", List(&OneOf(&LOG_RECORD_ATTRIBUTES))),
        key("enable_access_log", Flag),
        key("encoding", OneOf(&["TEXT", "JSON"])),
        key("log_level", Custom(log_level)),
        key("logs_dir", Text).or_null(),
    ],
);

#[rustfmt::skip]
const LOG_RECORD_ATTRIBUTES: [&str; 23] = [
    "args", "asctime", "created", "exc_info", "exc_text", "filename", "funcName", "levelname", "levelno", "lineno",
    "message", "module", "msecs", "msg", "name", "pathname", "process", "processName", "relativeCreated", "stack_info",
    "taskName", "thread", "threadName",
];

const TRACING: Model = Model::closed(
    "TracingConfig",
    &[
        key("enabled", Flag),
        key("exporter_import_path", Custom(non_empty_text)),
        key("sampling_ratio", Number(Bounds::between(0.0, 1.0))),
    ],
);

const CONTROLLER: Model = Model::closed("ControllerOptions", &[key("runtime_env", Shape::Model(&VARIABLES)).or_null()]);
const VARIABLES: Model = Model::unchanging(Unknown::Refused, &[key("env_vars", Map(&Text))]);

rule! {
    /// An option at the top of `serveConfigV2` has a value that Ray Serve refuses.
    ///
    /// Times are plain numbers of seconds, and names such as `HeadOnly` and `JSON` are case-sensitive. It is denied if the
    /// head's image shows the release of Ray, from 2.52 on.
    Deny "rayservice/serve-setting",
    checks: [ServeConfig => settings],
    example: SPEC
        .bad("serveConfigV2: |\n  http_options: {request_timeout_s: 30s}\n  applications: [{import_path: ranker.app}]")
        .good("serveConfigV2: |\n  http_options: {request_timeout_s: 30}\n  applications: [{import_path: ranker.app}]")
        .finds(".serveConfigV2"),
}

fn settings(config: &ServeConfig, report: &mut Report) {
    if let Some(root) = config.text.root().filter(|root| root.is_mapping()) {
        config.reader(report).check(root, Shape::Model(&TOP));
    }
}

/// Checks `proxy_location`. The hint suggests only EveryNode by default, since KubeRay's probes need a proxy on every
/// node.
fn proxy_location(reader: &mut Reader, location: Setting) {
    const LOCATIONS: [&str; 3] = ["EveryNode", "HeadOnly", "Disabled"];
    let written = location.as_str().unwrap_or_default();
    if LOCATIONS.contains(&written) {
        return;
    }
    let hint = match closest(written, LOCATIONS) {
        Some(near) => did_you_mean(near).unsafe_fix(location.replace(near)),
        None => "write EveryNode".no_fix(),
    };
    reader.refuse(location, "is not a value that Ray accepts", hint);
}

fn certificate_with_key(reader: &mut Reader, options: Setting) {
    let file = |key| options.get(key).filter(|file| !file.is_null() && file.as_str() != Some(""));
    if let Some(alone) = file("ssl_certfile").xor(file("ssl_keyfile")).filter(|file| HTTP.has(file.key, reader.ray)) {
        reader.refuse_if(
            true,
            alone,
            "is set without the other half of the key pair",
            "set both ssl_certfile and ssl_keyfile",
        );
    }
}

fn log_level(reader: &mut Reader, level: Setting) {
    let is_text = level.as_str().is_some() && reader.typing == Typing::Pydantic2;
    let number = if is_text { None } else { reader.typing.integer(level) };
    match number {
        Some(0.0 | 10.0 | 20.0 | 30.0 | 40.0 | 50.0) => {}
        _ => reader.check(level, OneOf(&["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL", "WARN", "FATAL", "NOTSET"])),
    }
}

pub fn non_empty_text(reader: &mut Reader, value: Setting) {
    match value.as_str() {
        Some("") => reader.refuse(value, "is empty", "give it a value, or remove it"),
        _ => reader.check(value, Text),
    }
}
