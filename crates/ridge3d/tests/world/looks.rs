//! Hidden nodes, and clips that animate visibility, materials, lights and cameras.

use ridge3d::asset::{Scene, Skin};
use ridge3d::*;

use crate::scene::{run, seeds};
use crate::view::picture;

const LAMP: LookSubject = LookSubject::Node(0);
const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const BLACK: [u8; 3] = [0; 3];

/// A red cube with a light and a camera, and a child with the same mesh. Clip 0 has these look channels, each from its
/// first value to its second in a second. Clip 1 does nothing.
fn lamp(channels: &[(LookSubject, LookProperty, &[f32])]) -> Scene {
    let red = MaterialDesc { unlit: true, ..MaterialDesc::color(1.0, 0.0, 0.0) };
    let mut builder = SceneBuilder::new("lamp");
    builder.node("Lamp", Vec3::ZERO).mesh(MeshDesc::cuboid(Vec3::ONE), red.clone());
    builder.current().light = Some(LightDesc::default());
    builder.current().camera = Some(CameraDesc::looking_at(Vec3::Z * 5.0, Vec3::ZERO));
    builder.node("Shade", Vec3::Y).under("Lamp").mesh(MeshDesc::cuboid(Vec3::ONE), red);
    let mut scene = builder.scene().clone();
    scene.stage.camera = Some(0);
    scene.clips = vec![Clip { duration: 1.0, ..Clip::new(None, Vec::new()) }; 2];
    for &(subject, property, values) in channels {
        let interpolation = Interpolation::Linear;
        let times = vec![0.0, 1.0];
        scene.look_channels.push(LookChannel {
            clip: 0,
            subject,
            property,
            interpolation,
            times,
            values: values.into(),
        });
    }
    scene.look_channels.sort_by_key(LookChannel::order);
    scene
}

fn everything_animated() -> Template {
    let scene = lamp(&[
        (LookSubject::Material(0), LookProperty::BaseColor, &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]),
        (LAMP, LookProperty::LightIntensity, &[10.0, 20.0]),
        (LAMP, LookProperty::FieldOfView, &[1.0, 2.0]),
        (LookSubject::Node(1), LookProperty::Visible, &[1.0, 0.0]),
    ]);
    Template::new(scene).unwrap()
}

fn held_at(from: f32) -> Play {
    Play { from, speed: 0.0, looping: false, ..Play::default() }
}

/// It sees from -2 to 2 each way, at 8 pixels a metre.
fn view() -> View {
    let mut view = View::offscreen(32, 32).unwrap();
    let projection = Projection::Orthographic { height: 4.0 };
    view.set_camera(CameraDesc { projection, far: 20.0, ..CameraDesc::looking_at(Vec3::Z * 5.0, Vec3::ZERO) }).unwrap();
    view.edit_sun(|sun| sun.intensity = 0.0).unwrap();
    view.edit_viewport(|viewport| {
        viewport.background = render::Background::Color(Vec3::ZERO);
        viewport.tone_map = render::ToneMap::None;
        viewport.environment_intensity = 0.0;
        viewport.shadows = false;
    })
    .unwrap();
    view
}

fn colors<const N: usize>(view: &mut View, world: &World, points: [(f32, f32); N]) -> [[u8; 3]; N] {
    let image = picture(view, world);
    points.map(|(x, y)| *image.pixel((16.0 + 8.0 * x) as u32, (16.0 - 8.0 * y) as u32).first_chunk().unwrap())
}

#[test]
fn a_node_starts_hidden_with_all_under_it_and_a_reload_takes_what_the_file_changed() {
    let version = |hidden, height| {
        let mut scene = lamp(&[]);
        scene.nodes[0].hidden = hidden;
        scene.nodes[1].transform.translation.y = height;
        Template::new(scene).unwrap()
    };
    let mut world = World::new();
    let mut view = view();
    world.spawn(&version(true, 1.0), Vec3::ZERO).unwrap();
    let node = world.find("Lamp").unwrap();
    assert_eq!(colors(&mut view, &world, [(0.0, 0.0), (0.0, 1.0)]), [BLACK; 2]);

    world.set_visible(node, true).unwrap();
    world.reload(&version(true, 1.1)).unwrap();
    assert_eq!(colors(&mut view, &world, [(0.0, 0.0), (0.0, 1.0)]), [RED; 2]);
    world.reload(&version(false, 1.1)).unwrap();
    world.reload(&version(true, 1.1)).unwrap();
    assert!(!world.is_visible(node).unwrap());
}

#[test]
fn a_clip_shows_a_node_that_starts_hidden_for_as_long_as_it_plays() {
    let mut scene = lamp(&[(LAMP, LookProperty::Visible, &[0.0, 1.0])]);
    scene.nodes[0].hidden = true;
    let mut world = World::new();
    let mut view = view();
    let root = world.spawn(&Template::new(scene).unwrap(), Vec3::ZERO).unwrap();
    world.play(root, 0, Play::default()).unwrap();
    for expected in [BLACK, RED, BLACK] {
        run(&mut world, 24);
        assert_eq!(colors(&mut view, &world, [(0.0, 0.0), (0.0, 1.0)]), [expected; 2]);
    }
    world.play(root, 0, held_at(1.0)).unwrap();
    assert_eq!(colors(&mut view, &world, [(0.0, 0.0)]), [RED]);
    world.play(root, 1, Play::default()).unwrap();
    assert_eq!(colors(&mut view, &world, [(0.0, 0.0)]), [BLACK]);
}

#[test]
fn each_spawn_has_its_own_material_which_rewinds() {
    let template = everything_animated();
    let mut world = World::new();
    let mut view = view();
    let left = world.spawn(&template, Vec3::NEG_X).unwrap();
    world.spawn(&template, Vec3::X).unwrap();
    world.play(left, 0, Play { looping: false, ..Play::default() }).unwrap();
    let start = world.snapshot();
    let points = [(-1.0, 0.0), (1.0, 0.0)];
    assert_eq!(colors(&mut view, &world, points), [RED, RED]);
    run(&mut world, 70);
    assert_eq!(colors(&mut view, &world, points), [BLUE, RED]);
    world.restore(&start);
    assert_eq!(colors(&mut view, &world, points), [RED, RED]);
}

#[test]
fn looks_cross_fade() {
    let mut world = World::new();
    let root = world.spawn(&everything_animated(), Vec3::ZERO).unwrap();
    let node = world.find("Lamp").unwrap();
    world.play(root, 0, held_at(1.0)).unwrap();
    world.play(root, 1, Play { fade: 1.0, ..Play::default() }).unwrap();
    run(&mut world, 15);
    let mut feed = Feed::new();
    feed.poll(&world, 1.0);
    assert!(feed.nodes_with_changed_looks().contains(&node));
    let color = feed.material(&world, node, 0).unwrap().base_color;
    assert!(color.abs_diff_eq(Vec4::new(0.25, 0.0, 0.75, 1.0), 1e-4), "{color}");
    assert!((feed.light(&world, node).unwrap().intensity - (0.75 * 20.0 + 0.25)).abs() < 1e-3);
}

#[test]
fn a_clip_dims_a_light() {
    let mut scene = lamp(&[(LAMP, LookProperty::LightIntensity, &[std::f32::consts::PI, -1.0])]);
    scene.nodes[0].light = Some(LightDesc::sun(Vec3::Z, 0.5));
    scene.materials[0] = MaterialDesc { specular: 0.0, ..MaterialDesc::color(1.0, 0.0, 0.0) };
    let mut world = World::new();
    let mut view = view();
    let root = world.spawn(&Template::new(scene).unwrap(), Vec3::ZERO).unwrap();
    for (time, expected) in [(0.0, RED), (1.0, BLACK), (0.0, RED)] {
        world.play(root, 0, held_at(time)).unwrap();
        assert_eq!(colors(&mut view, &world, [(0.0, 0.0)]), [expected], "at {time}");
    }
}

#[test]
fn a_view_follows_the_camera_of_a_stage_until_it_is_given_another() {
    let mut world = World::new();
    let mut view = view();
    let root = world.spawn(&everything_animated(), Vec3::ZERO).unwrap();
    world.play(root, 0, held_at(0.5)).unwrap();
    view.apply_stage(&world, root).unwrap();
    assert_eq!(view.camera().unwrap().projection, Projection::Perspective { fov: 1.5 });
    world.play(root, 0, held_at(1.0)).unwrap();
    view.follow(&world, 1.0).unwrap();
    assert_eq!(view.camera().unwrap().projection, Projection::Perspective { fov: 2.0 });
    view.set_camera(CameraDesc::default()).unwrap();
    view.follow(&world, 1.0).unwrap();
    assert_eq!(view.camera().unwrap(), CameraDesc::default());
}

#[test]
fn a_view_that_has_followed_random_calls_draws_what_a_new_one_does() {
    let templates = [everything_animated(), everything_animated()];
    let mut follower = view();
    let mut reference = view();
    for seed in seeds(3) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new();
        for x in [-1.0, 1.0] {
            world.spawn(&templates[0], Vec3::X * x).unwrap();
        }
        let mut snapshots = vec![world.snapshot()];
        *follower.mirror() = Mirror::new(follower.renderer().server().clone());
        for call in 0..60 {
            let play = Play { looping: random.bool(), fade: *random.choice(&[0.0, 0.5]).unwrap(), ..Play::default() };
            match (random.u8(..10), random.choice(world.nodes().collect::<Vec<_>>())) {
                (0, _) => snapshots.push(world.snapshot()),
                (1 | 2, _) | (_, None) => world.restore(random.choice(&snapshots).unwrap()),
                (3, Some(node)) => world.despawn(node).unwrap(),
                (4 | 5, Some(node)) => world.play(node, random.usize(..2), play).unwrap(),
                (6, _) => drop(world.reload(random.choice(&templates).unwrap()).unwrap()),
                _ => drop(run(&mut world, 25)),
            }
            *reference.mirror() = Mirror::new(reference.renderer().server().clone());
            let [followed, fresh] = [&mut follower, &mut reference].map(|view| picture(view, &world));
            assert!(followed == fresh, "seed {seed}, call {call}");
        }
    }
    *follower.mirror() = Mirror::new(follower.renderer().server().clone());
    let live = |view: &mut View| view.renderer().server().usage().iter().map(|usage| usage.live).collect::<Vec<_>>();
    assert_eq!(live(&mut follower), live(&mut view()));
}

#[test]
fn only_its_joints_mirror_a_skin() {
    // One triangle to the right of the middle, which faces the camera and has no back.
    let mesh = MeshDesc {
        positions: vec![Vec3::new(0.5, -1.0, 0.0), Vec3::new(2.0, 0.0, 0.0), Vec3::new(0.5, 1.0, 0.0)],
        joints: vec![[0; 4]; 3],
        weights: vec![Vec4::X; 3],
        ..MeshDesc::default()
    };
    let mut view = view();
    for (own, joint, expected) in
        [(1.0, 1.0, [BLACK, RED]), (-1.0, 1.0, [BLACK, RED]), (1.0, -1.0, [RED, BLACK]), (-1.0, -1.0, [RED, BLACK])]
    {
        let scaled = |x| Transform { scale: Vec3::new(x, 1.0, 1.0), ..Transform::IDENTITY };
        let mut builder = SceneBuilder::new("flag");
        builder.node("Joint", scaled(joint)).node("Flag", scaled(own));
        builder.mesh(mesh.clone(), MaterialDesc { unlit: true, ..MaterialDesc::color(1.0, 0.0, 0.0) });
        builder.current().skin = Some(0);
        builder.scene().skins.push(Skin { joints: vec![(0, Affine3A::IDENTITY)] });
        let mut world = World::new();
        world.spawn(&builder.build().unwrap(), Vec3::ZERO).unwrap();
        *view.mirror() = Mirror::new(view.renderer().server().clone());
        assert_eq!(colors(&mut view, &world, [(-1.0, 0.0), (1.0, 0.0)]), expected, "node {own}, joint {joint}");
    }
}
