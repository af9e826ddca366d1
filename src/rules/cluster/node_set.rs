//! A set of the cluster's nodes, with one bit for each.

use std::iter::zip;

use crate::facts::NodeId;

#[derive(Clone, PartialEq)]
pub struct NodeSet {
    /// The bits past the last node are 0.
    words: Vec<u64>,
    nodes: usize,
}

impl NodeSet {
    pub fn none(nodes: usize) -> Self {
        Self { words: vec![0; nodes.div_ceil(64)], nodes }
    }

    pub fn all(nodes: usize) -> Self {
        Self::none(nodes).complement()
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    pub fn is_all(&self) -> bool {
        *self == Self::all(self.nodes)
    }

    pub fn contains(&self, node: NodeId) -> bool {
        self.words[node as usize / 64] & (1 << (node % 64)) != 0
    }

    pub fn insert(&mut self, node: NodeId) {
        self.words[node as usize / 64] |= 1 << (node % 64);
    }

    pub fn and(mut self, other: &Self) -> Self {
        zip(&mut self.words, &other.words).for_each(|(own, other)| *own &= other);
        self
    }

    pub fn or(mut self, other: &Self) -> Self {
        zip(&mut self.words, &other.words).for_each(|(own, other)| *own |= other);
        self
    }

    pub fn complement(mut self) -> Self {
        let spare = self.words.len() * 64 - self.nodes;
        self.words.iter_mut().for_each(|word| *word = !*word);
        if let Some(last) = self.words.last_mut() {
            *last &= u64::MAX >> spare;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_complement_holds_no_node_past_the_last() {
        for count in [1, 63, 64, 65, 128] {
            let mut each = NodeSet::none(count as usize);
            (0..count).for_each(|node| each.insert(node));
            assert!(each.is_all() && each.contains(count - 1) && each.complement().is_empty(), "{count}");
        }
    }
}
