//! 32-byte values, read in random order, with a field of each summed.

use std::hint::black_box;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ridge_handle::{Handle, SharedTable, Table};
use slotmap::SlotMap;

use crate::Result;
use crate::report::{Report, median, race};

type Value = [u64; 4];
type Concurrent = concurrent_slotmap::SlotMap<concurrent_slotmap::SlotId, Value>;

struct Thing;
ridge_handle::kinds! { Thing = 1 }

/// Operations in a timed run, so that its milliseconds are nanoseconds for each.
const RUN: usize = 1_000_000;

/// The keys of `count` new values, in an order that is the same for every table.
fn fill<K>(count: u64, insert: impl FnMut(Value) -> K) -> Vec<K> {
    let mut keys: Vec<K> = (0..count).map(|at| [at; 4]).map(insert).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    keys
}

#[inline(never)]
fn sum<K: Copy>(keys: &[K], get: impl Fn(K) -> u64) {
    let (mut total, mut left) = (0u64, RUN);
    while left > 0 {
        let keys = black_box(&keys[..left.min(keys.len())]);
        total = keys.iter().fold(total, |total, &key| total.wrapping_add(get(key)));
        left -= keys.len();
    }
    black_box(total);
}

#[inline(never)]
fn churn(mut insert_and_remove: impl FnMut(Value)) {
    (0..RUN as u64).for_each(|at| insert_and_remove([at; 4]));
}

fn owned(report: &Report) {
    for (name, count, required) in [("get-4k", 4096, 0.7), ("get-1m", 1_000_000, 0.9)] {
        let (mut table, mut peer) = (Table::<Value, Thing>::new(), SlotMap::new());
        let handles = fill(count, |value| table.insert(value).unwrap());
        let keys = fill(count, |value| peer.insert(value));
        let times = race([&mut || sum(&handles, |handle| table.get(handle).unwrap()[0]), &mut || {
            sum(&keys, |key| peer.get(key).unwrap()[0])
        }]);
        report.row(&format!("handles/table/{name}"), times, "ns", required);

        if count == 4096 {
            let mut ours = |value| {
                let handle = black_box(table.insert(value).unwrap());
                black_box(table.remove(handle).unwrap());
            };
            let mut theirs = |value| {
                let key = black_box(peer.insert(value));
                black_box(peer.remove(key).unwrap());
            };
            report.row("handles/table/churn", race([&mut || churn(&mut ours), &mut || churn(&mut theirs)]), "ns", 0.33);
        } else {
            let (mut handles, mut keys) = (handles.chunks(100), keys.chunks(100));
            let mut ours = || {
                handles.next().unwrap().iter().for_each(|&handle| table[handle][0] += 1);
                black_box(table.snapshot());
            };
            let mut theirs = || {
                keys.next().unwrap().iter().for_each(|&key| peer[key][0] += 1);
                black_box(peer.clone());
            };
            report.row("handles/table/snapshot", race([&mut ours, &mut theirs]), "ms", 20.0);
        }
    }
}

/// Times `read` while another thread repeats `write`.
fn contended(write: impl Fn() + Sync, read: &mut dyn FnMut()) -> f64 {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                write();
            }
        });
        let [time] = race([read]);
        done.store(true, Ordering::Relaxed);
        time
    })
}

fn shared(report: &Report) {
    let (table, peer) = (SharedTable::<Value, Thing>::new(), Concurrent::new(1 << 24));
    let (slab, locked) = (sharded_slab::Slab::new(), RwLock::new(SlotMap::new()));
    let handles: Vec<Handle<Thing>> = fill(4096, |value| table.insert(value).unwrap());
    let keys = fill(4096, |value| peer.insert(value, &peer.pin()));
    let slab_keys = fill(4096, |value| slab.insert(value).unwrap());
    let locked_keys = fill(4096, |value| locked.write().unwrap().insert(value));

    let mut our_reads = || {
        let guard = table.read();
        sum(&handles, |handle| guard.get(handle).unwrap()[0]);
    };
    let mut their_reads = || {
        let guard = peer.pin();
        sum(&keys, |key| peer.get(key, &guard).unwrap()[0]);
    };
    report.row("handles/shared/get", race([&mut our_reads, &mut their_reads]), "ns", 0.85);

    let [ours, peers @ ..] = race([
        &mut || sum(&handles, |handle| table.read().get(handle).unwrap()[0]),
        &mut || sum(&keys, |key| peer.get(key, &peer.pin()).unwrap()[0]),
        &mut || sum(&slab_keys, |key| slab.get(key).unwrap()[0]),
        &mut || sum(&locked_keys, |key| locked.read().unwrap()[key][0]),
    ]);
    report.row("handles/shared/get-alone", [ours, peers.into_iter().fold(f64::MAX, f64::min)], "ns", 2.0);

    let our_write = |value| table.remove(black_box(table.insert(value).unwrap())).unwrap();
    let their_write = |value| {
        let guard = peer.pin();
        black_box(peer.remove(black_box(peer.insert(value, &guard)), &guard).unwrap());
    };
    let turn =
        |_| (contended(|| our_write([0; 4]), &mut our_reads), contended(|| their_write([0; 4]), &mut their_reads));
    let (ours, theirs) = (0..5).map(turn).unzip();
    report.row("handles/shared/get-contended", [median(ours), median(theirs)], "ns", 0.85);
    report.row("handles/shared/churn", race([&mut || churn(our_write), &mut || churn(their_write)]), "ns", 2.0);
}

/// What `compact` gives back of a million 64-byte values, when a thousand that are `stride` apart are left.
fn compaction(report: &Report, stride: usize) -> Result {
    let (mut table, shared) = (Table::<[u64; 8], Thing>::new(), SharedTable::<[u64; 8], Thing>::new());
    let handles: Vec<_> = (0..1_000_000).map(|at| (table.insert([at; 8]), shared.insert([at; 8]))).collect();
    let before = [table.usage().bytes, shared.usage().bytes];
    for (_, (own, other)) in handles.into_iter().enumerate().filter(|(at, _)| at % stride > 0 || at / stride >= 1000) {
        table.remove(own?)?;
        shared.remove(other?)?;
    }
    table.compact();
    shared.compact();
    let after = [table.usage().bytes, shared.usage().bytes];
    let [own, other] = [0, 1].map(|at| 100.0 - 100.0 * after[at] as f64 / before[at] as f64);
    report.note(format_args!("survivors {stride} apart: Table gives back {own:.0}%, SharedTable {other:.0}%"));
    Ok(())
}

pub fn run(report: &Report) -> Result {
    if report.wants("handles/table") {
        owned(report);
    }
    if report.wants("handles/shared") {
        shared(report);
    }
    if report.wants("handles/compaction") {
        compaction(report, 1).and(compaction(report, 1000))?;
    }
    Ok(())
}
