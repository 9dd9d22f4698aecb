use ridge_data::{Bounds, MeshDesc, NavMeshDesc, NavPolygon, Vec3};
use ridge_nav::*;

use crate::sites::*;

fn reaches(site: Site, to: Vec3) -> bool {
    let (nav, map) = site.serve();
    nav.find_path(map, at(-8.0, 0.0), to).is_ok_and(|path| path.points.last().unwrap().distance(to) < 0.2)
}

#[test]
fn the_radius_height_step_and_slope_decide_what_is_walkable() {
    let with = |desc: BakeDesc, site: Site| Site(site.0, desc);
    let door = || Site::rooms(20.0, 1.3, &[0.0]);
    assert!(reaches(door(), at(8.0, 0.0)));
    assert!(!reaches(with(BakeDesc { radius: 0.7, ..Default::default() }, door()), at(8.0, 0.0)));

    let lintel = || Site::floor(20.0).block([-1.0, 2.0, -10.0], [1.0, 3.0, 10.0]);
    assert!(reaches(lintel(), at(8.0, 0.0)));
    assert!(!reaches(with(BakeDesc { height: 2.1, ..Default::default() }, lintel()), at(8.0, 0.0)));

    let (kerb, top) = (|| Site::floor(20.0).block([0.0, 0.0, -10.0], [10.0, 0.35, 10.0]), Vec3::new(8.0, 0.35, 0.0));
    assert!(reaches(kerb(), top));
    assert!(!reaches(with(BakeDesc { step: 0.25, ..Default::default() }, kerb()), top));

    let hill =
        || Site::floor(20.0).ramp(at(-4.0, 0.0), Vec3::new(1.0, 4.0, 0.0)).block([1.0, 3.9, -3.0], [9.0, 4.0, 3.0]);
    assert!(reaches(hill(), Vec3::new(6.0, 4.0, 0.0)));
    assert!(!reaches(with(BakeDesc { slope: 0.6, ..Default::default() }, hill()), Vec3::new(6.0, 4.0, 0.0)));
}

#[test]
fn the_mesh_lies_on_the_ground_and_not_inside_solids() {
    let (nav, map) = Site::floor(40.0)
        .block([-15.0, -0.5, -15.0], [-5.0, 9.0, -5.0])
        .ramp(at(2.0, 0.0), Vec3::new(12.0, 3.0, 0.0))
        .serve();
    assert_near(nav.closest_point(map, Vec3::new(3.0, 1.0, 9.0), 2.0).unwrap(), at(3.0, 9.0), 0.01);
    assert_near(nav.closest_point(map, Vec3::new(9.0, 2.5, 0.0), 2.0).unwrap(), Vec3::new(9.0, 2.1, 0.0), 0.15);
    assert_near(nav.closest_point(map, at(25.0, 9.0), 9.0).unwrap(), at(19.5, 9.0), 0.2);
    assert_eq!(
        nav.closest_point(map, at(-10.0, -10.0), 4.0),
        Err(NavError::OffMesh { point: at(-10.0, -10.0), reach: 4.0 })
    );
}

#[test]
fn a_lone_pillar_is_never_covered() {
    for seed in seeds(12) {
        let mut random = fastrand::Rng::with_seed(seed);
        let pillars = [(); 3].map(|()| at(random.f32(), random.f32()) * 14.0 + at(1.5, 1.5));
        let stand = |site: Site, foot: &Vec3| {
            site.block([foot.x - 0.05, 0.0, foot.z - 0.05], [foot.x + 0.05, 3.0, foot.z + 0.05])
        };
        let (nav, map) = pillars.iter().fold(Site::floor(36.0), stand).serve();
        assert!(
            pillars.iter().all(|&foot| nav.closest_point(map, foot, 2.0).unwrap().distance(foot) > 0.25),
            "seed {seed}"
        );
    }
}

#[test]
fn a_bake_reports_progress_and_always_gives_the_same_mesh() {
    let Site(ground, desc) = Site::town(1).0;
    let bake = ground.clone().bake(desc.clone());
    drop(ground.clone().bake(desc.clone()));
    while !bake.is_finished() {
        std::thread::yield_now();
    }
    assert_eq!(bake.progress(), ridge_data::Progress { done: 16, total: 16 });
    assert_eq!(bake.wait().unwrap().hash(), ground.bake(desc).wait().unwrap().hash());
}

#[test]
fn bad_input_is_refused_and_no_ground_gives_an_empty_mesh() {
    let refusal = |Site(ground, desc): Site| ground.bake(desc).wait().unwrap_err().to_string();
    assert!(refusal(Site(Ground::default(), BakeDesc { radius: f32::NAN, ..Default::default() })).contains("radius"));
    assert!(refusal(Site::floor(20_000.0)).contains("set bounds"));
    let mut broken = Site::default();
    broken.0.add(&MeshDesc { indices: Some(vec![0, 1, 2]), ..Default::default() }, Default::default(), false);
    assert!(refusal(broken).contains("coordinate"));

    let bounds = Some(Bounds::around(Vec3::ZERO, Vec3::splat(5.0)));
    let (nav, map) = Site(Site::floor(20_000.0).0, BakeDesc { bounds, ..Default::default() }).serve();
    assert_near(nav.closest_point(map, at(50.0, 0.0), 99.0).unwrap(), at(4.7, 0.0), 0.3);
    let (nav, map) = Site::default().serve();
    assert!(matches!(nav.closest_point(map, Vec3::ZERO, 1e9), Err(NavError::OffMesh { .. })));

    let dart = NavPolygon { corners: [0, 1, 2, 3].into_iter().collect(), ..Default::default() };
    let vertices = vec![at(0.0, 0.0), at(2.0, 1.0), at(0.0, 2.0), at(1.0, 1.0)];
    let desc = NavMeshDesc { vertices, polygons: vec![dart], ..Default::default() };
    assert!(NavMesh::new(desc).unwrap_err().to_string().contains("polygon 0 is not convex"));
}

#[test]
fn heaps_of_tilted_blocks_bake() {
    for seed in seeds(6) {
        let (mut site, mut random) = (Site::floor(30.0), fastrand::Rng::with_seed(seed));
        let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32());
        for _ in 0..80 {
            let turn = ridge_data::Quat::from_scaled_axis(vector() * Vec3::new(0.6, 6.0, 0.6));
            let place =
                ridge_data::Affine3A::from_rotation_translation(turn, (vector() - 0.5) * Vec3::new(28.0, 5.0, 28.0));
            site.0.add(&MeshDesc::cuboid(vector() * Vec3::new(6.0, 1.0, 6.0) + 0.1), place, true);
        }
        let polygons = site.0.bake(site.1).wait().map(|mesh| mesh.desc().polygons.len());
        assert!(polygons.as_ref().is_ok_and(|&polygons| polygons > 50), "seed {seed}: {polygons:?}");
    }
}
