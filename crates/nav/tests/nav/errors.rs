//! The kind of each error.

use ridge_data::{ErrorKind, Vec3};
use ridge_nav::*;

use crate::sites::*;

#[track_caller]
fn assert_kind<T>(outcome: Result<T, impl Into<NavError>>, expected: ErrorKind) {
    let error: NavError = outcome.err().expect("it should be refused").into();
    assert_eq!(error.kind(), expected, "{error}");
}

#[test]
fn calls_say_what_kind_of_error_they_met() {
    let (mut nav, map) = Site::rooms(12.0, 2.0, &[]).serve();
    assert_kind(nav.region(map, "moat"), ErrorKind::NotFound);
    assert_kind(nav.closest_point(map, at(50.0, 0.0), 1.0), ErrorKind::NotFound);
    assert_kind(nav.find_path(map, at(-3.0, 0.0), at(3.0, 0.0)), ErrorKind::NotFound);
    assert_kind(nav.closest_point(map, Vec3::NAN, 1.0), ErrorKind::BadArgument);

    let empty = nav.create_map(None).unwrap();
    assert_kind(nav.mesh(empty), ErrorKind::Unavailable);
    nav.free_map(empty).unwrap();
    assert_kind(nav.mesh(empty), ErrorKind::StaleHandle);
}

#[test]
fn a_bake_that_is_too_large_is_over_a_limit() {
    let bake = |Site(ground, desc)| ground.bake(desc).wait();
    assert_kind(bake(Site::floor(9000.0)), ErrorKind::OverLimit);
    assert_kind(bake(Site::floor(4.0).block([0.0; 3], [1.0, 5000.0, 1.0])), ErrorKind::OverLimit);
    let mut named = Site::floor(4.0);
    for name in 0..251 {
        named = named.region(&name.to_string(), [0.0; 2], [1.0; 2]);
    }
    assert_kind(bake(named), ErrorKind::OverLimit);
}

#[test]
fn a_save_that_lacks_its_mesh_or_does_not_fit_it_says_which() {
    let (mut nav, map) = Site::rooms(20.0, 2.0, &[5.0]).serve();
    send(&mut nav, map, at(-8.0, -8.0), at(8.0, -8.0));
    assert_kind(NavServer::load(nav.save(), 0, |_| None), ErrorKind::NotFound);
    for other in [Site::default().bake(), Site::floor(4.0).region("mud", [0.0; 2], [1.0; 2]).bake()] {
        assert_kind(NavServer::load(nav.save(), 0, |_| Some(other.clone())), ErrorKind::BadFile);
    }
}
