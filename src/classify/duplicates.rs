//! Finds resources that have the same identity after a split.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::{Item, Plan};
use crate::krm::Identity;

/// A resource, and the first resource with the same group, kind, namespace and name.
#[derive(Debug)]
pub struct Duplicate<'a> {
    pub item: Item<'a>,
    pub first: Item<'a>,
}

/// Returns the duplicates in `plans`, in input order. A pair is included only if at least one of
/// its resources is a list member.
pub fn find_duplicates<'a>(plans: &[&'a Plan<'a>]) -> Vec<Duplicate<'a>> {
    if !plans.iter().any(|plan| plan.has_lists()) {
        return Vec::new();
    }
    // A sorted vector of hashes uses a fraction of the memory of a map keyed by identity.
    let hasher = RandomState::default();
    let mut hashes = Vec::new();
    for (plan_index, plan) in plans.iter().enumerate() {
        let hash_item = |item: Item| {
            Some((
                hasher.hash_one(Identity::from_object(&item.object())?),
                plan_index as u32,
                item.index as u32,
            ))
        };
        hashes.extend(plan.iter_resources().filter_map(hash_item));
    }
    hashes.sort_unstable();

    let get_item = |&(_, plan_index, index): &(u64, u32, u32)| Item {
        plan: plans[plan_index as usize],
        index: index as usize,
    };
    let mut duplicates = Vec::new();
    for equal_hashes in hashes.chunk_by(|left, right| left.0 == right.0) {
        let first = get_item(&equal_hashes[0]);
        for hash_entry in &equal_hashes[1..] {
            let item = get_item(hash_entry);
            if (first.is_member() || item.is_member())
                && Identity::from_object(&first.object()) == Identity::from_object(&item.object())
            {
                duplicates.push((hash_entry.1, Duplicate { item, first }));
            }
        }
    }
    duplicates.sort_unstable_by_key(|(plan_index, duplicate)| (*plan_index, duplicate.item.index));
    duplicates.into_iter().map(|(_, duplicate)| duplicate).collect()
}

/// Returns the duplicates within each of `groups`. A duplicate that occurs in several groups is
/// returned once.
pub fn find_duplicates_in_groups<'a>(
    groups: impl IntoIterator<Item = Vec<&'a Plan<'a>>>,
) -> Vec<Duplicate<'a>> {
    let mut seen_items = foldhash::HashSet::default();
    let duplicates = groups.into_iter().flat_map(|plans| find_duplicates(&plans));
    duplicates.filter(|duplicate| seen_items.insert(duplicate.item.address())).collect()
}
