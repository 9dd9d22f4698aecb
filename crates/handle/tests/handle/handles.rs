use ridge_handle::{Handle, Problem, SharedTable, SideTable, Snapshot, Table};

use crate::{Body, Mesh};

const fn send_and_sync<T: Send + Sync>() {}
const _: () = send_and_sync::<(Handle<Body>, Table<u8, Body>, Snapshot<u8, Body>, SharedTable<u8, Body>)>();

fn body() -> Handle<Body> {
    Table::new().insert_digested(7, ()).unwrap()
}

#[test]
fn a_handle_survives_every_conversion() {
    let handle = body();
    assert_eq!(size_of_val(&handle), 8);
    assert!((1 << 53..1 << 63).contains(&handle.to_bits()));
    assert_eq!(Handle::try_from(u64::from(handle)), Ok(handle));
    assert_eq!(Handle::from_halves(handle.to_halves()), Ok(handle));

    let json = serde_json::to_string(&handle).unwrap();
    assert_eq!(json, format!("\"{}\"", handle.to_bits()));
    assert_eq!(serde_json::from_str::<Handle<Body>>(&json).unwrap(), handle);
    assert!(serde_json::from_str::<Handle<Mesh>>(&json).unwrap_err().to_string().contains("Body handle used as Mesh"));
}

#[test]
fn refusals_say_what_is_wrong() {
    let mut meshes = Table::<(), Mesh>::new();
    let mesh = meshes.insert(()).unwrap();
    meshes.set_label(mesh, "water").unwrap();
    assert_eq!(format!("{mesh:?}"), "Mesh 0v1");
    assert_eq!(Handle::<Body>::from_bits(mesh.to_bits()).unwrap_err().to_string(), "Mesh handle used as Body");
    assert_eq!(meshes.get(Handle::NULL).unwrap_err().to_string(), "null handle used as Mesh");
    for bits in [5, u64::MAX, 1 << 56, mesh.to_bits() | 1 << 63] {
        assert_eq!(Handle::<Mesh>::from_bits(bits).unwrap_err().problem(), Problem::Malformed);
    }
    meshes.remove(mesh).unwrap();
    assert_eq!(meshes.remove(mesh).unwrap_err().to_string(), "Mesh 0v1 \"water\" no longer exists");
    meshes.insert(()).unwrap();
    assert_eq!(meshes.remove(mesh).unwrap_err().to_string(), "Mesh 0v1 no longer exists");
}

#[test]
fn a_side_table_hides_the_values_of_dead_handles() {
    let (mut table, mut side) = (Table::<(), Mesh>::new(), SideTable::new());
    let old = table.insert(()).unwrap();
    side.insert(old, "old").unwrap();
    table.remove(old).unwrap();
    let new = table.insert(()).unwrap();

    assert_eq!((side.get(new).copied(), side.remove(new)), (None, None));
    assert_eq!(side.insert(new, "new"), Ok(Some((old, "old"))));
    assert_eq!(side.iter().collect::<Vec<_>>(), [(new, &"new")]);
    assert!(side.insert(Handle::NULL, "none").is_err());
}
