//! The kinds of the errors.

use ridge_data::{BodyDesc, BodyHandle, ErrorKind, ShapeDesc, Vec3};
use ridge_physics::{Geometry, PhysicsError, PhysicsServer, QueryFilter};

use crate::scene::*;

#[track_caller]
fn kind_of<T>(result: Result<T, PhysicsError>) -> ErrorKind {
    result.err().expect("the call succeeded").kind()
}

#[test]
fn refused_calls_say_what_sort_of_mistake_it_was() {
    let mut physics = PhysicsServer::new();
    let [live, freed] = [Vec3::ZERO, Vec3::Y * 5.0].map(|center| physics.cube(center));
    physics.free_body(freed).unwrap();
    assert_eq!(kind_of(physics.motion(freed)), ErrorKind::StaleHandle);
    assert_eq!(kind_of(physics.motion(BodyHandle::default())), ErrorKind::BadArgument);
    assert_eq!(kind_of(physics.create_body(BodyDesc::DYNAMIC, Vec3::NAN)), ErrorKind::BadArgument);
    assert_eq!(kind_of(physics.move_character(live, Vec3::X)), ErrorKind::BadArgument);
    let ray = physics.queries().cast_ray(Vec3::ZERO, Vec3::ZERO, 1.0, QueryFilter::default());
    assert_eq!(kind_of(ray), ErrorKind::BadArgument);

    let hull = ShapeDesc::Hull { points: vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z] };
    assert_eq!(Geometry::with_structure(hull, &[1, 2, 3]).unwrap_err().kind(), ErrorKind::BadFile);
}

#[test]
fn a_damaged_save_is_a_bad_file_and_missing_geometry_is_not_found() {
    let mut physics = PhysicsServer::new();
    let body = physics.cube(Vec3::ZERO);
    physics.apply_force(body, Vec3::X, None).unwrap();
    let cube = geometry(ShapeDesc::cube(1.0));
    let find = |_| Some(cube.clone());
    assert_eq!(kind_of(PhysicsServer::load(physics.save(), |_| None, None)), ErrorKind::NotFound);
    assert_eq!(kind_of(PhysicsServer::load(physics.save(), find, Some(&[]))), ErrorKind::BadFile);

    let bytes = postcard::to_vec(&physics.save()).unwrap();
    let mut refusals = 0;
    for index in 0..bytes.len() {
        for flip in [0x01, 0x7f] {
            let mut damaged = bytes.clone();
            damaged[index] ^= flip;
            if let Ok(saved) = postcard::from_bytes(&damaged)
                && let Err(error) = PhysicsServer::load(saved, find, None)
            {
                assert_eq!(error.kind(), ErrorKind::BadFile, "{error}");
                refusals += 1;
            }
        }
    }
    assert!(refusals > 10, "only {refusals} damaged saves were refused");
}
