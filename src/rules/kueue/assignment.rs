//! Whether Pod sets can be shared out among flavors, each whole on one.

use std::cmp::Reverse;

use crate::model::Quantity;

/// The problem is bin packing, so the search gives up after comparing this many amounts.
const MAX_COMPARISONS: usize = 20_000;

/// What a Pod set takes of one resource group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demand {
    /// The amount of each resource.
    pub amounts: Vec<Quantity>,
    /// The indexes of the flavors that it may have, in ascending order.
    pub flavors: Vec<usize>,
}

impl Demand {
    /// The first resource of which `room` has too little.
    pub fn shortage(&self, room: &[Quantity]) -> Option<usize> {
        self.amounts.iter().zip(room).position(|(amount, room)| amount > room)
    }
}

/// Whether it is proved that no assignment of flavors fits `capacity`, which is indexed by flavor and then by resource.
/// Kueue's own greedy search is not imitated: it may miss a valid assignment, but its path depends on other workloads.
pub fn is_impossible(demands: &[Demand], capacity: &[Vec<Quantity>]) -> bool {
    let mut demands: Vec<_> = demands.iter().collect();
    // Sort the hardest demands first, and keep equal demands next to each other.
    demands.sort_by_key(|demand| (demand.flavors.len(), Reverse(&demand.amounts), &demand.flavors));
    let mut budget = MAX_COMPARISONS;
    place(&demands, 0, &mut capacity.to_vec(), &mut budget) == Some(false)
}

/// Whether `demands` fit `room`, with the first on `first_flavor` or a later one. `None` if the budget ran out.
fn place(demands: &[&Demand], first_flavor: usize, room: &mut [Vec<Quantity>], budget: &mut usize) -> Option<bool> {
    let Some((demand, rest)) = demands.split_first() else { return Some(true) };
    for &flavor in demand.flavors.iter().filter(|flavor| **flavor >= first_flavor) {
        *budget = budget.checked_sub(demand.amounts.len().max(1))?;
        if demand.shortage(&room[flavor]).is_some() {
            continue;
        }
        let left =
            room[flavor].iter().zip(&demand.amounts).map(|(room, amount)| room.saturating_sub(*amount)).collect();
        let before = std::mem::replace(&mut room[flavor], left);
        // Swapping two equal Pod sets gives nothing new.
        if place(rest, if rest.first() == Some(demand) { flavor } else { 0 }, room, budget)? {
            return Some(true);
        }
        room[flavor] = before;
    }
    Some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amounts(units: impl IntoIterator<Item = i64>) -> Vec<Quantity> {
        units.into_iter().map(Quantity::from).collect()
    }

    fn cannot_pack(pod_sets: &[i64], flavors: &[i64]) -> bool {
        let demand = |size: &i64| Demand { amounts: amounts([*size]), flavors: (0..flavors.len()).collect() };
        let capacity: Vec<_> = flavors.iter().map(|size| amounts([*size])).collect();
        is_impossible(&pod_sets.iter().map(demand).collect::<Vec<_>>(), &capacity)
    }

    #[test]
    fn an_assignment_that_a_greedy_search_misses_still_counts() {
        assert!(!cannot_pack(&[1, 1, 3], &[4, 1]) && !cannot_pack(&[2, 2, 3, 3], &[5, 5]));
        assert!(cannot_pack(&[2, 2, 2], &[3, 3]) && cannot_pack(&[2; 18], &[9, 9, 9, 9]));
    }

    #[test]
    fn a_search_that_is_too_long_proves_nothing() {
        // Even sizes can never fill an odd capacity, but the search would have to try every subset to find that out.
        let sizes: Vec<i64> = (1..=18).map(|index| 1000 + 2 * index).collect();
        let half = sizes.iter().sum::<i64>() / 2;
        assert!(half % 2 == 1 && !cannot_pack(&sizes, &[half, half]));
    }

    #[test]
    fn the_search_agrees_with_trying_every_assignment() {
        let mut random = fastrand::Rng::with_seed(14);
        let mut impossible = 0;
        for _ in 0..2_000 {
            let capacity: Vec<_> = (0..3).map(|_| amounts([random.i64(0..8), random.i64(0..8)])).collect();
            let demands: Vec<_> = (0..random.u32(1..6))
                .map(|_| Demand {
                    amounts: amounts([random.i64(0..3), random.i64(1..3)]),
                    flavors: (0..3).filter(|_| random.u8(..5) > 0).collect(),
                })
                .collect();
            let fits = |code: usize| {
                let chosen = || demands.iter().zip((0..).map(|digit| code / 3_usize.pow(digit) % 3));
                let used = |flavor, resource: usize| -> Quantity {
                    chosen().filter(|(_, on)| *on == flavor).map(|(demand, _)| demand.amounts[resource]).sum()
                };
                chosen().all(|(demand, on)| demand.flavors.contains(&on))
                    && (0..6).all(|cell| used(cell / 2, cell % 2) <= capacity[cell / 2][cell % 2])
            };
            let expected = !(0..3_usize.pow(demands.len() as u32)).any(fits);
            assert_eq!(is_impossible(&demands, &capacity), expected, "{demands:?} on {capacity:?}");
            impossible += usize::from(expected);
        }
        assert!((200..1_800).contains(&impossible), "{impossible}");
    }
}
