//! Colliders are where their nodes are drawn, whatever moves the nodes.

use ridge3d::observe::Cursor;
use ridge3d::physics::QueryFilter;
use ridge3d::*;

use crate::model::colliders::assert_colliders_follow_nodes;
use crate::scene::*;

/// The lift's clip raises it by a metre a second, and ends at two metres.
const ONCE: Play = Play { from: 0.0, speed: 1.0, looping: false, fade: 0.0 };

/// A clip of two seconds that takes the first node from the origin to a point.
fn slide(to: Vec3) -> Clip {
    let values = [Vec3::ZERO, to].iter().flat_map(Vec3::to_array).collect();
    let times = vec![0.0, 2.0];
    let channel =
        Channel { node: 0, property: Property::Translation, interpolation: Interpolation::Linear, times, values };
    Clip::new(Some("slide".into()), vec![channel])
}

/// A "Hand" with no physics, which its clip raises by a metre a second.
fn arm() -> Template {
    let mut scene = SceneBuilder::new("arm");
    scene.node("Hand", Vec3::ZERO).scene().clips.push(slide(Vec3::Y * 2.0));
    scene.build().unwrap()
}

/// A "Slab" whose top is 0.1 above its origin.
fn slab(body: Option<BodyDesc>) -> SceneBuilder {
    let mut scene = SceneBuilder::new("slab");
    scene.node("Slab", Vec3::ZERO).collider(ShapeDesc::Box { size: Vec3::new(3.0, 0.2, 3.0) }, ColliderDesc::default());
    if let Some(body) = body {
        scene.body(body);
    }
    scene
}

/// The height of the highest collider over a point of the ground.
fn top_at(world: &World, x: f32) -> Option<f32> {
    let hit = world.physics().queries().cast_ray(Vec3::new(x, 50.0, 1.2), Vec3::NEG_Y, 100.0, QueryFilter::default());
    hit.unwrap().map(|hit| hit.point.y)
}

#[track_caller]
fn assert_top(world: &World, x: f32, height: f32) {
    assert_near(Vec3::Y * top_at(world, x).expect("the ray should hit"), Vec3::Y * height);
}

fn steps(world: &mut World, ticks: usize) {
    for _ in 0..ticks {
        world.step();
        assert_colliders_follow_nodes(world);
    }
}

/// Plays the rest of a test on the world as it is, again after a rewind, and again in a world that loaded its save.
fn also_rewound_and_loaded(world: &mut World, rest: impl Fn(&mut World)) {
    let snapshot = world.snapshot();
    let save = world.save(Geometries::Embedded).unwrap();
    rest(world);
    world.restore(&snapshot);
    assert_colliders_follow_nodes(world);
    rest(world);
    let mut loaded = registered();
    loaded.load(&save, Load { exact: true, ..Load::new(Trust::Trusted) }).unwrap();
    assert_colliders_follow_nodes(&loaded);
    rest(&mut loaded);
    assert_eq!(loaded.checksum(), world.checksum());
}

#[test]
fn an_attached_body_carries_an_animated_collider_whatever_its_clip_is_doing() {
    let paused = Play { from: 1.0, speed: 0.0, ..ONCE };
    let finished = Play { from: 2.0, ..ONCE };
    for (play, height) in [(None, 0.0), (Some(paused), 1.0), (Some(finished), 2.0), (Some(ONCE), 1.0)] {
        let mut world = registered();
        let root = world.spawn(&lift(), Vec3::ZERO).unwrap();
        if let Some(play) = play {
            world.play(root, "linear", play).unwrap();
        }
        let body = world.physics_mut().create_body(BodyDesc::KINEMATIC, Vec3::ZERO).unwrap();
        world.attach_body(root, body).unwrap();
        also_rewound_and_loaded(&mut world, |world| {
            for tick in 1..=60 {
                world.physics_mut().move_kinematic(body, Vec3::X * 0.1 * tick as f32).unwrap();
                steps(world, 1);
            }
            assert_near(place(world, "Deck"), Vec3::new(6.0, height, 0.0));
            assert_top(world, 6.0, height + 0.1);
            assert_eq!(top_at(world, 0.0), None);
        });
    }
}

/// A slab in the hand of an arm whose clip has just begun.
fn slab_in_hand(body: Option<BodyDesc>, play: Play) -> World {
    let mut world = registered();
    let arm = world.spawn(&arm(), Vec3::ZERO).unwrap();
    world.play(arm, 0, play).unwrap();
    let slab = world.spawn(&slab(body).build().unwrap(), Vec3::ZERO).unwrap();
    world.set_parent(slab, Some(world.find("Hand").unwrap())).unwrap();
    world
}

#[test]
fn a_collider_in_another_spawns_animated_hand_is_hit_where_it_is_drawn() {
    for body in [None, Some(BodyDesc::STATIC), Some(BodyDesc::KINEMATIC)] {
        also_rewound_and_loaded(&mut slab_in_hand(body, ONCE), |world| {
            steps(world, 60);
            assert_top(world, 0.0, 1.1);
            // Once it has been let go, it stays where it is.
            world.set_parent(world.find("slab").unwrap(), None).unwrap();
            steps(world, 30);
            assert_near(place(world, "Hand"), Vec3::Y * 1.5);
            assert_top(world, 0.0, 1.1);
        });
    }
}

#[test]
fn a_cube_rides_a_lift_that_is_in_another_spawns_animated_hand() {
    for body in [None, Some(BodyDesc::KINEMATIC)] {
        let mut world = slab_in_hand(body, ONCE);
        world.spawn(&cube(), Vec3::Y * 1.5).unwrap();
        steps(&mut world, 10);
        also_rewound_and_loaded(&mut world, |world| {
            steps(world, 80);
            assert_near(place(world, "Cube"), Vec3::Y * 2.1);
            let cube = world.body(world.find("Cube").unwrap()).unwrap();
            assert_near(world.physics().motion(cube).unwrap().linear_velocity, Vec3::Y);
            steps(world, 90);
            assert_near(place(world, "Cube"), Vec3::Y * 2.6);
        });
    }
}

#[test]
fn a_kinematic_body_goes_back_to_rest_with_the_paused_hand_that_it_was_put_in() {
    let paused = Play { from: 1.0, speed: 0.0, ..ONCE };
    also_rewound_and_loaded(&mut slab_in_hand(Some(BodyDesc::KINEMATIC), paused), |world| {
        world.stop(world.find("Hand").unwrap(), 0.0).unwrap();
        assert_top(world, 0.0, -0.9);
    });
}

#[test]
fn a_body_in_a_paused_hand_is_taken_over_once_it_is_no_longer_dynamic() {
    let mut world = slab_in_hand(Some(BodyDesc::DYNAMIC), Play { from: 1.0, speed: 0.0, ..ONCE });
    let body = world.body(world.find("Slab").unwrap()).unwrap();
    world.physics_mut().edit_body(body, |desc| desc.kind = BodyKind::Kinematic).unwrap();
    also_rewound_and_loaded(&mut world, |world| {
        steps(world, 1);
        world.stop(world.find("Hand").unwrap(), 0.0).unwrap();
        assert_top(world, 0.0, -0.9);
    });
}

#[test]
fn a_body_that_a_paused_clip_takes_over_loses_its_velocity_and_its_target() {
    for (desc, has_target) in [(BodyDesc::DYNAMIC, false), (BodyDesc::KINEMATIC, false), (BodyDesc::KINEMATIC, true)] {
        let mut scene = slab(Some(desc));
        scene.scene().clips.push(slide(Vec3::Y * 2.0));
        let mut world = registered();
        let root = world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
        let body = world.body(root).unwrap();
        if has_target {
            world.physics_mut().move_kinematic(body, Vec3::Y).unwrap();
        } else {
            world.physics_mut().set_velocity(body, Vec3::Y, Vec3::ZERO).unwrap();
        }
        world.play(root, 0, Play { speed: 0.0, ..ONCE }).unwrap();
        also_rewound_and_loaded(&mut world, |world| {
            steps(world, 30);
            assert_top(world, 0.0, 0.1);
        });
    }
}

#[test]
fn a_node_that_lost_its_collider_goes_to_the_body_that_is_attached() {
    let mut bare = SceneBuilder::new("lift");
    bare.node("Deck", Vec3::ZERO).scene().clips = lift().clips.clone();
    let mut world = registered();
    let root = world.spawn(&lift(), Vec3::ZERO).unwrap();
    world.play(root, "linear", ONCE).unwrap();
    steps(&mut world, 10);
    world.replace_template(root, &bare.build().unwrap()).unwrap();
    also_rewound_and_loaded(&mut world, |world| {
        assert_eq!(top_at(world, 0.0), None);
        let body = world.physics_mut().create_body(BodyDesc::KINEMATIC, Vec3::X * 5.0).unwrap();
        world.attach_body(world.find("Deck").unwrap(), body).unwrap();
        assert_near(place(world, "Deck"), Vec3::X * 5.0);
        steps(world, 10);
        assert_near(place(world, "Deck"), Vec3::X * 5.0);
    });
}

#[test]
fn a_new_template_does_not_send_a_body_whose_root_is_gone_to_the_origin() {
    let mut world = registered();
    let root = world.spawn(&slab(Some(BodyDesc::KINEMATIC)).build().unwrap(), Vec3::X * 20.0).unwrap();
    let node = world.find("Slab").unwrap();
    world.set_parent(node, None).unwrap();
    world.despawn(root).unwrap();
    let mut raised = slab(Some(BodyDesc::KINEMATIC));
    raised.current().transform = Vec3::Y.into();
    world.replace_template(node, &raised.build().unwrap()).unwrap();
    assert_top(&world, 20.0, 0.1);
}

#[test]
fn a_new_body_is_made_where_its_node_ends_up_under_a_parent_that_comes_later_in_the_template() {
    let template =
        |slab_body, stand_at: Vec3| slab(slab_body).node("Stand", stand_at).body(BodyDesc::KINEMATIC).build().unwrap();
    let mut world = registered();
    let root = world.spawn(&template(None, Vec3::ZERO), Vec3::ZERO).unwrap();
    world.set_parent(world.find("Slab").unwrap(), Some(world.find("Stand").unwrap())).unwrap();
    world.replace_template(root, &template(Some(BodyDesc::KINEMATIC), Vec3::X * 9.0)).unwrap();
    assert_top(&world, 9.0, 0.1);
}

#[test]
fn the_least_change_in_the_scale_of_a_body_reaches_a_mirrored_collider_below_it() {
    let mirrored =
        Transform { rotation: Quat::from_rotation_x(0.5), scale: Vec3::new(1.0, -1.0, 1.0), ..Vec3::X.into() };
    let mut scene = slab(Some(BodyDesc::KINEMATIC));
    scene.node("Fin", mirrored).under("Slab").collider(ShapeDesc::cube(1.0), ColliderDesc::default());
    let mut world = registered();
    world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
    let node = world.find("Slab").unwrap();
    let scale = Vec3::new(1.00001, 1.0, 1.0);
    world.set_transform(node, Transform { scale, ..Transform::IDENTITY }).unwrap();
    assert_eq!(world.transform(node).unwrap().scale, scale);
    assert_colliders_follow_nodes(&world);
}

#[test]
fn colliders_lose_their_shear_with_a_towed_body_that_is_given_back_at_the_end_of_a_fade() {
    let turned = Transform { rotation: Quat::from_rotation_z(0.7), ..Vec3::X.into() };
    let mut scene = SceneBuilder::new("crane");
    scene.node("Jib", Vec3::ZERO).scene().clips.push(slide(Vec3::Y));
    scene.node("Hook", turned).under("Jib").body(BodyDesc::KINEMATIC);
    scene.node("Load", turned).under("Hook").collider(ShapeDesc::cube(1.0), ColliderDesc::default());
    let mut world = registered();
    let stretched = Transform { scale: Vec3::new(2.0, 1.0, 1.0), ..Transform::IDENTITY };
    let root = world.spawn(&scene.build().unwrap(), stretched).unwrap();
    let falling = world.physics_mut().create_body(BodyDesc::DYNAMIC, Vec3::ZERO).unwrap();
    world.attach_body(root, falling).unwrap();
    world.physics_mut().set_velocity(falling, Vec3::X, Vec3::ZERO).unwrap();
    world.play(root, 0, ONCE).unwrap();
    steps(&mut world, 5);
    world.stop(root, 0.1).unwrap();
    also_rewound_and_loaded(&mut world, |world| steps(world, 10));
}

#[test]
fn setting_what_a_clip_animates_is_refused_and_setting_the_rest_takes_effect() {
    let mut world = registered();
    let root = world.spawn(&lift(), Vec3::ZERO).unwrap();
    let deck = world.find("Deck").unwrap();
    world.play(root, "linear", ONCE).unwrap();
    steps(&mut world, 60);
    also_rewound_and_loaded(&mut world, |world| {
        let before = world.checksum();
        assert_refused(world.set_transform(deck, Vec3::X * 9.0), "a clip sets the translation");
        assert_eq!(world.checksum(), before);

        let doubled = Transform { scale: Vec3::splat(2.0), ..world.transform(deck).unwrap() };
        world.set_transform(deck, doubled).unwrap();
        assert_top(world, 2.9, 1.2);
        world.stop(root, 0.0).unwrap();
        world.set_transform(deck, Vec3::X * 9.0).unwrap();
        assert_top(world, 9.0, 0.1);
    });
}

#[test]
fn a_clip_leaves_the_kind_of_a_body_alone() {
    for (desc, fall) in [(BodyDesc::DYNAMIC, 9.81 / 8.0), (BodyDesc::KINEMATIC, 1.0), (BodyDesc::STATIC, 1.0)] {
        let mut scene = slab(Some(BodyDesc { linear_damping: 0.0, ..desc }));
        scene.scene().clips.push(slide(Vec3::Y * 2.0));
        let mut world = registered();
        let root = world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
        let body = world.body(root).unwrap();
        world.play(root, 0, ONCE).unwrap();
        also_rewound_and_loaded(&mut world, |world| {
            steps(world, 60);
            assert_top(world, 0.0, 1.1);
            assert_eq!(world.physics().body(body).unwrap().kind, desc.kind);
            assert_eq!(world.physics().acting_kind(body).unwrap(), BodyKind::Kinematic);

            // A dynamic body falls for half a second from where it is let go, and any other goes back to its rest.
            world.stop(root, 0.0).unwrap();
            steps(world, 30);
            assert_eq!(world.physics().acting_kind(body).unwrap(), desc.kind);
            assert!((place(world, "Slab").y - (1.0 - fall)).abs() < 0.05, "{}", place(world, "Slab"));
        });
    }
}

#[test]
fn a_step_writes_only_what_moved() {
    let mut world = registered();
    let lift = lift();
    for index in 0..300 {
        let root = world.spawn(&lift, Vec3::X * 5.0 * index as f32).unwrap();
        match index % 3 {
            0 => world.play(root, "linear", Play { speed: 0.0, ..ONCE }).unwrap(),
            1 => world.play(root, "linear", Play { from: 1.9, ..ONCE }).unwrap(),
            _ => {}
        }
    }
    run(&mut world, 120);
    let moving = world.spawn(&lift, Vec3::Z * 10.0).unwrap();
    world.play(moving, "linear", ONCE).unwrap();
    run(&mut world, 5);
    also_rewound_and_loaded(&mut world, |world| {
        world.step();
        let mut nodes = Cursor::default();
        let mut spawns = Cursor::default();
        let mut bodies = Cursor::default();
        let mut count_changes = |world: &World| {
            let observer = world.observe();
            let moved: Vec<_> = world.physics().moved_bodies(&mut bodies).collect();
            (observer.changed_nodes(&mut nodes).count(), observer.changed_spawns(&mut spawns).count(), moved)
        };
        count_changes(world);
        world.step();
        assert_eq!(count_changes(world), (0, 0, vec![world.body(moving).unwrap()]));
    });
}

/// A "Hull" with a body and no collider, and on it a "Slab" that a clip slides along X at 0.75 m/s.
fn ship(hull: BodyDesc, deck: Option<BodyDesc>) -> Template {
    let mut scene = SceneBuilder::new("ship");
    scene.node("Hull", Vec3::ZERO).body(hull).node("Slab", Vec3::ZERO).under("Hull");
    scene.collider(ShapeDesc::Box { size: Vec3::new(3.0, 0.2, 3.0) }, ColliderDesc::default());
    if let Some(deck) = deck {
        scene.body(deck);
    }
    scene.scene().clips.push(slide(Vec3::X * 1.5));
    scene.scene().clips[0].channels[0].node = 1;
    scene.build().unwrap()
}

#[test]
fn cargo_on_a_sliding_deck_goes_with_the_deck_and_with_its_ship() {
    let adrift = BodyDesc { gravity_scale: 0.0, mass: Some(1000.0), linear_damping: 0.0, ..BodyDesc::DYNAMIC };
    let kinematic = Some(BodyDesc::KINEMATIC);
    for (hull, deck) in [(BodyDesc::KINEMATIC, None), (BodyDesc::KINEMATIC, kinematic), (adrift, kinematic)] {
        let mut world = World::new();
        let root = world.spawn(&ship(hull, deck), Vec3::ZERO).unwrap();
        world.spawn(&cube(), Vec3::Y * 0.6).unwrap();
        world.play(root, "slide", ONCE).unwrap();
        let hull = world.body(world.find("Hull").unwrap()).unwrap();
        world.physics_mut().set_velocity(hull, Vec3::Z, Vec3::ZERO).unwrap();
        steps(&mut world, 60);
        also_rewound_and_loaded(&mut world, |world| {
            let velocity = |world: &World, name| {
                world.physics().motion(world.body(world.find(name).unwrap()).unwrap()).unwrap().linear_velocity
            };
            steps(world, 30);
            assert_near(velocity(world, "Cube"), Vec3::new(0.75, 0.0, 1.0));
            // The clip has ended, and the ship sails on.
            steps(world, 90);
            assert_near(velocity(world, "Cube"), Vec3::Z);
            assert_near(velocity(world, "Slab"), Vec3::Z);
        });
    }
}

#[test]
fn a_towed_deck_jumps_with_its_ship_and_is_left_out_of_queries_with_it() {
    let mut world = World::new();
    let root = world.spawn(&ship(BodyDesc::KINEMATIC, None), Vec3::ZERO).unwrap();
    world.play(root, "slide", ONCE).unwrap();
    steps(&mut world, 10);
    let hull = world.body(world.find("Hull").unwrap()).unwrap();
    world.physics_mut().set_pose(hull, Vec3::X * 500.0).unwrap();
    assert_colliders_follow_nodes(&world);
    let from_above =
        world.physics().queries().cast_ray(Vec3::new(500.0, 5.0, 0.0), Vec3::NEG_Y, 9.0, QueryFilter::except(hull));
    assert_eq!((top_at(&world, 500.0).is_some(), from_above.unwrap()), (true, None));

    steps(&mut world, 1);
    let deck = world.body(world.find("Slab").unwrap()).unwrap();
    assert_near(world.physics().motion(deck).unwrap().linear_velocity, Vec3::X * 0.75);
    world.physics_mut().edit_body(hull, |desc| desc.enabled = false).unwrap();
    steps(&mut world, 1);
    assert_eq!(top_at(&world, 500.0), None);
}

#[test]
fn a_characters_sword_bats_a_ball_and_is_not_in_its_way() {
    let mut world = with_floor();
    let knight = world.spawn(&arm(), Vec3::ZERO).unwrap();
    let sword = world.spawn(&slab(None).build().unwrap(), Vec3::Y * 0.5).unwrap();
    world.set_parent(sword, Some(world.find("Hand").unwrap())).unwrap();
    let body = world.physics_mut().create_character(Default::default(), Vec3::ZERO).unwrap();
    world.attach_body(knight, body).unwrap();
    world.play(knight, "slide", Play { speed: 8.0, ..ONCE }).unwrap();
    assert_near(world.physics_mut().move_character(body, Vec3::X * 0.1).unwrap().moved, Vec3::X * 0.1);
    assert_colliders_follow_nodes(&world);

    let physics = world.physics_mut();
    let ball =
        physics.create_body(BodyDesc { gravity_scale: 0.0, ..BodyDesc::DYNAMIC }, Vec3::new(1.2, 1.4, 0.0)).unwrap();
    physics.add_collider(Some(ball), ShapeDesc::Sphere { radius: 0.3 }, ColliderDesc::default()).unwrap();
    steps(&mut world, 14);
    let speed = world.physics().motion(ball).unwrap().linear_velocity.y;
    assert!((speed - 8.0).abs() < 0.5, "{speed}");
}

#[test]
fn a_flag_that_changes_hands_inside_a_trigger_does_not_cross_it() {
    let mut world = World::new();
    let zone = ColliderDesc { sensor: true, ..ColliderDesc::default() };
    world.physics_mut().add_collider(None, ShapeDesc::cube(10.0), zone).unwrap();
    let flag = world.spawn(&slab(None).build().unwrap(), Vec3::ZERO).unwrap();
    let mut crossings = Vec::new();
    for name in ["First", "Second"] {
        let bearer = world.create_node(name, Vec3::ZERO).unwrap();
        let body = world.physics_mut().create_body(BodyDesc::KINEMATIC, Vec3::ZERO).unwrap();
        world.attach_body(bearer, body).and(world.set_parent(flag, Some(bearer))).unwrap();
        world.step();
        crossings.extend(world.events().map(|event| event.what));
    }
    assert_eq!(crossings, [What::Entered]);
}

#[test]
fn a_deck_stops_when_its_ship_loses_its_body() {
    let mut world = World::new();
    let sinking = ship(BodyDesc { mass: Some(1.0), ..BodyDesc::DYNAMIC }, Some(BodyDesc::KINEMATIC));
    let root = world.spawn(&sinking, Vec3::ZERO).unwrap();
    world.play(root, "slide", Play { speed: 0.0, ..ONCE }).unwrap();
    steps(&mut world, 30);
    let mut bodiless = asset::Scene::clone(&sinking);
    bodiless.nodes[0].body = None;
    world.replace_template(root, &Template::new(bodiless).unwrap()).unwrap();
    steps(&mut world, 30);
}
