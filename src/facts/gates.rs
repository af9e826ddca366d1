//! The operators' feature gates.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::model::release::{Release, jobset, kuberay, kueue};
use crate::model::wording::{pick_one, quoted};

macro_rules! gates {
    ($($gate:ident: $added:expr $(, on from $enabled:expr)?;)*) => {
        /// An operator's feature gate, spelt as the operator spells it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Gate {
            $($gate),*
        }

        impl Gate {
            pub const ALL: &[Self] = &[$(Self::$gate),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$gate => stringify!($gate)),*
                }
            }

            /// The release that added it, or else the oldest that anteroom knows.
            pub const fn added(self) -> Release {
                match self {
                    $(Self::$gate => $added),*
                }
            }

            pub(super) fn on_by_default_from(self) -> Option<Release> {
                match self {
                    $(Self::$gate => None$(.or(Some($enabled)))?),*
                }
            }
        }
    };
}

gates! {
    RayClusterStatusConditions: kuberay(1, 4), on from kuberay(1, 4);
    RayJobDeletionPolicy: kuberay(1, 4), on from kuberay(1, 6);
    RayMultiHostIndexing: kuberay(1, 5), on from kuberay(1, 6);
    RayServiceIncrementalUpgrade: kuberay(1, 5), on from kuberay(1, 7);
    RayCronJob: kuberay(1, 6);
    AsyncJobInfoQuery: kuberay(1, 6);
    GCSFaultToleranceEmbeddedStorage: kuberay(1, 7);
    RayClusterHistoryServer: kuberay(1, 7);
    RayClusterMTLS: kuberay(1, 7);
    RayClusterNetworkPolicy: kuberay(1, 7);
    SidecarSubmitterRestart: kuberay(1, 7);
    KubernetesWAS: kuberay(1, 7);
    InPlaceRestart: jobset(0, 11);
    RestartJob: jobset(0, 12);
    ElasticJobSet: jobset(0, 12);
    TLSOptions: jobset(0, 12), on from jobset(0, 12);
    ElasticJobsViaWorkloadSlices: kueue(0, 14), on from kueue(0, 18);
}

impl fmt::Display for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidGate {
    #[error("{} is no feature gate of KubeRay or JobSet; {}", quoted(.0), pick_one(.0, Gate::ALL.iter().map(|gate| gate.name())))]
    Unknown(String),
    #[error("{} is not of the form Gate=true or Gate=false", quoted(.0))]
    Setting(String),
}

impl FromStr for Gate {
    type Err = InvalidGate;

    fn from_str(name: &str) -> Result<Self, InvalidGate> {
        Self::ALL.iter().copied().find(|gate| gate.name() == name).ok_or_else(|| InvalidGate::Unknown(name.to_owned()))
    }
}

/// Gates that are switched on or off, written `A=true,B=false`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gates(pub BTreeMap<Gate, bool>);

impl FromStr for Gates {
    type Err = InvalidGate;

    fn from_str(list: &str) -> Result<Self, InvalidGate> {
        let settings = list.split(',').map(str::trim).filter(|setting| !setting.is_empty()).map(|setting| {
            let malformed = || InvalidGate::Setting(setting.to_owned());
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            Ok((name.trim().parse()?, value.trim().to_lowercase().parse().map_err(|_| malformed())?))
        });
        settings.collect::<Result<_, _>>().map(Self)
    }
}
