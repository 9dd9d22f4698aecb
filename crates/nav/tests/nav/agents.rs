use ridge_data::{AgentHandle, ErrorKind, NavMapHandle, Vec2, Vec3};
use ridge_nav::*;

use crate::sites::*;

fn state(nav: &NavServer, agent: AgentHandle) -> AgentState {
    *nav.agent_state(agent).unwrap()
}

/// Checks that all are on the mesh, and returns how far each is from its nearest.
fn spacings(nav: &NavServer, map: NavMapHandle) -> Vec<f32> {
    let places: Vec<_> = nav.agents().map(|agent| state(nav, agent).position).collect();
    let spacing = |(at, &place): (usize, &Vec3)| {
        assert_near(nav.closest_point(map, place, 1.0).unwrap(), place, 0.01);
        let others = places.iter().enumerate().filter(|other| other.0 != at);
        others.map(|other| other.1.distance(place)).fold(f32::MAX, f32::min)
    };
    places.iter().enumerate().map(spacing).collect()
}

#[test]
fn an_agent_alone_takes_about_as_long_as_its_path() {
    for seed in seeds(2) {
        let ((mut nav, map), mut random) = (Site::town(seed).0.serve(), fastrand::Rng::with_seed(seed));
        for _ in 0..40 {
            let mut point = || nav.closest_point(map, at(random.f32() - 0.5, random.f32() - 0.5) * 58.0, 9.0).unwrap();
            let (from, to) = (point(), point());
            let Ok(path) = nav.find_path(map, from, to) else { continue };
            let agent = send(&mut nav, map, from, to);
            let seconds = settle(&mut nav, 9999, |_| {}) as f32 * TICK;
            assert!(seconds < path.length() / 3.5 * 1.03 + 0.15, "seed {seed}: {seconds} s for {path:?}");
            assert_near(state(&nav, agent).position, to, 0.06);
            nav.free_agent(agent).unwrap();
        }
    }
}

#[test]
fn two_who_meet_head_on_pass_each_other_and_one_who_stands() {
    let (mut nav, map) = Site::floor(30.0).serve();
    let stander = nav.create_agent(map, AgentDesc::default(), at(-4.0, 0.0)).unwrap();
    let walkers = [8.0, -8.0].map(|x| send(&mut nav, map, at(x, 0.0), at(-x, 0.0)));
    let ticks = settle(&mut nav, 330, |nav| assert!(spacings(nav, map).iter().all(|&spacing| spacing > 0.77)));
    assert_eq!(walkers.map(|agent| state(&nav, agent).status), [AgentStatus::Arrived; 2], "after {ticks} ticks");
    assert_near(state(&nav, stander).position, at(-4.0, 0.0), 0.01);
    assert!(state(&nav, walkers[0]).facing.x < -0.9);
}

fn cross_doorway(both_ways: bool) {
    let (mut nav, map) = Site::rooms(50.0, 2.0, &[0.0]).serve();
    for number in 0..200 {
        let (side, place) = (
            if both_ways && number % 2 == 1 { -1.0 } else { 1.0 },
            at((number / 15) as f32, (number % 15) as f32 - 7.0),
        );
        let from = (place * 1.2 + Vec3::X * 6.0) * Vec3::new(-side, 0.0, 1.0);
        send(&mut nav, map, from, (place * 1.5 + Vec3::X * 4.0) * Vec3::new(side, 0.0, 1.0));
    }
    let (mut tick, mut samples) = (0, Vec::new());
    let ticks = settle(&mut nav, 60 * 400, |nav| {
        tick += 1;
        samples.extend(if tick % 20 == 0 { spacings(nav, map) } else { Vec::new() });
    });
    for agent in nav.agents().map(|agent| state(&nav, agent)) {
        assert_near(agent.position, agent.goal.unwrap(), 0.06);
    }
    let crushed = samples.iter().filter(|&&spacing| spacing < 0.4).count() as f32 / samples.len() as f32;
    println!(
        "all arrived in {} s, and were nearer than one radius for {:.2}% of the time",
        ticks / 60,
        100.0 * crushed
    );
    assert!(crushed < if both_ways { 0.15 } else { 0.01 }, "{crushed}");
}

#[test]
fn two_hundred_cross_a_doorway() {
    cross_doorway(false);
}

#[test]
fn two_hundred_cross_a_doorway_from_both_sides() {
    cross_doorway(true);
}

#[test]
fn a_crowd_with_one_goal_gathers_round_it_and_comes_to_rest() {
    let (mut nav, map) = Site::floor(40.0).serve();
    let agents: Vec<_> =
        (0..30).map(|at| send(&mut nav, map, Vec3::new(-15.0, 0.0, at as f32 - 15.0), Vec3::X * 5.0)).collect();
    settle(&mut nav, 900, |_| {});
    assert!(agents.iter().all(|&agent| state(&nav, agent).position.distance(Vec3::X * 5.0) < 8.0));
    let spacings = spacings(&nav, map);
    assert!(spacings.iter().filter(|&&spacing| spacing > 0.6).count() >= 26, "{spacings:.2?}");
}

#[test]
fn agents_on_one_spot_part_the_same_way_in_every_process() {
    let (mut nav, map) = Site::floor(30.0).serve();
    (0..6).for_each(|_| _ = send(&mut nav, map, Vec3::ZERO, at(12.0, 0.0)));
    (0..90).for_each(|_| nav.step(TICK));
    let (spacings, line) = (spacings(&nav, map), format!("checksum {:x}", nav.checksum()));
    assert!(spacings.iter().all(|&spacing| spacing > 0.7), "{spacings:?}");
    if std::env::var_os("RIDGE_CHILD").is_some() {
        return println!("{line}");
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["agents_on_one_spot", "--nocapture"]).env("RIDGE_CHILD", "1").output().unwrap().stdout;
    assert!(String::from_utf8(output).unwrap().contains(&line));
}

#[test]
fn an_agent_takes_links_and_thinks_again_when_its_map_changes() {
    let (mut nav, map) = Site::rooms(30.0, 2.0, &[0.0]).region("gate", [-1.0, -1.5], [1.0, 1.5]).serve();
    let agent = send(&mut nav, map, at(-9.0, 0.0), at(9.0, 0.0));
    (0..30).for_each(|_| nav.step(TICK));
    nav.edit_region(map, "gate", |gate| gate.enabled = false).unwrap();
    let goal = state(&nav, agent).goal.unwrap();
    assert!(matches!(nav.set_goal(agent, goal), Err(NavError::Unreachable { .. })));
    settle(&mut nav, 5, |_| {});
    assert_eq!(state(&nav, agent).status, AgentStatus::Unreachable);
    assert!(matches!(nav.set_goal(agent, at(5.0, 5.0)), Err(NavError::Unreachable { .. })));

    let link = nav.create_link(map, LinkDesc::new(at(-2.0, 8.0), at(2.0, 8.0))).unwrap();
    assert!((0..600).any(|_| (nav.step(TICK), state(&nav, agent).status).1 == AgentStatus::Crossing(link)));
    nav.free_link(link).unwrap();
    settle(&mut nav, 600, |_| {});
    assert_near(state(&nav, agent).position, at(9.0, 0.0), 0.06);

    // The mesh shrinks from under it, and grows back.
    nav.set_goal(agent, at(3.0, 3.0)).and(nav.set_mesh(map, Site::floor(8.0).bake())).unwrap();
    settle(&mut nav, 5, |_| {});
    assert_eq!(state(&nav, agent).status, AgentStatus::OffMesh);
    nav.set_mesh(map, Site::floor(20.0).bake()).unwrap();
    settle(&mut nav, 600, |_| {});
    assert_near(state(&nav, agent).position, at(3.0, 3.0), 0.06);
    assert!(nav.free_map(map).unwrap_err().to_string().contains("1 agents"));
}

#[test]
fn agents_on_different_floors_ignore_each_other() {
    let (mut nav, map) = Site::floor(30.0).block([-10.0, 2.8, -5.0], [10.0, 3.0, 5.0]).serve();
    let walkers =
        [(8.0, 0.0), (-8.0, 3.0)].map(|(x, y)| send(&mut nav, map, Vec3::new(x, y, 1.0), Vec3::new(-x, y, 1.0)));
    settle(&mut nav, 300, |nav| {
        assert!(walkers.iter().all(|&agent| (state(nav, agent).position.z - 1.0).abs() < 0.01))
    });
    assert_near(state(&nav, walkers[1]).position, Vec3::new(8.0, 3.0, 1.0), 0.06);
}

#[test]
fn an_agent_is_turned_on_the_spot_and_the_turn_is_rewound() {
    let (mut nav, map) = Site::floor(10.0).serve();
    let agent = nav.create_agent(map, AgentDesc::default(), at(1.0, 2.0)).unwrap();
    settle(&mut nav, 5, |_| {});
    let before = state(&nav, agent);
    let snapshot = nav.snapshot();
    let checksum = nav.checksum();

    for facing in [Vec2::ZERO, Vec2::NAN, Vec2::INFINITY] {
        assert_eq!(nav.turn_agent(agent, facing).unwrap_err().kind(), ErrorKind::BadArgument);
        assert_eq!(nav.checksum(), checksum);
    }
    nav.turn_agent(agent, Vec2::new(3.0, 4.0)).unwrap();
    settle(&mut nav, 5, |_| {});
    let turned = state(&nav, agent);
    assert!(turned.facing.abs_diff_eq(Vec2::new(0.6, 0.8), 1e-6), "{turned:?}");
    assert_eq!(AgentState { facing: before.facing, ..turned }, before);
    assert_ne!(nav.checksum(), checksum);

    nav.restore(&snapshot);
    assert_eq!(state(&nav, agent), before);
    nav.free_agent(agent).unwrap();
    assert_eq!(nav.turn_agent(agent, Vec2::X).unwrap_err().kind(), ErrorKind::StaleHandle);
}
