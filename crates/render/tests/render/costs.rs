use ridge_data::*;
use ridge_render::*;

use crate::studio::*;

#[test]
fn among_a_million_instances_a_frame_costs_what_changed_and_what_is_in_view() {
    let mut studio = Studio::new();
    let (_, desc) = studio.add(square(0.5), unlit(RED), Vec3::ZERO);
    let mut stage = studio.server.stage();
    let create = |at: usize| {
        let transform = Affine3A::from_translation(Vec3::new((at % 1000) as f32, (at / 1000) as f32, 0.0) * 1.5);
        stage.create_instance(InstanceDesc { transform, ..desc }).unwrap()
    };
    let instances: Vec<_> = (1..1_000_000).map(create).collect();
    drop(stage);
    let first = studio.frame();
    assert_eq!((first.draws, first.instances_drawn, first.instances_culled), (1, 4, 999_996));
    let still = studio.frame();
    assert_eq!((still.bytes_uploaded, still.bounds_tested), (0, 0));

    studio.server.stage().set_transform(instances[500_000], Affine3A::from_translation(Vec3::NEG_ONE)).unwrap();
    let moved = studio.frame();
    assert!(moved.instance_bytes_uploaded < 200 && moved.bounds_tested < 2000, "{moved:?}");
    studio.shoot().expect(-1.0, -1.0, RED);

    let mut stage = studio.server.stage();
    instances.into_iter().for_each(|instance| stage.free_instance(instance).unwrap());
    drop(stage);
    assert_eq!(studio.shoot().lit_pixels(), 64);
}

#[test]
fn culling_agrees_with_a_test_of_every_instance() {
    let mut studio = Studio::new();
    let (first, desc) = studio.add(square(0.5), unlit(RED), Vec3::ZERO);
    let (mut model, mut random) = (vec![(first, Vec3::ZERO)], fastrand::Rng::with_seed(1));
    for _ in 0..150 {
        let mut stage = studio.server.stage();
        for _ in 0..random.usize(..60) {
            let place = Vec3::new(random.i8(-9..9).into(), random.i8(-9..9).into(), 0.0) + Vec3::new(0.5, 0.5, 0.0);
            let (transform, at) = (Affine3A::from_translation(place), random.usize(..model.len()));
            match random.u8(..5) {
                0 if model.len() > 1 => stage.free_instance(model.swap_remove(at).0).unwrap(),
                1 | 2 => model.push((stage.create_instance(InstanceDesc { transform, ..desc }).unwrap(), place)),
                _ => {
                    model[at].1 = place;
                    stage.set_transform(model[at].0, transform).unwrap();
                }
            }
        }
        drop(stage);
        let seen: Vec<_> = model.iter().map(|entry| entry.1).filter(|place| place.abs().max_element() < 2.0).collect();
        assert_eq!(studio.frame().instances_drawn, seen.len());
        let shot = studio.shoot();
        seen.iter().for_each(|place| _ = shot.expect(place.x, place.y, RED));
    }
}
