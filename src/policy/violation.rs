//! One way in which a workload breaks a policy, and whether the stored workload broke it as much.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Display;
use std::hash::{BuildHasher as _, Hash, RandomState};
use std::sync::LazyLock;

use crate::model::{Field, Opaque};

pub struct Violation<'a> {
    /// Identifies the violation across an update. The same violation of the stored workload has the same key.
    key: u64,
    extent: Extent,
    pub field: Opaque<'a>,
    pub wording: Wording,
}

pub struct Wording {
    pub message: String,
    pub hint: String,
    /// Details such as `group.gpus is 8`. They are appended to the message, even to one that the administrator wrote.
    pub detail: Option<String>,
    /// Whether the message only restates the policy. If so, the policy's own `message` replaces it.
    pub is_generic: bool,
    /// Whether to show this hint even if the policy has its own `hint`, which would not help with this problem.
    pub keeps_hint: bool,
}

/// The size of each part of a violation. An update makes the violation worse if it adds a part or enlarges one.
#[derive(Default)]
pub struct Extent(BTreeMap<u64, i128>);

/// How a violation compares with those of the stored workload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    New,
    Grown,
    Kept,
}

/// A hash of `value` that is stable only within this process. The hash key is random, so a user cannot search for
/// collisions.
pub fn fingerprint(value: impl Hash) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(value)
}

impl<'a> Violation<'a> {
    pub fn new(key: impl Hash, field: impl Field<'a>, message: impl Display, hint: impl Display) -> Self {
        let wording = Wording {
            message: message.to_string(),
            hint: hint.to_string(),
            detail: None,
            is_generic: false,
            keeps_hint: false,
        };
        Self { key: fingerprint(key), extent: Extent::default(), field: Opaque::view(field.node()), wording }
    }

    pub fn with_extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    pub fn keeping_its_hint(mut self) -> Self {
        self.wording.keeps_hint = true;
        self
    }
}

impl Extent {
    pub fn of_sizes(sizes: impl IntoIterator<Item = i128>) -> Self {
        Self((0..).zip(sizes).collect())
    }

    pub fn add(&mut self, part: u64, size: i128) {
        let total = self.0.entry(part).or_default();
        *total = total.saturating_add(size);
    }

    fn is_within(&self, stored: &Self) -> bool {
        self.0.iter().all(|(part, size)| stored.0.get(part).is_some_and(|stored_size| size <= stored_size))
    }
}

/// Each of `violations` with its change from `stored`. One stored violation covers only one new violation.
pub fn compare<'a>(violations: Vec<Violation<'a>>, stored: &[Violation<'_>]) -> Vec<(Violation<'a>, Change)> {
    let mut unmatched: HashMap<u64, VecDeque<&Extent>> = HashMap::new();
    for violation in stored {
        unmatched.entry(violation.key).or_default().push_back(&violation.extent);
    }
    let mut compared = Vec::with_capacity(violations.len());
    for violation in violations {
        let change = match unmatched.get_mut(&violation.key).and_then(VecDeque::pop_front) {
            None => Change::New,
            Some(stored) if violation.extent.is_within(stored) => Change::Kept,
            Some(_) => Change::Grown,
        };
        compared.push((violation, change));
    }
    compared
}
