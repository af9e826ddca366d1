//! The shapes in which GKE offers TPU slices.

/// The number of chips on each host of a multi-host slice.
const CHIPS_PER_HOST: i64 = 4;
const FLAT_TOPOLOGIES: [&str; 8] = ["1x1", "2x2", "2x4", "4x4", "4x8", "8x8", "8x16", "16x16"];
/// The usual 3D topologies. Besides the first four, any topology whose sides are multiples of 4 exists.
const CUBIC_TOPOLOGIES: [&str; 8] = ["2x2x1", "2x2x2", "2x2x4", "2x4x4", "4x4x4", "4x4x8", "4x8x8", "8x8x8"];

/// The arrangement of a slice's chips, such as `4x4` or `2x2x4`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Topology {
    /// The sides, from the shortest to the longest. A flat topology has a first side of 1.
    sides: [i64; 3],
    is_flat: bool,
}

impl Topology {
    pub fn parse(text: &str) -> Option<Self> {
        let sides: Vec<u8> = text.splitn(4, 'x').map(|side| side.parse().ok()).collect::<Option<_>>()?;
        let mut sorted = match sides[..] {
            [width, depth] => [1, width, depth],
            [width, depth, height] => [width, depth, height],
            _ => return None,
        };
        sorted.sort_unstable();
        (sorted[0] > 0).then(|| Self { sides: sorted.map(i64::from), is_flat: sides.len() == 2 })
    }

    pub fn chips(self) -> i64 {
        self.sides.iter().product()
    }

    /// The chips of each host. A 2x4 slice is either two hosts or one, and `requested` says which is meant.
    pub fn chips_per_host(self, requested: i64) -> i64 {
        let may_be_one_large_host = self.is_flat && self.chips() == 8;
        if may_be_one_large_host && requested > CHIPS_PER_HOST { 8 } else { self.chips().min(CHIPS_PER_HOST) }
    }
}

/// TPU generations, by how their chips are connected.
#[derive(Clone, Copy)]
pub enum Generation {
    /// v5e and v6e.
    Flat,
    /// v4, v5p and TPU7x.
    Cubic { has_single_chip: bool },
}

impl Generation {
    /// From the value of the node label `cloud.google.com/gke-tpu-accelerator`.
    pub fn of(accelerator: &str) -> Option<Self> {
        match accelerator {
            "tpu-v5-lite-podslice" | "tpu-v5-lite-device" | "tpu-v6e-slice" => Some(Self::Flat),
            "tpu-v4-podslice" | "tpu-v5p-slice" => Some(Self::Cubic { has_single_chip: false }),
            "tpu7x" => Some(Self::Cubic { has_single_chip: true }),
            _ => None,
        }
    }

    /// Its usual topologies, the smallest first.
    pub fn topologies(self) -> &'static [&'static str] {
        match self {
            Self::Flat => &FLAT_TOPOLOGIES,
            Self::Cubic { .. } => &CUBIC_TOPOLOGIES,
        }
    }

    pub fn has(self, topology: Topology) -> bool {
        let is_usual = self.topologies().iter().any(|usual| Topology::parse(usual) == Some(topology));
        match self {
            Self::Flat => is_usual,
            Self::Cubic { has_single_chip } => {
                let is_whole_cubes = topology.sides.iter().all(|side| side % 4 == 0);
                let is_single_chip = !topology.is_flat && topology.chips() == 1;
                is_usual || is_whole_cubes || (has_single_chip && is_single_chip)
            }
        }
    }

    /// The usual topology that has this many chips.
    pub fn with_chips(self, chips: i64) -> Option<&'static str> {
        let has_chips = |name: &&str| Topology::parse(name).is_some_and(|topology| topology.chips() == chips);
        self.topologies().iter().copied().find(has_chips)
    }
}
