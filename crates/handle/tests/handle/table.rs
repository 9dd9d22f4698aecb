use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use ridge_handle::{CAPACITY, Cursor, Handle, Problem, Table};

use crate::Mesh;

type Id = Handle<Mesh>;
type Numbers = Table<u32, Mesh>;

fn reread(table: &Numbers) -> Numbers {
    serde_json::from_str(&serde_json::to_string(table).unwrap()).unwrap()
}

/// A table whose only slot is vacant, with this validator.
fn worn(validator: u32) -> Numbers {
    serde_json::from_str(&format!(r#"[{{"validator": {validator}, "object": null}}]"#)).unwrap()
}

fn validator(handle: Id) -> u32 {
    (handle.to_bits() >> 24) as u32
}

/// The table as its documentation describes it.
#[derive(Clone, Default)]
struct Model {
    objects: BTreeMap<Id, u32>,
    uses: BTreeMap<usize, u32>,
}

impl Model {
    fn insert(&mut self, value: u32) -> Id {
        let taken = self.objects.keys().enumerate().take_while(|(index, handle)| handle.slot() == *index);
        let slot = taken.count();
        let uses = self.uses.entry(slot).or_default();
        *uses += 1;
        let handle = Handle::from_bits(1 << 56 | u64::from(*uses) << 24 | slot as u64).unwrap();
        self.objects.insert(handle, value);
        handle
    }
}

#[test]
fn random_calls_match_a_model_and_so_does_a_follower() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut table, mut model) = (Numbers::new(), Model::default());
        let (mut known, mut past) = (vec![Id::NULL], Vec::new());
        let (mut cursor, mut followed) = (Cursor::default(), BTreeMap::new());
        for _ in 0..1500 {
            let (handle, value) = (known[rng.usize(..known.len())], rng.u32(..));
            match rng.u32(..100) {
                0..30 => {
                    for _ in 0..if rng.u32(..40) == 0 { 150 } else { 1 } {
                        known.push(model.insert(value));
                        assert_eq!(table.insert(value).ok(), known.last().copied(), "seed {seed}");
                    }
                }
                30..60 => assert_eq!(table.remove(handle).ok(), model.objects.remove(&handle), "seed {seed}"),
                60..75 => {
                    let old = model.objects.get_mut(&handle).map(|old| std::mem::replace(old, value));
                    assert_eq!(table.replace(handle, value).ok(), old, "seed {seed}");
                }
                75..82 => past.push((table.snapshot(), model.clone())),
                82..88 if !past.is_empty() => {
                    let (snapshot, then) = &past[rng.usize(..past.len())];
                    assert_eq!(snapshot.find(handle), then.objects.get(&handle), "seed {seed}");
                    table.restore(snapshot);
                    model = then.clone();
                }
                88 => past.clear(),
                89..92 => table.compact(),
                92 => table = reread(&table),
                _ => {
                    for change in table.changes(&mut cursor) {
                        followed.remove(&change.slot);
                        followed.extend(change.now.map(|(handle, &value)| (change.slot, (handle, value))));
                    }
                    assert!(followed.values().copied().eq(model.objects.clone()), "seed {seed}");
                    assert!(table.iter().eq(model.objects.iter().map(|(&handle, value)| (handle, value))));
                }
            }
            assert_eq!(table.find(handle), model.objects.get(&handle), "seed {seed}");
            assert_eq!((table.len(), table.room()), (model.objects.len(), CAPACITY - model.objects.len()));
        }
    }
}

#[test]
fn snapshot_restore_and_following_touch_only_what_was_written() {
    let clones = Rc::new(());
    let mut table = Table::<Rc<()>, Mesh>::new();
    let handles: Vec<_> = (0..300_000).map(|_| table.insert(clones.clone()).unwrap()).collect();
    let (before, mut cursor) = (table.snapshot(), Cursor::default());
    assert_eq!(table.changes(&mut cursor).count(), 300_000);

    let held = Rc::strong_count(&clones);
    table.get_mut(handles[5]).unwrap();
    table.get_mut(handles[299_000]).unwrap();
    let _after = table.snapshot();
    assert_eq!(Rc::strong_count(&clones) - held, 16);

    assert_eq!(table.changes(&mut cursor).count(), 2);
    table.restore(&before);
    assert_eq!(table.changes(&mut cursor).map(|change| change.slot).collect::<Vec<_>>(), [5, 299_000]);
    assert_eq!(table.changes(&mut cursor).count(), 0);
}

#[test]
fn a_replay_gets_the_same_handle_and_another_object_rarely_does() {
    let mut table = Numbers::new();
    let before = table.snapshot();
    let mut issue = |digest| {
        table.restore(&before);
        table.insert_digested(digest, 0).unwrap()
    };
    assert_eq!(issue(7), issue(7));

    // Every pair among these is one trial: some 8,000 collisions are expected in 8.6 billion.
    let (mut rng, mut seen, trials) = (fastrand::Rng::with_seed(1), BTreeMap::<Id, u64>::new(), 1u64 << 17);
    (0..trials).for_each(|_| *seen.entry(issue(rng.u64(..))).or_default() += 1);
    let collisions: u64 = seen.values().map(|count| count * (count - 1) / 2).sum();
    let one_in = trials * (trials - 1) / 2 / collisions;
    println!("law 6 fails once in {one_in}");
    assert!((1_000_000..1_100_000).contains(&one_in), "once in {one_in}");
}

#[test]
fn a_counting_slot_is_retired_and_a_digesting_one_wraps() {
    let mut table = worn(u32::MAX - 1);
    let last = table.insert(1).unwrap();
    assert_eq!((last.slot(), validator(last)), (0, u32::MAX));
    let alive = table.snapshot();
    table.remove(last).unwrap();
    table.compact();
    assert_eq!((reread(&table).insert(2).unwrap().slot(), table.insert(2).unwrap().slot()), (1, 1));
    table.restore(&alive);
    assert_eq!(table.get(last), Ok(&1));

    let wrapped = worn(u32::MAX - 1).insert_digested(0, 1).unwrap();
    assert_eq!((wrapped.slot(), validator(wrapped)), (0, 1));
}

#[test]
fn several_objects_are_borrowed_together_only_if_distinct_and_live() {
    let mut table = Numbers::new();
    let [a, b, dead] = [1, 2, 3].map(|value| table.insert(value).unwrap());
    table.remove(dead).unwrap();
    let [x, y] = table.get_disjoint_mut([b, a]).unwrap();
    std::mem::swap(x, y);
    assert_eq!((table[a], table[b]), (2, 1));
    assert_eq!(table.get_disjoint_mut([a, b, a]).unwrap_err().problem(), Problem::Repeated);
    assert_eq!(table.get_disjoint_mut([a, dead]).unwrap_err().problem(), Problem::Stale);
}

#[test]
fn a_mirror_takes_given_handles_and_fills_the_gaps_later() {
    let mut source = Numbers::new();
    let handles: Vec<_> = (0..100).map(|value| source.insert_digested(9, value).unwrap()).collect();
    let mut mirror = Numbers::new();
    mirror.insert_at(handles[70], 1).unwrap();
    mirror.insert_at(handles[0], 2).unwrap();
    assert_eq!(mirror.insert_at(handles[70], 3).unwrap_err().problem(), Problem::Occupied);
    assert_eq!(mirror.insert_at(Id::NULL, 3).unwrap_err().problem(), Problem::Null);
    assert_eq!((mirror[handles[70]], mirror.insert(4).unwrap().slot()), (1, 1));
}

#[test]
fn merged_objects_are_found_through_the_map() {
    let (mut saved, mut table) = (Numbers::new(), Numbers::new());
    let [kept, dead] = [10, 20].map(|value| saved.insert(value).unwrap());
    saved.set_label(kept, "kept").unwrap();
    saved.remove(dead).unwrap();
    let resident = table.insert(1).unwrap();

    let remap = table.merge(reread(&saved)).unwrap();
    let moved = remap.get(kept).unwrap();
    assert_eq!((table[resident], table[moved], table.label(moved)), (1, 10, Some("kept")));
    assert_eq!((remap.get(Id::NULL), remap.get(dead).is_err()), (Ok(Id::NULL), true));
}

#[test]
fn labels_are_rewound_and_reported() {
    let mut table = Numbers::new();
    let water = table.insert(0).unwrap();
    table.set_label(water, "water").unwrap();
    let before = table.snapshot();
    table.remove(water).unwrap();
    assert!(table.leaks().is_empty());
    table.insert(1).unwrap();
    table.restore(&before);

    let report = table.leaks().to_string();
    assert!(report.starts_with("1 still alive\n  Mesh 0v1 \"water\""), "{report}");
    assert_eq!(report.contains(file!()), cfg!(debug_assertions));
}

#[test]
fn compaction_gives_memory_back_and_revives_nothing() {
    let mut table = Table::<[u8; 64], Mesh>::new();
    let handles: Vec<_> = (0..1_000_000).map(|_| table.insert([0; 64]).unwrap()).collect();
    let peak = table.usage().bytes;
    handles[1000..].iter().for_each(|&handle| _ = table.remove(handle).unwrap());
    table.compact();
    assert!(table.usage().bytes < peak / 5, "{} of {peak} bytes are left", table.usage().bytes);

    assert!((0..5000).all(|_| validator(table.insert([1; 64]).unwrap()) == 2));
    assert!(handles.iter().enumerate().all(|(slot, &handle)| table.contains(handle) == (slot < 1000)));
}

#[test]
fn compaction_lets_go_of_a_snapshot_that_nobody_holds() {
    let (value, mut table) = (Rc::new(()), Table::<_, Mesh>::new());
    let handle = table.insert(value.clone()).unwrap();
    table.snapshot();
    table.remove(handle).unwrap();
    table.compact();
    assert_eq!(Rc::strong_count(&value), 1);
}

#[test]
fn sixteen_million_fit_and_the_next_is_refused() {
    let mut table = Table::<(), Mesh>::new();
    let last = (0..CAPACITY).map(|_| table.insert(()).unwrap()).last().unwrap();
    assert_eq!(table.insert(()).unwrap_err().to_string(), "the Mesh table is full: it holds at most 16777216 objects");

    table.remove(last).unwrap();
    let mut saved = Table::new();
    (0..2).for_each(|_| _ = saved.insert(()).unwrap());
    assert!(table.merge(saved).is_err());
    assert_eq!(table.insert(()).unwrap().slot(), CAPACITY - 1);
}

#[test]
fn a_destructor_that_panics_in_a_restore_leaves_the_table_restored() {
    #[derive(Clone)]
    struct Bomb(bool);
    impl Drop for Bomb {
        fn drop(&mut self) {
            assert!(!self.0, "boom");
        }
    }
    let mut table = Table::<Bomb, Mesh>::new();
    let handles = [(); 3].map(|()| table.insert(Bomb(false)).unwrap());
    let before = table.snapshot();
    table[handles[0]].0 = true;
    table.remove(handles[2]).unwrap();

    assert!(catch_unwind(AssertUnwindSafe(|| table.restore(&before))).is_err());
    assert!(handles.iter().all(|&handle| !table[handle].0));
    assert_eq!(table.insert(Bomb(false)).unwrap().slot(), 3);
}
