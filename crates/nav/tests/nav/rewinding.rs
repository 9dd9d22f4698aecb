use ridge_data::{ContentHash, NavMapHandle, Vec3};
use ridge_nav::*;

use crate::sites::*;

fn meshes() -> [NavMesh; 2] {
    let site = |side| Site::rooms(side, 2.0, &[0.0]).region("gate", [-1.0, -1.5], [1.0, 1.5]);
    [site(16.0).ramp(at(1.0, 5.0), Vec3::new(7.0, 3.0, 5.0)).bake(), site(8.0).bake()]
}

/// Makes a call that depends only on the seed and the state. One that is refused must change nothing.
fn random_call(nav: &mut NavServer, map: NavMapHandle, meshes: &[NavMesh], seed: u64) {
    let (mut random, before) = (fastrand::Rng::with_seed(seed), nav.checksum());
    let [from, to] = [(); 2].map(|()| at(random.i8(-10..10).into(), random.i8(-10..10).into()));
    let agent = random.choice(nav.agents().collect::<Vec<_>>()).unwrap_or_default();
    let link = random.choice(nav.links(map).collect::<Vec<_>>()).unwrap_or_default();
    let outcome = match random.u8(..40) {
        0..6 => nav.create_agent(map, AgentDesc::default(), from).map(drop),
        6..16 => nav.set_goal(agent, to),
        16 => nav.stop_agent(agent),
        17 => nav.teleport_agent(agent, to),
        18 => nav.free_agent(agent),
        19 => nav.edit_agent(agent, |desc| (desc.radius, desc.speed) = (random.f32(), random.f32() * 30.0)),
        20 | 21 => nav.create_link(map, LinkDesc { two_way: random.bool(), ..LinkDesc::new(from, to) }).map(drop),
        22 => nav.edit_link(link, |link| link.enabled ^= true),
        23 => nav.free_link(link),
        24 => nav.edit_region(map, "gate", |gate| gate.enabled ^= true),
        25 => nav.set_mesh(map, random.choice(meshes).unwrap().clone()),
        _ => {
            for _ in 0..random.u8(..20) {
                nav.step(TICK);
            }
            return;
        }
    };
    assert!(outcome.is_ok() || nav.checksum() == before, "{outcome:?} changed something");
}

fn load(bytes: &[u8], tick: u64, meshes: &[NavMesh]) -> Option<NavServer> {
    let mesh = |hash| meshes.iter().find(|mesh| mesh.hash() == hash).cloned();
    NavServer::load(postcard::from_bytes(bytes).ok()?, tick, mesh).ok()
}

#[test]
fn rollbacks_and_saves_end_where_a_straight_run_does() {
    let meshes = meshes();
    for seed in seeds(20) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut straight = NavServer::new();
        let mut nav = NavServer::new();
        let [map, _] = [&mut straight, &mut nav].map(|nav| nav.create_map(Some(meshes[0].clone())).unwrap());
        for call in 0..300 {
            if random.u8(..4) == 0 {
                let before = nav.snapshot();
                for _ in 0..random.u8(..6) {
                    random_call(&mut nav, map, &meshes, random.u64(..));
                }
                nav.restore(&before);
            } else if random.u8(..9) == 0 {
                nav = load(&postcard::to_vec(&nav.save()).unwrap(), nav.tick(), &meshes).unwrap();
            }
            random_call(&mut straight, map, &meshes, seed << 16 | call);
            random_call(&mut nav, map, &meshes, seed << 16 | call);
            assert_eq!(nav.checksum(), straight.checksum(), "seed {seed}, call {call}");
        }
        // Whatever was done to them, all get somewhere or give up.
        for agent in nav.agents().collect::<Vec<_>>() {
            nav.edit_agent(agent, |desc| desc.speed = 4.0).unwrap();
        }
        settle(&mut nav, 6000, |_| {});
    }
}

#[test]
fn a_forged_save_is_refused_or_steps_without_a_panic() {
    let (meshes, mut nav, mut opened) = (meshes(), NavServer::new(), 0);
    let map = nav.create_map(Some(meshes[0].clone())).unwrap();
    (0..60).for_each(|call| random_call(&mut nav, map, &meshes[..1], call));
    let save = postcard::to_vec(&nav.save()).unwrap();
    for seed in seeds(3000) {
        let (mut forged, mut random) = (save.clone(), fastrand::Rng::with_seed(seed));
        forged[random.usize(..save.len())] = if random.bool() { random.u8(..8) } else { random.u8(..) };
        if let Some(mut nav) = load(&forged, 0, &meshes) {
            (0..8).for_each(|call| random_call(&mut nav, map, &meshes, seed << 8 | call));
            opened += 1;
        }
    }
    assert!(opened > 0);
}

/// The figures are those of the first release. If one changes, old saves or recordings no longer open or replay.
#[test]
fn meshes_checksums_and_saves_keep_their_bits() {
    let meshes = meshes();
    assert_eq!(NavMesh::hash_of(meshes[0].desc()), meshes[0].hash());
    let mut checksums = Vec::new();
    let mut saves = Vec::new();
    for seed in 0..6 {
        let mut nav = NavServer::new();
        let map = nav.create_map(Some(meshes[0].clone())).unwrap();
        for call in 0..600 {
            random_call(&mut nav, map, &meshes, seed << 16 | call);
            checksums.push(nav.checksum());
            saves.extend(postcard::to_vec(&nav.save()).unwrap());
        }
    }

    // A crowd in a town, half of which shares one goal, covers avoidance and paths over several tiles.
    let (mut nav, map) = Site::town(1).0.region("mud", [-9.0, -9.0], [4.0, 4.0]).serve();
    nav.edit_region(map, "mud", |mud| mud.cost = 3.0).unwrap();
    for number in 0..80 {
        let place = at((number % 9) as f32, (number / 9) as f32);
        let goal = if number % 2 == 0 { at(12.0, 12.0) } else { at(20.0, 20.0) - place * 5.0 };
        let [from, to] = [place - at(15.0, 15.0), goal].map(|point| nav.closest_point(map, point, 9.0).unwrap());
        let agent = nav.create_agent(map, AgentDesc::default(), from).unwrap();
        checksums.push(nav.set_goal(agent, to).is_ok().into());
    }
    for _ in 0..1200 {
        nav.step(TICK);
        checksums.push(nav.checksum());
    }

    let found = [ContentHash::of(&checksums), ContentHash::of_bytes(&saves)].map(|hash| hash.to_string());
    assert_eq!(found, ["222b5ee7ae4a8d78b66ad9a05b674142", "d12c5fc841f0f089b000698df2cf36a7"]);
}
