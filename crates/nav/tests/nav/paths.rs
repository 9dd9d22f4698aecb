use ridge_data::Vec3;
use ridge_nav::*;

use crate::sites::*;

#[test]
fn a_path_in_the_open_is_straight_across_any_tiles() {
    let ((nav, map), mut random) = (Site::floor(120.0).serve(), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let [from, to] = [(); 2].map(|()| at(random.f32() - 0.5, random.f32() - 0.5) * 110.0);
        let path = nav.find_path(map, from, to).unwrap();
        assert!(path.length() < from.distance(to) + 0.01, "{path:?}");
        assert_eq!(nav.cast_ray(map, from, to).unwrap().wall, None);
    }
}

/// The shortest way round boxes that are grown by the radius, through the graph of their corners.
fn shortest(blocks: &[[Vec3; 2]], from: Vec3, to: Vec3) -> f32 {
    let grown = |by: f32| blocks.iter().map(move |&[min, max]| ridge_data::Bounds { min, max }.grown(by));
    let corners = grown(0.6).flat_map(|bounds| [0, 1, 4, 5].map(|at| bounds.corners()[at].with_y(0.0)));
    let points: Vec<_> =
        [from, to].into_iter().chain(corners.filter(|corner| corner.abs().max_element() < 29.3)).collect();
    let sees = |a: usize, b: usize| {
        let margin = if a.min(b) < 2 { 0.2 } else { 0.59 };
        grown(margin).all(|bounds| bounds.ray_entry(points[a], points[b] - points[a]).is_none_or(|entry| entry > 1.0))
    };
    let (mut distances, mut open): (_, Vec<_>) = (vec![f32::INFINITY; points.len()], (0..points.len()).collect());
    distances[0] = 0.0;
    while let Some(at) = (0..open.len()).min_by(|&a, &b| distances[open[a]].total_cmp(&distances[open[b]])) {
        let nearest = open.swap_remove(at);
        for &next in &open {
            let distance = distances[nearest] + points[nearest].distance(points[next]);
            if distance < distances[next].min(distances[1]) && sees(nearest, next) {
                distances[next] = distance;
            }
        }
    }
    distances[1]
}

#[test]
fn paths_in_a_town_miss_every_block_and_are_nearly_the_shortest() {
    for seed in seeds(2) {
        let ((site, blocks), mut random) = (Site::town(seed), fastrand::Rng::with_seed(seed));
        let ((nav, map), mut sums) = (site.serve(), [0.0; 2]);
        for _ in 0..40 {
            let mut point = || nav.closest_point(map, at(random.f32() - 0.5, random.f32() - 0.5) * 58.0, 9.0).unwrap();
            let (from, to) = (point(), point());
            let best = if from.y.max(to.y) < 1.0 { shortest(&blocks, from, to) } else { continue };
            let Ok(path) = nav.find_path(map, from, to) else {
                assert!(best.is_infinite(), "seed {seed}: no path from {from} to {to}");
                continue;
            };
            for (&[a, b], &[min, max]) in
                path.points.array_windows().flat_map(|leg| blocks.iter().map(move |block| (leg, block)))
            {
                let entry = ridge_data::Bounds { min, max }.grown(0.1).ray_entry(a, b - a);
                assert!(entry.is_none_or(|entry| entry > 1.0), "seed {seed}: {a} to {b} cuts {min} to {max}");
            }
            sums = if best.is_finite() { [sums[0] + path.length(), sums[1] + best] } else { sums };
        }
        assert!(sums[0] < 1.02 * sums[1], "seed {seed}: {sums:?}");
    }
}

#[test]
fn floors_above_one_another_are_kept_apart() {
    let upstairs = Vec3::new(4.0, 3.0, 0.0);
    let (nav, map) =
        Site::floor(30.0).block([0.0, 2.8, -5.0], [10.0, 3.0, 5.0]).ramp(at(-8.0, 0.0), Vec3::Y * 3.0).serve();
    for (height, floor) in [(0.5, 0.0), (2.0, 3.0), (4.5, 3.0)] {
        assert_near(nav.closest_point(map, upstairs.with_y(height), 2.0).unwrap(), upstairs.with_y(floor), 0.01);
    }
    let path = nav.find_path(map, upstairs.with_y(0.0), upstairs).unwrap();
    assert!(path.points.iter().any(|point| point.x < -6.0) && path.length() > 20.0, "{path:?}");

    let [above, below] = [upstairs, upstairs.with_y(0.0)].map(|from| nav.cast_ray(map, from, at(4.0, 9.0)).unwrap());
    assert_near(above.point, Vec3::new(4.0, 3.0, 4.5), 0.15);
    assert_near(above.wall.unwrap(), Vec3::NEG_Z, 0.05);
    assert_eq!((below.wall, below.point.round()), (None, at(4.0, 9.0)));
}

#[test]
fn not_ready_off_the_mesh_and_unreachable_are_different_answers() {
    let (mut nav, (from, to)) = (NavServer::new(), (at(-5.0, 0.0), at(5.0, 0.0)));
    let map = nav.create_map(None).unwrap();
    let link = nav.create_link(map, LinkDesc { enabled: false, ..LinkDesc::new(from, to) }).unwrap();
    assert_eq!(nav.find_path(map, from, to), Err(NavError::NotReady(map)));
    nav.set_mesh(map, Site::rooms(20.0, 0.0, &[]).bake()).unwrap();
    assert!(matches!(nav.find_path(map, from, to), Err(NavError::Unreachable { .. })));
    assert!(matches!(nav.find_path(map, from, to * 9.0), Err(NavError::OffMesh { .. })));
    assert!(matches!(nav.find_path(map, from, Vec3::NAN), Err(NavError::Invalid(_))));
    nav.edit_link(link, |link| link.enabled = true).unwrap();
    assert_eq!(nav.find_path(map, from, to).unwrap().links, [(1, link)]);
    nav.free_map(map).unwrap();
    assert!(matches!(nav.find_path(map, from, to), Err(NavError::Handle(_))) && nav.leaks().is_empty());
}

#[test]
fn regions_and_links_take_effect_at_once() {
    let (mut nav, map) = Site::rooms(30.0, 2.0, &[0.0, 10.0]).region("gate", [-1.0, -1.5], [1.0, 1.5]).serve();
    let (from, to) = (at(-5.0, 0.0), at(5.0, 0.0));
    let lengths = |nav: &NavServer| {
        [(from, to), (to, from)].map(|(from, to)| nav.find_path(map, from, to).unwrap().length().round())
    };
    assert_eq!((nav.region_at(map, Vec3::ZERO), nav.region_at(map, to)), (Ok(Some("gate")), Ok(None)));
    for (cost, enabled, length) in [(3.0, true, 10.0), (20.0, true, 22.0), (1.0, true, 10.0), (1.0, false, 22.0)] {
        nav.edit_region(map, "gate", |region| *region = Region { cost, enabled }).unwrap();
        assert_eq!((lengths(&nav), nav.cast_ray(map, from, to).unwrap().wall.is_none()), ([length; 2], enabled));
    }

    let link = nav.create_link(map, LinkDesc::new(at(-2.0, 0.0), at(2.0, 0.0))).unwrap();
    assert_eq!(lengths(&nav), [10.0, 22.0]);
    nav.edit_link(link, |link| link.two_way = true).unwrap();
    assert_eq!(lengths(&nav), [10.0; 2]);
    nav.edit_link(link, |link| link.cost = 9.0).unwrap();
    assert_eq!(lengths(&nav), [22.0; 2]);

    let checksum = nav.checksum();
    assert!(nav.edit_region(map, "gat", |_| {}).unwrap_err().to_string().contains("[\"gate\"]"));
    assert!(nav.edit_region(map, "gate", |region| region.cost = 0.0).is_err());
    assert!(matches!(nav.edit_link(link, |link| link.ends[1].x = 99.0), Err(NavError::OffMesh { .. })));
    assert_eq!(nav.checksum(), checksum);
}
