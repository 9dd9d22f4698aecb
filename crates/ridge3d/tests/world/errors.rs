//! Each refusal has the kind that a caller would match on.

use ridge3d::*;

use crate::scene::*;

#[track_caller]
fn assert_kind<T>(outcome: Result<T>, kind: ErrorKind) {
    let error = outcome.err().expect("it should be refused");
    assert_eq!(error.kind(), kind, "{error}");
}

#[test]
fn refusals_have_kinds() {
    let mut world = busy();
    let (node, deck) = (world.find("Crate 0").unwrap(), world.find("Deck").unwrap());
    let gone = world.create_node("Gone", Vec3::ZERO).unwrap();
    world.despawn(gone).unwrap();
    let load = Load::new(Trust::Untrusted);

    assert_kind(world.find("Nobody"), ErrorKind::NotFound);
    assert_kind(world.get::<Health>(deck), ErrorKind::NotFound);
    assert_kind(world.get::<String>(deck), ErrorKind::NotFound);
    assert_kind(world.play(deck, "dance", Play::default()), ErrorKind::NotFound);
    assert_kind(world.rewind_to(3), ErrorKind::NotFound);
    assert_kind(world.load_file("absent.snap", load), ErrorKind::NotFound);

    assert_kind(world.transform(gone), ErrorKind::StaleHandle);
    assert_kind(world.get::<Health>(gone), ErrorKind::StaleHandle);
    assert_kind(world.set_parent(node, Some(gone)), ErrorKind::StaleHandle);

    assert_kind(world.set_transform(node, Vec3::NAN), ErrorKind::BadArgument);
    assert_kind(world.set_parent(node, Some(node)), ErrorKind::BadArgument);
    assert_kind(world.spawn_keyed(&cube(), Vec3::ZERO, Key(1, 0)), ErrorKind::BadArgument);

    assert_kind((0..100).try_for_each(|number| world.layer(&number.to_string()).map(drop)), ErrorKind::OverLimit);

    assert_kind(world.load(b"not a save at all, but long enough to have a header", load), ErrorKind::BadFile);
    assert_kind(Recording::<u8>::from_bytes(&world.save_for_peer().unwrap()), ErrorKind::BadFile);
}
