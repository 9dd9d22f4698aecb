use std::collections::{BTreeMap, BTreeSet};

use ridge3d::*;

use crate::model::colliders::assert_colliders_follow_nodes;
use crate::scene::*;

/// Each node's parent and its offset from that.
type Model = BTreeMap<NodeHandle, (Option<NodeHandle>, Vec3)>;

fn lineage(model: &Model, node: NodeHandle) -> Vec<NodeHandle> {
    std::iter::successors(Some(node), |node| model[node].0).collect()
}

fn position(model: &Model, node: NodeHandle) -> Vec3 {
    lineage(model, node).iter().map(|node| model[node].1).sum()
}

#[test]
fn the_hierarchy_agrees_with_a_plain_model() {
    let block = SceneBuilder::new("block").collider(ShapeDesc::cube(1.0), ColliderDesc::default()).build().unwrap();
    for seed in seeds(20) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new();
        let mut model = Model::new();
        let mut kept = vec![(world.snapshot(), model.clone())];
        for _ in 0..300 {
            let offset = Vec3::new(random.i8(..).into(), random.i8(..).into(), 0.0);
            let [node, other] = [(); 2].map(|()| random.choice(model.keys().copied()));
            match (random.u8(..12), node) {
                (0..3, _) | (_, None) => {
                    model.insert(world.create_node("", offset).unwrap(), (None, offset));
                }
                (3, _) => {
                    let root = world.spawn(&block, offset).unwrap();
                    model.insert(root, (None, offset));
                    model.insert(world.children(root).unwrap().next().unwrap(), (Some(root), Vec3::ZERO));
                }
                (4..8, Some(node)) => {
                    let parent = other.filter(|_| random.u8(..5) > 0);
                    let circular = parent.is_some_and(|parent| lineage(&model, parent).contains(&node));
                    assert_eq!(world.set_parent(node, parent).is_err(), circular);
                    assert_colliders_follow_nodes(&world);
                    if !circular {
                        world.set_transform(node, offset).unwrap();
                        model.insert(node, (parent, offset));
                    }
                }
                (8, Some(node)) => {
                    world.despawn(node).unwrap();
                    let before = model.clone();
                    model.retain(|&other, _| !lineage(&before, other).contains(&node));
                }
                (9, _) => kept.push((world.snapshot(), model.clone())),
                (10, _) => {
                    let (snapshot, then) = random.choice(&kept).unwrap();
                    world.restore(snapshot);
                    model = then.clone();
                }
                _ => world.compact(),
            }
            assert_colliders_follow_nodes(&world);
            assert_eq!(world.nodes().collect::<BTreeSet<_>>(), model.keys().copied().collect());
            for (&node, &(parent, _)) in &model {
                assert_eq!(world.parent(node).unwrap(), parent);
                assert_eq!(world.world_transform(node).unwrap().translation, position(&model, node));
                let children = model.iter().filter(|entry| entry.1.0 == Some(node)).map(|entry| *entry.0);
                assert_eq!(world.children(node).unwrap().collect::<BTreeSet<_>>(), children.collect());
            }
        }
    }
}

#[test]
fn names_and_paths_rewind() {
    let mut world = busy();
    let (second, before) = (world.find("Crate 1").unwrap(), world.snapshot());
    let tag = world.find("Crate 1/Cube/Tag").unwrap();
    assert_eq!(world.find_in(second, "Tag").unwrap(), tag);
    world.set_name(second, "Box").unwrap();
    assert_refused(world.find("Crate 1"), "Crate 1");
    assert_eq!(world.find("Box/Cube/Tag").unwrap(), tag);
    world.restore(&before);
    assert_eq!(world.find("Crate 1").unwrap(), second);
    assert_refused(world.find("Box"), "Box");
}

#[test]
fn a_node_with_a_body_has_one_pose() {
    let mut world = with_floor();
    world.spawn(&cube(), Vec3::Y * 3.0).unwrap();
    let node = world.find("Cube").unwrap();
    let body = world.body(node).unwrap();
    world.physics_mut().set_pose(body, Vec3::splat(5.0)).unwrap();
    assert_near(place(&world, "Tag"), Vec3::new(5.0, 6.0, 5.0));
    world.set_transform(node, Vec3::X).unwrap();
    assert_near(world.physics().motion(body).unwrap().pose.translation, Vec3::new(1.0, 3.0, 0.0));
    run(&mut world, 120);
    assert_near(place(&world, "Cube"), Vec3::new(1.0, 0.5, 0.0));
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut world = busy();
    let (before, node) = (world.checksum(), world.find("Crate 0").unwrap());
    assert!(world.spawn(&cube(), Vec3::NAN).is_err());
    assert!(world.spawn(&pendulum(), Vec3::splat(f32::MAX)).is_err());
    assert!(world.spawn_keyed(&cube(), Vec3::ZERO, Key(1, 0)).is_err());
    assert!(world.set_transform(node, Vec3::INFINITY).is_err());
    assert!(world.insert(node, 5u8).is_err());
    assert!(world.register::<u8>("health").is_err());
    assert_eq!(world.checksum(), before);
}

#[test]
fn despawning_everything_leaves_nothing() {
    let mut world = busy();
    for node in world.nodes().filter(|&node| world.parent(node).unwrap().is_none()).collect::<Vec<_>>() {
        world.despawn(node).unwrap();
    }
    world.step();
    assert!(world.leaks().is_empty(), "{}", world.leaks());
    assert_eq!(world.each::<Health>().unwrap().count(), 0);
}

#[test]
fn a_root_stands_for_its_only_body_and_mistakes_say_what_to_do() {
    let mut world = registered();
    let root = world.spawn(&cube(), Vec3::ZERO).unwrap();
    assert_eq!(world.body(root).unwrap(), world.body(world.find("Cube").unwrap()).unwrap());
    let pair = SceneBuilder::new("pair")
        .node("A", Vec3::X)
        .body(BodyDesc::DYNAMIC)
        .node("B", Vec3::Y)
        .body(BodyDesc::DYNAMIC)
        .build();
    let pair = world.spawn(&pair.unwrap(), Vec3::ZERO).unwrap();
    assert_refused(world.body(pair), "several bodies");
    assert_refused(world.resource::<Health>(), "registered as a component");
    world.despawn(root).unwrap();
    let error = world.despawn(root).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}
