//! Terrain that is dug: what collides with it, what wakes, and what is drawn.

use ridge3d::physics::QueryFilter;
use ridge3d::*;

use crate::scene::*;

const SIDE: usize = 33;

/// 32 m across, with a sleeping cube every 8 m.
fn field(place: Transform) -> (World, ColliderHandle) {
    let shape =
        ShapeDesc::HeightField { columns: SIDE as u32, heights: vec![0.0; SIDE * SIDE], size: Vec2::splat(32.0) };
    let ground = SceneBuilder::new("ground").node("Ground", Vec3::ZERO).solid(shape, MaterialDesc::default()).build();
    let mut world = World::new();
    world.spawn(&ground.unwrap(), place).unwrap();
    for at in 0..9 {
        world
            .spawn(&cube(), place.translation + Vec3::new((at % 3 - 1) as f32 * 8.0, 0.5, (at / 3 - 1) as f32 * 8.0))
            .unwrap();
    }
    run(&mut world, 120);
    let collider = world.colliders(world.find("Ground").unwrap()).unwrap()[0];
    (world, collider)
}

fn awake(world: &World) -> Vec<Vec3> {
    let motions = world.physics().bodies().map(|body| world.physics().motion(body).unwrap());
    motions.filter(|motion| !motion.asleep).map(|motion| motion.pose.translation).collect()
}

fn height(world: &World, ground: ColliderHandle, x: f32, z: f32) -> f32 {
    let only_ground = |collider| collider == ground;
    let hit = world.physics().queries().cast_ray(
        Vec3::new(x, 50.0, z),
        Vec3::NEG_Y,
        99.0,
        QueryFilter::accepting(&only_ground),
    );
    hit.unwrap().unwrap().point.y
}

#[test]
fn a_hole_wakes_only_what_is_at_it_and_is_rolled_back() {
    let (mut world, ground) = field(Transform::IDENTITY);
    let (before, checksum) = (world.snapshot(), world.checksum());
    let dig = |world: &mut World| {
        world.physics_mut().edit_heights(ground, Vec3::X * 8.0, 3.0, |_| -2.0).unwrap();
        assert_eq!(awake(world).len(), 1);
        assert_near(awake(world)[0], Vec3::new(8.0, 0.5, 0.0));
        run(world, 150)
    };
    let first = dig(&mut world);
    let mut heights: Vec<_> =
        world.physics().bodies().map(|body| world.physics().motion(body).unwrap().pose.translation.y).collect();
    assert!((heights.remove(5) + 1.5).abs() < 0.02 && heights.iter().all(|y| (y - 0.5).abs() < 0.02), "{heights:?}");
    assert_eq!(world.physics().collider_contacts(ground).unwrap().count(), 9);

    world.restore(&before);
    assert_eq!(height(&world, ground, 8.0, 0.0), 0.0);
    assert_refused(
        world.physics_mut().edit_heights(ground, Vec3::ZERO, 9.0, |at| 1.0 / at.x).map_err(Error::from),
        "height",
    );
    world.physics_mut().edit_heights(ground, Vec3::X * 99.0, 3.0, |_| 1.0).unwrap();
    assert_eq!(world.checksum(), checksum);
    assert_eq!(dig(&mut world), first);
}

#[test]
fn random_digging_matches_a_list_of_heights() {
    for seed in seeds(4) {
        let ((mut world, ground), mut random) = (field(Transform::IDENTITY), fastrand::Rng::with_seed(seed));
        let point = |at: usize| Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) - 16.0;
        let mut model = vec![0.0; SIDE * SIDE];
        for _ in 0..20 {
            let (center, radius) = (Vec2::new(random.f32(), random.f32()) * 40.0 - 20.0, random.f32() * 8.0);
            world.physics_mut().edit_heights(ground, Vec3::new(center.x, 7.0, center.y), radius, |_| -0.25).unwrap();
            (0..model.len()).filter(|&at| point(at).distance(center) <= radius).for_each(|at| model[at] -= 0.25);
        }
        let shape = world.physics().shape(world.physics().collider_shape(ground).unwrap()).unwrap();
        assert_eq!(shape.desc().height_field().unwrap().heights(), model, "seed {seed}");
    }
}

#[cfg(feature = "render")]
#[test]
fn the_picture_follows_digging_rollbacks_and_a_load_in_a_fresh_world() {
    let place =
        Transform { translation: Vec3::Y, rotation: Quat::from_rotation_y(0.4), scale: Vec3::new(1.5, 2.0, 1.0) };
    let new_view = || {
        let mut view = View::offscreen(96, 96).unwrap();
        view.set_camera(CameraDesc::looking_at(Vec3::new(4.0, 14.0, 8.0), Vec3::new(4.0, 0.0, 4.0))).unwrap();
        view.edit_viewport(|viewport| viewport.shadow_size = 256).map(|()| view).unwrap()
    };
    let picture = |view: &mut View, world: &World| view.draw(world).and_then(|_| view.read_image()).unwrap();
    let ((mut world, ground), mut view) = (field(place), new_view());
    let (flat, before) = (picture(&mut view, &world), world.snapshot());

    world.physics_mut().edit_heights(ground, Vec3::new(4.0, 0.0, 4.0), 2.5, |point| point.x / 4.0 - 2.5).unwrap();
    assert!((1..2000).contains(&view.draw(&world).unwrap().mesh_bytes_uploaded));
    for pixel in (36..60).step_by(3) {
        let (_, seen) = view.pick(pixel, pixel).unwrap().unwrap();
        assert!((seen.y - height(&world, ground, seen.x, seen.z)).abs() < 0.05, "the picture has the ground at {seen}");
    }
    let (dug, mut loaded) = (picture(&mut view, &world), World::new());
    assert_ne!(dug, flat);
    loaded.load(&world.save_for_peer().unwrap(), Load::new(Trust::Untrusted)).unwrap();
    assert_eq!(picture(&mut new_view(), &loaded), dug);

    world.restore(&before);
    assert_eq!(picture(&mut view, &world), flat);
    let meshes =
        |view: &mut View| view.renderer().server().usage().iter().find(|usage| usage.kind == "Mesh").unwrap().live;
    let with_ground = meshes(&mut view);
    world.despawn(world.find("Ground").unwrap()).and_then(|()| view.draw(&world)).unwrap();
    assert_eq!(meshes(&mut view), with_ground - 1);
}
