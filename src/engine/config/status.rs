//! The server's configuration file: which texts a replica accepts, and how it reports the one that is in force.

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::Config;
use crate::yaml;

/// Whether `text` holds nothing but comments and white space.
pub fn is_blank(text: &str) -> bool {
    yaml::first_value(text).is_ok_and(|value| value.is_null())
}

/// Like [`Config::parse`], but refuses a blank text. A failed render or an interrupted write can leave the file blank,
/// and reading that as the default configuration would drop every policy.
pub fn parse_installed(text: &str) -> Result<Config, String> {
    if is_blank(text) {
        return Err("the file is empty; for the default configuration write `mode: enforce`".to_owned());
    }
    Config::parse(text).map_err(|mistake| mistake.to_string())
}

/// The response body that the health port serves at [`Self::PATH`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfigStatus {
    /// The fingerprint of the file in force, or `None` if no file has been accepted. The JSON key is required, so that
    /// an error response from the API server's proxy does not decode as a status.
    #[serde(deserialize_with = "Option::deserialize")]
    pub in_force: Option<Fingerprint>,
    /// The file on disk, if the replica refused to load it.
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
