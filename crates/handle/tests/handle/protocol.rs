//! Loom runs each of these under every interleaving and every weak-memory outcome, and fails if a value is written
//! or dropped without the readers' use of it having happened before.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::thread;
use ridge_handle::{Handle, Problem, SharedTable};

use crate::Mesh;

type Shared = SharedTable<Tracked, Mesh>;
type Drops = std::sync::Arc<AtomicUsize>;

struct Tracked(UnsafeCell<()>, u32, Drops);

impl Drop for Tracked {
    fn drop(&mut self) {
        self.0.with_mut(|_| ());
        self.2.fetch_add(1, SeqCst);
    }
}

fn look(table: &Shared, handle: Handle<Mesh>) -> Result<u32, Problem> {
    table.read().get(handle).map(|value| value.0.with(|_| value.1)).map_err(|error| error.problem())
}

/// Runs `write` against a thread that looks twice at the handle from `prepare`. It must see two of `states`, in order.
fn race(
    prepare: fn(&Shared, &dyn Fn(u32) -> Tracked) -> Handle<Mesh>,
    write: fn(&Shared, Handle<Mesh>, &dyn Fn(u32) -> Tracked),
    states: &'static [Result<u32, Problem>],
) {
    loom::model(move || {
        let (table, drops, made) = (Arc::new(Shared::new()), Drops::default(), AtomicUsize::new(0));
        let make = |number| {
            made.fetch_add(1, SeqCst);
            Tracked(UnsafeCell::new(()), number, drops.clone())
        };
        let handle = prepare(&table, &make);
        let reader = thread::spawn({
            let table = table.clone();
            move || [(); 2].map(|()| look(&table, handle))
        });
        write(&table, handle, &make);
        let seen = reader.join().unwrap().map(|seen| states.iter().position(|state| *state == seen).unwrap());
        assert!(seen.is_sorted(), "it saw states {seen:?}");
        assert_eq!(Some(&look(&table, handle)), states.last());
        drop(table);
        assert_eq!(drops.load(SeqCst), made.load(SeqCst));
    });
}

#[test]
fn removal_and_reuse_of_the_slot() {
    race(
        |table, make| table.insert(make(1)).unwrap(),
        |table, handle, make| {
            table.remove(handle).unwrap();
            table.collect();
            table.insert(make(2)).unwrap();
        },
        &[Ok(1), Err(Problem::Stale)],
    );
}

#[test]
fn replacement() {
    race(
        |table, make| table.insert(make(1)).unwrap(),
        |table, handle, make| {
            for number in [2, 3] {
                table.replace(handle, make(number)).unwrap();
                table.collect();
            }
        },
        &[Ok(1), Ok(2), Ok(3)],
    );
}

#[test]
fn filling_replacing_and_removing_a_reservation() {
    race(
        |table, _| table.reserve().unwrap(),
        |table, handle, make| {
            table.fill(handle, make(1)).unwrap();
            table.replace(handle, make(2)).unwrap();
            table.remove(handle).unwrap();
            table.collect();
        },
        &[Err(Problem::NotReady), Ok(1), Ok(2), Err(Problem::Stale)],
    );
}

#[test]
fn growth_and_compaction() {
    race(
        |table, make| table.insert(make(1)).unwrap(),
        |table, handle, make| {
            let others = [2, 3].map(|number| table.insert(make(number)).unwrap());
            [handle, others[0]].into_iter().for_each(|handle| table.remove(handle).unwrap());
            table.compact();
        },
        &[Ok(1), Err(Problem::Stale)],
    );
}
