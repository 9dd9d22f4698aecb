use ridge_data::{BodyDesc, ShapeDesc, Vec2, Vec3};
use ridge_physics::{PhysicsServer, Queries, QueryFilter};

use crate::scene::*;

fn height(queries: Queries, x: f32) -> Option<f32> {
    queries
        .cast_ray(at(x, 10.0, 0.0), Vec3::NEG_Y * 3.0, f32::INFINITY, Default::default())
        .unwrap()
        .map(|hit| hit.point.y)
}

#[test]
fn queries_see_each_call_at_once_and_snapshots_keep_seeing_the_past() {
    let mut physics = PhysicsServer::new();
    let body = physics.thing(BodyDesc { can_sleep: false, ..WEIGHTLESS }, Vec3::ZERO, ShapeDesc::cube(1.0));
    assert_eq!(height(physics.queries(), 0.0), Some(0.5));
    physics.run(3);
    let past = physics.snapshot();

    physics.set_pose(body, at(20.0, 1.0, 0.0)).unwrap();
    assert_eq!([0.0, 20.0].map(|x| height(physics.queries(), x)), [None, Some(1.5)]);
    physics.step();
    physics.edit_body(body, |desc| desc.enabled = false).unwrap();
    assert_eq!(height(physics.queries(), 20.0), None);
    physics.edit_body(body, |desc| desc.enabled = true).unwrap();
    physics.step();
    physics.free_body(body).unwrap();
    assert_eq!(height(physics.queries(), 20.0), None);

    assert_eq!([0.0, 20.0].map(|x| height(past.queries(), x)), [Some(0.5), None]);
    physics.restore(&past);
    assert_eq!([0.0, 20.0].map(|x| height(physics.queries(), x)), [Some(0.5), None]);
}

#[test]
fn every_query_honours_every_filter() {
    let mut physics = PhysicsServer::new();
    let sensor = physics.sensor(Vec3::X * 2.0, Vec3::ONE);
    let body = physics.thing(BodyDesc { can_sleep: false, ..WEIGHTLESS }, Vec3::X * 4.0, ShapeDesc::cube(1.0));
    let [wall, far] = [6.0, 8.0].map(|x| physics.block(Vec3::X * x, Vec3::ONE));
    physics.edit_collider(far, |desc| desc.filter.layers = 4).unwrap();
    physics.step();
    let (queries, not_first) = (physics.queries(), |collider| collider != physics.part(body));
    let cases = [
        (QueryFilter { sensors: true, ..Default::default() }, sensor, 1.5),
        (QueryFilter::default(), physics.part(body), 3.5),
        (QueryFilter::except(body), wall, 5.5),
        (QueryFilter::accepting(&not_first), wall, 5.5),
        (QueryFilter { mask: 4, ..Default::default() }, far, 7.5),
    ];
    for (filter, expected, face) in cases {
        let hits = [
            (queries.cast_ray(Vec3::ZERO, Vec3::X, 20.0, filter), face),
            (queries.cast_shape(&geometry(ball(0.25)), Vec3::ZERO.into(), Vec3::X, 20.0, filter), face - 0.25),
            (queries.closest_point(Vec3::ZERO, 20.0, filter), face),
        ];
        for (hit, distance) in hits.map(|(hit, distance)| (hit.unwrap().unwrap(), distance)) {
            assert_eq!(hit.on.collider, expected);
            assert_near(hit.point + hit.normal + Vec3::Y * hit.distance, at(face - 1.0, distance, 0.0), 0.01);
        }
        assert_eq!(queries.cast_ray(Vec3::ZERO, Vec3::X, face - 0.1, filter), Ok(None));
        let overlaps = queries.overlaps(&geometry(ball(face + 0.1)), Vec3::ZERO.into(), filter).unwrap();
        assert_eq!(overlaps.iter().map(|party| party.collider).collect::<Vec<_>>(), [expected]);
    }
    assert!(queries.cast_ray(Vec3::ZERO, Vec3::ZERO, 1.0, Default::default()).is_err());
    assert!(queries.closest_point(Vec3::ZERO, f32::NAN, Default::default()).is_err());
}

#[test]
fn a_height_field_lies_as_its_description_says() {
    let mut physics = PhysicsServer::new();
    let field =
        ShapeDesc::HeightField { columns: 3, heights: vec![0.0, 1.0, 2.0, 4.0, 5.0, 6.0], size: Vec2::new(4.0, 2.0) };
    physics.add_collider(None, field, Default::default()).unwrap();
    let (queries, probe) = (physics.queries(), geometry(ball(0.1)));
    assert_eq!([-1.0, 1.0, 3.0].map(|x| height(queries, x)), [Some(2.5), Some(3.5), None]);
    assert!(
        queries.cast_shape(&probe, at(1.0, 9.0, 0.0).into(), Vec3::NEG_Y, 20.0, Default::default()).unwrap().is_some()
    );
    assert_eq!(
        [3.5, 5.0].map(|y| queries.overlaps(&probe, at(1.0, y, 0.0).into(), Default::default()).unwrap().len()),
        [1, 0]
    );
    assert!(queries.closest_point(at(1.0, 3.6, 0.0), 1.0, Default::default()).unwrap().unwrap().distance < 0.1);
}
