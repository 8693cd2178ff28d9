//! The Merkle tree of RFC 9162, built and checked from left to right in logarithmic space.

use std::ops::Range;

use acs_core::wire::Hash;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A perfect subtree: the `index`th of those that have 2^`level` leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtree {
    /// Zero for a leaf.
    pub level: u32,
    /// Its place among the subtrees of its level.
    pub index: u64,
}

/// All of a tree that appending needs: the roots of its perfect subtrees, the largest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frontier {
    size: u64,
    roots: Vec<Hash>,
}

impl Frontier {
    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    /// Appends a subtree, which must start where the tree ends. Reports each that this completes.
    pub(crate) fn push(
        &mut self,
        mut level: u32,
        mut hash: Hash,
        mut completed: impl FnMut(Subtree, Hash),
    ) {
        let mut index = self.size >> level;
        self.size += 1 << level;
        while index % 2 == 1
            && let Some(left) = self.roots.pop()
        {
            (level, index, hash) = (level + 1, index / 2, node_hash(left, hash));
            completed(Subtree { level, index }, hash);
        }
        self.roots.push(hash);
    }

    pub(crate) fn root(&self) -> Hash {
        self.roots
            .iter()
            .copied()
            .rev()
            .reduce(|right, left| node_hash(left, right))
            .unwrap_or_else(|| Hash::of(b""))
    }

    /// Whether this is a frontier of the tree with this size and root.
    pub(crate) fn is_of(&self, size: u64, root: Hash) -> bool {
        self.size == size && self.roots.len() == size.count_ones() as usize && self.root() == root
    }
}

impl Subtree {
    /// Its leaves.
    pub(crate) fn leaves(self) -> Range<u64> {
        self.index << self.level..(self.index + 1) << self.level
    }
}

/// The fewest subtrees that hold exactly these leaves, from left to right.
pub(crate) fn cover(mut leaves: Range<u64>) -> impl Iterator<Item = Subtree> {
    std::iter::from_fn(move || {
        let level = leaves
            .end
            .checked_sub(leaves.start)?
            .checked_ilog2()?
            .min(leaves.start.trailing_zeros());
        let subtree = Subtree { level, index: leaves.start >> level };
        leaves.start += 1 << level;
        Some(subtree)
    })
}

/// The hash of the leaf whose bytes are `parts`, one after another.
pub(crate) fn leaf_hash(parts: &[&[u8]]) -> Hash {
    Hash(parts.iter().fold(Sha256::new_with_prefix([0]), Sha256::chain_update).finalize().into())
}

fn node_hash(left: Hash, right: Hash) -> Hash {
    Hash(Sha256::new_with_prefix([1]).chain_update(left.0).chain_update(right.0).finalize().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tree's hash by its definition: split at the largest power of two below the size.
    fn defined(leaves: &[Hash]) -> Hash {
        match leaves {
            [] => Hash::of(b""),
            [leaf] => *leaf,
            _ => {
                let (left, right) = leaves.split_at(1 << (leaves.len() - 1).ilog2());
                Hash::of(&[&[1][..], &defined(left).0, &defined(right).0].concat())
            }
        }
    }

    #[test]
    fn any_mix_of_leaves_and_subtrees_gives_the_defined_root() {
        let leaves: Vec<_> = (0..40).map(|n| leaf_hash(&[&[n]])).collect();
        for size in 0..=leaves.len() as u64 {
            for cut in 0..=size {
                let mut frontier = Frontier::default();
                let root_of = |subtree: Subtree| {
                    defined(&leaves[subtree.leaves().start as usize..subtree.leaves().end as usize])
                };
                for subtree in cover(0..cut).chain(cover(cut..size)) {
                    frontier.push(subtree.level, root_of(subtree), |completed, hash| {
                        assert_eq!(hash, root_of(completed))
                    });
                }
                assert!(frontier.is_of(size, defined(&leaves[..size as usize])), "{cut} of {size}");
            }
        }
    }

    #[test]
    fn the_hash_of_an_empty_leaf_is_the_known_one() {
        assert_eq!(
            leaf_hash(&[]).to_string(),
            "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d"
        );
    }
}
