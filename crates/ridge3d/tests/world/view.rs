use ridge3d::render::{Image, InstanceDesc};
use ridge3d::*;

use crate::rewinding::meddle;
use crate::scene::*;

fn view() -> View {
    let mut view = View::offscreen(96, 96).unwrap();
    view.set_camera(CameraDesc::looking_at(Vec3::new(0.0, 4.0, 12.0), Vec3::Y)).unwrap();
    view.edit_viewport(|viewport| viewport.shadow_size = 256).unwrap();
    view
}

pub fn picture(view: &mut View, world: &World) -> Image {
    view.draw(world).and_then(|_| view.read_image()).unwrap()
}

#[test]
fn the_picture_after_despawn_and_rollback_is_the_picture_before() {
    let (mut world, mut view) = (busy(), view());
    let (before, snapshot) = (picture(&mut view, &world), world.snapshot());
    world.despawn(world.find("Crate 0").unwrap()).unwrap();
    world.spawn(&cube(), Vec3::new(-2.0, 4.0, 3.0)).unwrap();
    run(&mut world, 10);
    assert_ne!(picture(&mut view, &world), before);
    world.restore(&snapshot);
    assert_eq!(picture(&mut view, &world), before);
    assert_eq!(view.draw(&world).unwrap().instance_bytes_uploaded, 0);
}

#[test]
fn a_mirror_keeps_up_with_random_calls_and_rollbacks() {
    let (templates, renderer) = ([cube(), pendulum(), lift()], render::Renderer::offscreen().unwrap());
    let shown = |mirror: &mut Mirror, world: &World| {
        mirror.follow(world, 1.0).unwrap();
        let stage = renderer.server().stage();
        let instances = world.nodes().flat_map(|node| mirror.instances(node)).map(|&at| stage.instance(at).unwrap());
        instances.map(|desc| (desc.visible, desc.visible.then_some(desc.transform))).collect::<Vec<_>>()
    };
    for seed in seeds(8) {
        let (mut world, mut random) = (busy(), fastrand::Rng::with_seed(seed));
        let (mut mirror, mut kept) = (Mirror::new(renderer.server().clone()), vec![world.snapshot()]);
        for call in 0..120 {
            match random.u8(..8) {
                0 => kept.push(world.snapshot()),
                1 => world.restore(random.choice(&kept).unwrap()),
                _ => (0..random.u8(1..4)).for_each(|_| meddle(&mut world, &templates, random.u64(..))),
            }
            let fresh = shown(&mut Mirror::new(renderer.server().clone()), &world);
            assert_eq!(shown(&mut mirror, &world), fresh, "seed {seed}, call {call}");
        }
    }
    assert!(renderer.server().leaks().is_empty(), "{}", renderer.server().leaks());
}

/// A world with no gravity, in which a cube flies along X at a metre a tick.
fn launch(world: &mut World, from: Vec3) -> NodeHandle {
    let root = world.spawn_keyed(&cube(), from, Key(0, 1)).unwrap();
    let node = world.find_in(root, "Cube").unwrap();
    let body = world.body(node).unwrap();
    world.physics_mut().edit_body(body, |desc| desc.gravity_scale = 0.0).unwrap();
    world.physics_mut().set_velocity(body, Vec3::X * 60.0, Vec3::ZERO).unwrap();
    node
}

fn step_and_show(world: &mut World, view: &mut View, node: NodeHandle, blend: f32) -> Vec3 {
    world.step();
    view.follow(world, blend).unwrap();
    view.mirror().shown(node).unwrap().translation.into()
}

#[test]
fn poses_are_interpolated_but_not_across_a_teleport() {
    let (mut world, mut view) = (World::new(), view());
    let node = launch(&mut world, Vec3::ZERO);
    step_and_show(&mut world, &mut view, node, 1.0);
    assert_near(step_and_show(&mut world, &mut view, node, 0.25), Vec3::X * 1.25);
    world.teleport(node, Vec3::Y * 100.0).unwrap();
    assert!(step_and_show(&mut world, &mut view, node, 0.25).y > 99.0);
}

#[test]
fn a_correction_is_smoothed_for_a_key_whose_handle_has_changed() {
    let (mut world, mut view) = (World::new(), view());
    view.mirror().set_smoothing(0.1);
    let start = world.snapshot();
    let predicted = launch(&mut world, Vec3::ZERO);
    (0..4).for_each(|_| _ = step_and_show(&mut world, &mut view, predicted, 1.0));

    world.restore(&start);
    world.spawn(&pendulum(), Vec3::Z * 9.0).unwrap();
    let replayed = launch(&mut world, Vec3::Y);
    run(&mut world, 4);
    assert_ne!(replayed, predicted);
    let heights: Vec<_> = (0..60).map(|_| step_and_show(&mut world, &mut view, replayed, 1.0).y).collect();
    assert!(heights[0] < 0.4 && heights.is_sorted() && heights[59] > 0.99, "{heights:?}");
}

#[test]
fn picking_tints_and_cosmetics_follow_a_node() {
    let (mut world, mut view) = (with_floor(), view());
    let root = world.spawn(&cube(), Vec3::Y * 2.0).unwrap();
    let (node, server) = (world.find("Cube").unwrap(), view.renderer().server().clone());
    let [x, y] = view.world_to_screen(Vec3::Y * 2.0).unwrap().unwrap().to_array().map(|pixel| pixel as u32);
    let red = picture(&mut view, &world).pixel(x, y)[0];
    assert_eq!(view.pick(x, y).unwrap().unwrap().0, node);
    view.mirror().set_tint(node, Vec4::new(0.1, 1.0, 1.0, 1.0)).unwrap();
    assert!(picture(&mut view, &world).pixel(x, y)[0] < red / 2);

    let (mesh, material) = (server.create_mesh(MeshDesc::sphere(1.0)), server.create_material(MaterialDesc::default()));
    let halo = view.mirror().attach(node, InstanceDesc::new(mesh.unwrap(), material.unwrap())).unwrap();
    run(&mut world, 10);
    view.draw(&world).unwrap();
    assert_near(server.stage().instance(halo).unwrap().transform.translation.into(), place(&world, "Cube"));
    world.despawn(root).unwrap();
    assert_eq!(view.draw(&world).unwrap().instances_drawn, 1);
}

#[test]
fn a_light_past_the_limit_is_reported() {
    let (mut scene, mut world, mut view) = (SceneBuilder::new("lamps"), World::new(), view());
    (0..1 << 16).for_each(|_| scene.node("Lamp", Vec3::ZERO).current().light = Some(LightDesc::default()));
    world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
    assert_refused(view.follow(&world, 1.0), "65536 lights");
}

/// The tint of a node's first instance.
fn tint(view: &mut View, node: NodeHandle) -> Vec4 {
    let instance = view.mirror().instances(node)[0];
    view.renderer().server().stage().instance(instance).unwrap().tint
}

#[test]
fn tints_and_attachments_outlast_a_reused_slot_and_a_replay() {
    let (mut world, mut view) = (World::new(), view());
    let start = world.snapshot();
    let predicted = launch(&mut world, Vec3::ZERO);
    view.follow(&world, 1.0).unwrap();
    let (server, green) = (view.renderer().server().clone(), Vec4::new(0.1, 1.0, 0.1, 1.0));
    let (mesh, material) = (server.create_mesh(MeshDesc::sphere(1.0)), server.create_material(MaterialDesc::default()));
    let halo = view.mirror().attach(predicted, InstanceDesc::new(mesh.unwrap(), material.unwrap())).unwrap();
    view.mirror().set_tint(predicted, green).unwrap();
    let halo_place = || {
        let desc = *server.stage().instance(halo).unwrap();
        desc.visible.then_some(Vec3::from(desc.transform.translation))
    };

    let tinted = world.snapshot();
    world.despawn(world.root(predicted).unwrap().unwrap()).unwrap();
    world.spawn(&cube(), Vec3::Y).and(world.spawn(&cube(), Vec3::Z)).unwrap();
    view.follow(&world, 1.0).unwrap();
    assert_eq!((tint(&mut view, world.find("Cube").unwrap()), halo_place()), (Vec4::ONE, None));
    world.restore(&tinted);
    view.follow(&world, 1.0).unwrap();
    assert_eq!((tint(&mut view, predicted), halo_place()), (green, Some(Vec3::ZERO)));

    world.restore(&start);
    world.spawn(&pendulum(), Vec3::Z * 9.0).unwrap();
    let replayed = launch(&mut world, Vec3::Y);
    view.follow(&world, 1.0).unwrap();
    assert_ne!(replayed, predicted);
    assert_eq!((tint(&mut view, replayed), halo_place()), (green, Some(Vec3::Y)));
}

#[test]
fn a_view_answers_or_refuses_while_the_stage_is_held() {
    let (world, mut view) = (with_floor(), view());
    let server = view.renderer().server().clone();
    let _stage = server.stage();
    assert_eq!(view.camera().unwrap().pose.translation, Vec3::new(0.0, 4.0, 12.0));
    assert!(view.world_to_screen(Vec3::Y).unwrap().is_some());
    assert_refused(view.set_camera(CameraDesc::default()), "Stage");
    assert_refused(view.draw(&world), "Stage");
}

#[test]
fn a_decoration_stays_with_its_node_when_that_loses_its_key_or_its_index() {
    let (mut world, mut view) = (World::new(), view());
    let root = world.spawn_keyed(&cube(), Vec3::ZERO, Key(1, 1)).unwrap();
    let (node, server) = (world.find("Cube").unwrap(), view.renderer().server().clone());
    view.follow(&world, 1.0).unwrap();
    let (mesh, material) = (server.create_mesh(MeshDesc::sphere(1.0)), server.create_material(MaterialDesc::default()));
    let halo = view.mirror().attach(node, InstanceDesc::new(mesh.unwrap(), material.unwrap())).unwrap();

    let mut longer = asset::Scene::clone(&cube());
    longer.nodes.insert(0, asset::SceneNode { name: Some("Hat".into()), ..Default::default() });
    longer.nodes[2].parent = Some(1);
    let longer = Template::new(longer).unwrap();
    world.replace_template(root, &longer).unwrap();
    view.follow(&world, 1.0).unwrap();
    assert_eq!(view.mirror().node_of(halo), Some(node));

    world.set_parent(node, None).unwrap();
    view.follow(&world, 1.0).unwrap();
    world.despawn(root).and(world.spawn_keyed(&longer, Vec3::X * 5.0, Key(1, 1))).unwrap();
    view.follow(&world, 1.0).unwrap();
    let shown = *server.stage().instance(halo).unwrap();
    assert_eq!((view.mirror().node_of(halo), shown.visible, shown.transform.translation.x), (Some(node), true, 0.0));
}
