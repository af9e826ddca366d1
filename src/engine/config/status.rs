//! The configuration of an installation: which texts a replica accepts, and what it says of the one that it runs.

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::Config;
use crate::yaml;

/// Whether `text` holds nothing but comments and white space.
pub fn is_blank(text: &str) -> bool {
    yaml::first_value(text).is_ok_and(|value| value.is_null())
}

/// Like [`Config::parse`], but a blank text is a mistake. A failed render or a cut-off write leaves one, and taking it
/// for the defaults would drop every policy.
pub fn parse_installed(text: &str) -> Result<Config, String> {
    if is_blank(text) {
        return Err("the file is empty; for the default configuration write `mode: enforce`".to_owned());
    }
    Config::parse(text).map_err(|mistake| mistake.to_string())
}

/// The body at [`Self::PATH`] on the health port.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigStatus {
    /// `None` if no file has been accepted. The key is required, or an error of the API server's proxy would decode too.
    #[serde(deserialize_with = "Option::deserialize")]
    pub in_force: Option<Fingerprint>,
    /// The file as it is now, if that is not the one in force.
    pub refused: Option<RefusedConfig>,
}

impl ConfigStatus {
    pub const PATH: &str = "/configz";
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefusedConfig {
    /// `None` if the file cannot be read.
    pub fingerprint: Option<Fingerprint>,
    pub reason: String,
}

/// The SHA-256 of a file, as `sha256sum` prints it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn of(text: &str) -> Self {
        Self(digest(&SHA256, text.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }
}
