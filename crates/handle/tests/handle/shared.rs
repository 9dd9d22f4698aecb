use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64};
use std::sync::{Arc, Barrier};
use std::thread;

use ridge_handle::{CAPACITY, Handle, Problem, SharedTable, Table};

use crate::Mesh;

/// Counts itself, and holds its number twice on the heap, so that a torn or freed value shows.
struct Counted(Box<[u64; 2]>, Arc<AtomicIsize>);

impl Counted {
    fn new(number: u64, alive: &Arc<AtomicIsize>) -> Self {
        alive.fetch_add(1, Relaxed);
        Self(Box::new([number, !number]), alive.clone())
    }

    fn number(&self) -> u64 {
        assert_eq!(self.0[0], !self.0[1]);
        self.0[0]
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *self.0 = [0, 0];
        self.1.fetch_sub(1, Relaxed);
    }
}

#[test]
fn random_calls_match_a_model() {
    for seed in 0..20 {
        let (mut rng, alive) = (fastrand::Rng::with_seed(seed), Arc::default());
        let table = SharedTable::<Counted, Mesh>::new();
        let (mut model, mut known) = (BTreeMap::<Handle<Mesh>, Option<u64>>::new(), vec![Handle::NULL]);
        for number in 0..3000 {
            let (handle, value) = (known[rng.usize(..known.len())], Counted::new(number, &alive));
            let before = model.get(&handle).copied();
            match rng.u32(..20) {
                choice @ 0..6 => {
                    let new = if choice < 4 { table.insert(value) } else { table.reserve() }.unwrap();
                    assert!(!known.contains(&new), "seed {seed}");
                    known.push(new);
                    model.insert(new, (choice < 4).then_some(number));
                }
                6..10 => assert_eq!(table.remove(handle).is_ok(), model.remove(&handle).is_some(), "seed {seed}"),
                choice @ 10..18 => {
                    let replacing = choice < 14;
                    let done = if replacing { table.replace(handle, value) } else { table.fill(handle, value) };
                    assert_eq!(done.is_ok(), before.is_some_and(|old| old.is_some() == replacing), "seed {seed}");
                    model.extend(done.map(|()| (handle, Some(number))));
                }
                choice => {
                    drop(value);
                    if choice == 18 {
                        table.collect()
                    } else {
                        table.compact()
                    }
                    assert_eq!(alive.load(Relaxed) as usize, model.values().flatten().count(), "seed {seed}");
                    assert!(table.handles().iter().eq(model.keys()), "seed {seed}");
                }
            }
            let refusal = if handle.is_null() { Problem::Null } else { Problem::Stale };
            let expected = model.get(&handle).ok_or(refusal).and_then(|value| value.ok_or(Problem::NotReady));
            assert_eq!(table.read().get(handle).map(Counted::number).map_err(|error| error.problem()), expected);
        }
        drop(table);
        assert_eq!(alive.load(Relaxed), 0);
    }
}

#[test]
fn a_held_value_outlives_its_handle_until_the_last_guard_goes() {
    let (table, alive) = (SharedTable::<Counted, Mesh>::new(), Arc::default());
    let handle = table.insert(Counted::new(1, &alive)).unwrap();
    let (outer, inner) = (table.read(), table.read());
    let held = inner.get(handle).unwrap();
    drop(outer);

    thread::scope(|scope| _ = scope.spawn(|| (table.remove(handle).unwrap(), table.compact())));
    assert_eq!((held.number(), inner.get(handle).is_err(), alive.load(Relaxed)), (1, true, 1));
    drop(inner);
    table.collect();
    assert_eq!(alive.load(Relaxed), 0);
}

#[test]
fn tables_refuse_each_others_handles() {
    let (a, b) = (SharedTable::<u8, Mesh>::new(), SharedTable::<u8, Mesh>::new());
    let (of_a, of_b) = (a.insert(1).unwrap(), b.insert(2).unwrap());
    assert!(a.read().get(of_b).is_err() && b.read().get(of_a).is_err());
    assert_eq!(a.remove(of_b).unwrap_err().problem(), Problem::Foreign);
    assert_eq!((a.read().get(of_a), b.read().get(of_b)), (Ok(&1), Ok(&2)));
}

#[test]
fn merged_objects_keep_their_labels_in_reports_and_errors() {
    let (table, mut saved) = (SharedTable::<u8, Mesh>::new(), Table::new());
    let old = saved.insert(5).unwrap();
    saved.set_label(old, "rock").unwrap();
    let new = table.merge(saved).unwrap().get(old).unwrap();
    assert_eq!(table.read().get(new), Ok(&5));
    assert!(table.leaks().to_string().contains("\"rock\""));
    table.remove(new).unwrap();
    assert!(table.remove(new).unwrap_err().to_string().ends_with("\"rock\" no longer exists"));
}

#[test]
fn stress_with_200_threads() {
    let (table, alive) = (SharedTable::<Counted, Mesh>::new(), Arc::default());
    let board: Vec<AtomicU64> = (0..64).map(|_| AtomicU64::new(0)).collect();
    let start = Barrier::new(200);
    thread::scope(|scope| {
        for seed in 0..200 {
            let (table, alive, board, start) = (&table, &alive, &board, &start);
            scope.spawn(move || {
                let mut rng = fastrand::Rng::with_seed(seed);
                start.wait();
                for _ in 0..1500 {
                    let at = rng.usize(..board.len());
                    let (handle, value) = (Handle::from_bits(board[at].load(Relaxed)).unwrap(), at as u64);
                    match rng.u32(..100) {
                        0..15 => {
                            let new = table.reserve().unwrap();
                            let _ = table.remove(Handle::from_bits(board[at].swap(new.to_bits(), Relaxed)).unwrap());
                            let _ = table.fill(new, Counted::new(value, alive));
                        }
                        15..30 => _ = table.replace(handle, Counted::new(value, alive)),
                        30 => table.compact(),
                        choice => {
                            let guard = table.read();
                            let held = guard.get(handle);
                            if choice > 95 {
                                thread::yield_now();
                            }
                            assert!(held.is_err() || held.is_ok_and(|held| held.number() == value));
                        }
                    }
                }
            });
        }
    });
    table.collect();
    assert_eq!((table.len(), alive.load(Relaxed)), (64, 64));
    drop(table);
    assert_eq!(alive.load(Relaxed), 0);
}

#[test]
fn memory_stays_bounded_though_some_reader_is_always_reading() {
    let (table, alive) = (SharedTable::<Counted, Mesh>::new(), Arc::default());
    let (done, turns) = (AtomicBool::new(false), [AtomicU64::new(0), AtomicU64::new(0)]);
    let mut most = 0;
    thread::scope(|scope| {
        for turn in &turns {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    let _guard = table.read();
                    turn.fetch_add(1, Relaxed);
                    thread::yield_now();
                }
            });
        }
        for _ in 0..100 {
            (0..1000).for_each(|number| table.remove(table.insert(Counted::new(number, &alive)).unwrap()).unwrap());
            most = most.max(alive.load(Relaxed));
            // The bound is in the readers' turns and not in time, so the scheduler cannot break it.
            for turn in &turns {
                let seen = turn.load(Relaxed);
                while turn.load(Relaxed) < seen + 2 {
                    thread::yield_now();
                }
            }
        }
        done.store(true, Relaxed);
    });
    assert!(most <= 4096 && table.usage().slots <= 4096, "{most} values waited at once");
}

#[test]
fn a_destructor_may_panic_or_use_the_table() {
    struct Action(Option<Box<dyn FnOnce()>>);
    impl Drop for Action {
        fn drop(&mut self) {
            self.0.take().expect("dropped once")();
        }
    }
    let (table, drops) = (std::rc::Rc::new(SharedTable::<Action, Mesh>::new()), Arc::new(AtomicU64::new(0)));
    for number in 0..5 {
        let (inner, drops) = (table.clone(), drops.clone());
        let action = move || {
            drops.fetch_add(1 + inner.len() as u64, Relaxed);
            assert_ne!(number, 2, "boom");
        };
        table.remove(table.insert(Action(Some(Box::new(action)))).unwrap()).unwrap();
    }
    assert!(catch_unwind(AssertUnwindSafe(|| table.collect())).is_err());
    table.collect();
    assert_eq!((drops.load(Relaxed), table.reserve().unwrap().slot()), (5, 0));
}

#[test]
fn compaction_gives_memory_back_and_revives_nothing() {
    let table = SharedTable::<[u8; 64], Mesh>::new();
    let handles: Vec<_> = (0..1_000_000).map(|_| table.insert([0; 64]).unwrap()).collect();
    let peak = table.usage().bytes;
    handles[1000..].iter().for_each(|&handle| table.remove(handle).unwrap());
    table.compact();
    assert!(table.usage().bytes < peak / 5, "{} of {peak} bytes are left", table.usage().bytes);

    (0..20_000).for_each(|_| _ = table.insert([1; 64]).unwrap());
    let guard = table.read();
    assert!(handles.iter().enumerate().all(|(slot, &handle)| guard.get(handle).is_ok() == (slot < 1000)));
}

#[test]
fn sixteen_million_fit_and_the_next_is_refused() {
    let table = SharedTable::<(), Mesh>::new();
    let last = (0..CAPACITY).map(|_| table.insert(()).unwrap()).last().unwrap();
    assert_eq!(table.read().get(last), Ok(&()));
    assert_eq!(table.insert(()).unwrap_err().to_string(), "the Mesh table is full: it holds at most 16777216 objects");
}
