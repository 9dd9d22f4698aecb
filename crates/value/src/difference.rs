//! Compares two encodings without regard to order, which a hash map or a hash set does not keep.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::format::{Head, Scanner};
use crate::item::StoredItem;
use crate::path::{PathStep, print_path};

const NAN_DIGEST: u64 = 1;

/// Whether two values are the same, but for the order within their collections and the bits of their NaNs.
pub(crate) fn is_equivalent(first: &StoredItem, second: &StoredItem) -> bool {
    let (one, other) = (first.bytes(), second.bytes());
    one.len() == other.len() && (one == other || digest(first) == digest(second))
}

/// The path to where two values that are not equivalent differ.
pub(crate) fn path_of_difference<'a>(mut first: StoredItem<'a>, mut second: StoredItem<'a>) -> String {
    let mut path = Vec::new();
    while let Some((step, children)) = differing_child(first.unwrapped(), second.unwrapped()) {
        path.push(step);
        let Some(children) = children else { break };
        (first, second) = children;
    }
    print_path(&path)
}

/// The step to a child that differs, with the child on each side if both have it.
type DifferingChild<'a> = (PathStep<'a>, Option<(StoredItem<'a>, StoredItem<'a>)>);

fn differing_child<'a>(first: StoredItem<'a>, second: StoredItem<'a>) -> Option<DifferingChild<'a>> {
    match (first.head(), second.head()) {
        (Head::Array(length), Head::Array(_)) => {
            let mut pairs = first.children().zip(second.children()).enumerate();
            let (index, pair) = pairs.find(|(_, (one, other))| !is_equivalent(one, other))?;
            Some((if length.is_some() { PathStep::Each } else { PathStep::Position(index) }, Some(pair)))
        }
        (Head::Map(length), Head::Map(_)) => {
            let step = |key: StoredItem<'a>| match key.text() {
                Some(name) if length.is_none() => PathStep::Field(name),
                _ => PathStep::Each,
            };
            let mut unmatched: BTreeMap<_, _> = second.entries().map(|entry| (entry.0.bytes(), entry)).collect();
            for (key, value) in first.entries() {
                match unmatched.remove(key.bytes()) {
                    Some((_, other)) if is_equivalent(&value, &other) => {}
                    other => return Some((step(key), other.map(|(_, other)| (value, other)))),
                }
            }
            unmatched.into_values().next().map(|(key, _)| (step(key), None))
        }
        _ => None,
    }
}

fn digest(item: &StoredItem) -> u64 {
    digest_next(&mut Scanner::new(item.bytes()))
}

/// Hashes the next value. The hashes of a collection's entries are summed, so that their order is lost.
fn digest_next(scanner: &mut Scanner) -> u64 {
    let start = scanner.offset;
    let head = scanner.head().expect("a stored item has been checked");
    let mut hasher = DefaultHasher::new();
    let mut sum = 0_u64;
    match head {
        Head::F32(number) if number.is_nan() => return NAN_DIGEST,
        Head::F64(number) if number.is_nan() => return NAN_DIGEST,
        Head::ByteList(bytes) => byte_counts(bytes).hash(&mut hasher),
        Head::Some => hasher.write_u64(digest_next(scanner)),
        Head::Array(mut remaining @ None) => {
            while scanner.has_next(&mut remaining) {
                hasher.write_u64(digest_next(scanner));
            }
        }
        Head::Array(mut remaining) => {
            while scanner.has_next(&mut remaining) {
                sum = sum.wrapping_add(digest_next(scanner));
            }
        }
        Head::Map(mut remaining) => {
            while scanner.has_next(&mut remaining) {
                let mut entry = DefaultHasher::new();
                entry.write_u64(digest_next(scanner));
                entry.write_u64(digest_next(scanner));
                sum = sum.wrapping_add(entry.finish());
            }
        }
        _ => hasher.write(&scanner.bytes[start..scanner.offset]),
    }
    (scanner.bytes[start], sum).hash(&mut hasher);
    hasher.finish()
}

/// A summary of bytes that does not depend on their order.
pub(crate) fn byte_counts(bytes: &[u8]) -> [usize; 256] {
    let mut counts = [0; 256];
    for &byte in bytes {
        counts[usize::from(byte)] += 1;
    }
    counts
}
