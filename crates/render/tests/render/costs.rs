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

#[test]
fn scattered_changes_upload_only_themselves_and_each_reaches_its_instance() {
    let mut studio = Studio::new();
    let (_, desc) = studio.add(square(0.2), unlit(WHITE), Vec3::X * 100.0);
    let place = |at: usize| Vec3::new((at % 8) as f32, (at / 8) as f32, 0.0) / 2.0 - Vec3::new(1.75, 1.75, 0.0);
    let mut stage = studio.server.stage();
    let mut create = |at| {
        (0..9).for_each(|_| _ = stage.create_instance(desc).unwrap());
        stage.create_instance(InstanceDesc { transform: Affine3A::from_translation(place(at)), ..desc }).unwrap()
    };
    let mut squares: Vec<_> = (0..64).map(|at| (create(at), WHITE)).collect();
    drop(stage);
    studio.frame();

    let mut random = fastrand::Rng::with_seed(2);
    for count in [1, 23, 24, 25, 26, 27, 64] {
        let mut stage = studio.server.stage();
        for at in random.choose_multiple(0..64, count) {
            let (instance, tint) = &mut squares[at];
            *tint = if *tint == RED { BLUE } else { RED };
            stage.edit_instance(*instance, |desc| desc.tint = tint.extend(1.0)).unwrap();
        }
        drop(stage);
        assert!(studio.frame().instance_bytes_uploaded <= 70 * count as u64);
        let shot = studio.shoot();
        squares.iter().enumerate().for_each(|(at, square)| _ = shot.expect(place(at).x, place(at).y, square.1));
    }
}
