use ridge_data::*;
use ridge_render::*;

use crate::studio::*;

/// Each at the centre of a pixel of its own.
fn points(count: usize) -> MeshDesc {
    let positions = (0..count).map(|at| Vec3::new((at % 8) as f32 + 0.25, (at / 8) as f32 + 0.25, 0.0) / 8.0).collect();
    MeshDesc { topology: Topology::Points, positions, ..MeshDesc::default() }
}

#[test]
fn points_go_from_64_to_1_to_64_with_and_without_frames_between() {
    let mut studio = Studio::new();
    let mesh = studio.add(points(64), unlit(WHITE), Vec3::ZERO).1.mesh;
    for frames_between in [true, false] {
        assert_eq!(studio.shoot().lit_pixels(), 64);
        studio.server.resize_mesh(mesh, 1, None).unwrap();
        assert!(!frames_between || studio.shoot().lit_pixels() == 1);
        studio.server.resize_mesh(mesh, 64, None).unwrap();
        studio.server.update_mesh(mesh, 1, MeshData::Positions(&points(64).positions[1..])).unwrap();
        assert_eq!(studio.shoot().lit_pixels(), 64);
        studio.server.replace_mesh(mesh, points(1)).unwrap();
        assert!(!frames_between || studio.shoot().lit_pixels() == 1);
        studio.server.replace_mesh(mesh, points(64)).unwrap();
    }
    assert_eq!(studio.shoot().lit_pixels(), 64);
}

#[test]
fn a_line_is_a_pixel_wide() {
    let positions = vec![Vec3::new(-1.0, 0.03, 0.0), Vec3::new(1.0, 0.03, 0.0)];
    let line = MeshDesc { topology: Topology::Lines, positions, ..MeshDesc::default() };
    assert!(Studio::new().portrait(line, unlit(RED)).expect(0.0, 0.03, RED).lit_pixels().abs_diff(32) <= 1);
}

#[test]
fn skins_and_morph_targets_bring_a_mesh_into_view() {
    let mut studio = Studio::new();
    let targets = vec![MorphTarget { positions: vec![Vec3::Y * 20.0; 4], ..MorphTarget::default() }];
    let mesh = MeshDesc {
        joints: vec![[0, 1, 0, 0]; 4],
        weights: vec![Vec4::new(0.5, 0.5, 0.0, 0.0); 4],
        targets,
        ..square(1.0)
    };
    let (instance, _) = studio.add(mesh, unlit(RED), Vec3::new(-10.0, -9.0, 0.0));
    let joints = vec![Affine3A::IDENTITY, Affine3A::from_translation(Vec3::X * 22.0)];
    let skeleton = studio.server.stage().create_skeleton(SkeletonDesc { joints, weights: vec![0.0] }).unwrap();
    studio.server.stage().edit_instance(instance, |desc| desc.skeleton = Some(skeleton)).unwrap();
    assert_eq!(studio.shoot().lit_pixels(), 0);
    studio.server.stage().edit_skeleton(skeleton, |desc| desc.weights[0] = 0.5).unwrap();
    assert_eq!(studio.shoot().expect(1.0, 1.0, RED).lit_pixels(), 256);
    studio.server.stage().free_skeleton(skeleton).unwrap();
    assert_eq!(studio.shoot().lit_pixels(), 0);
}

#[test]
fn a_second_set_of_joints_moves_a_mesh_with_and_without_morph_targets() {
    let mut studio = Studio::new();
    let lift = MorphTarget { positions: vec![Vec3::Y; 4], tangents: vec![Vec3::Z; 4], ..MorphTarget::default() };
    for (targets, height) in [(Vec::new(), 0.0), (vec![MorphTarget::default(), lift], 1.0)] {
        let mesh = MeshDesc {
            joints: vec![[0, 1, 2, 3]; 4],
            weights: vec![Vec4::splat(0.15); 4],
            second_joints: vec![[4, 5, 6, 7]; 4],
            second_weights: vec![Vec4::new(0.1, 0.1, 0.15, 0.05); 4],
            targets,
            ..square(1.0)
        };
        // Only the last joint brings the square from out of view to x = 1.
        let (instance, _) = studio.add(mesh, unlit(RED), Vec3::X * -10.0);
        let mut joints = vec![Affine3A::IDENTITY; 8];
        joints[7] = Affine3A::from_translation(Vec3::X * 11.0 / 0.05);
        let skeleton = studio.server.stage().create_skeleton(SkeletonDesc { joints, weights: vec![0.0, 1.0] }).unwrap();
        studio.server.stage().edit_instance(instance, |desc| desc.skeleton = Some(skeleton)).unwrap();
        assert_eq!(studio.shoot().expect(1.0, height, RED).lit_pixels(), 256);
        studio.server.stage().free_instance(instance).unwrap();
    }
}

#[test]
fn a_morphed_tangent_turns_the_normal_map() {
    let mut studio = Studio::new();
    studio.light(LightDesc::sun(Vec3::Y + Vec3::Z, std::f32::consts::PI));
    // The map leans 45° towards the tangent, which the target turns from +X to +Y.
    let material = chalk().with_map(MapKind::Normal, studio.texture(&[[218, 128, 218, 255]]));
    let turn = MorphTarget { tangents: vec![Vec3::Y - Vec3::X; 4], ..MorphTarget::default() };
    let tangents = vec![Vec3::X.extend(1.0); 4];
    let mesh = MeshDesc { normals: vec![Vec3::Z; 4], tangents, targets: vec![turn], ..square(2.0) };
    let (instance, _) = studio.add(mesh, material, Vec3::ZERO);
    for (weight, cosine) in [(0.0, 0.5), (1.0, 1.0)] {
        let desc = SkeletonDesc { joints: Vec::new(), weights: vec![weight] };
        let skeleton = studio.server.stage().create_skeleton(desc).unwrap();
        studio.server.stage().edit_instance(instance, |desc| desc.skeleton = Some(skeleton)).unwrap();
        studio.shoot().expect(0.0, 0.0, WHITE * cosine);
    }
}

#[test]
fn vertices_moved_into_view_are_drawn_in_the_next_frame() {
    let mut studio = Studio::new();
    let mesh = studio.add(square(1.0), unlit(RED), Vec3::X * 50.0).1.mesh;
    assert_eq!(studio.frame().instances_culled, 1);
    let moved: Vec<_> = square(1.0).positions.iter().map(|position| position - Vec3::X * 50.0).collect();
    studio.server.update_mesh(mesh, 0, MeshData::Positions(&moved)).unwrap();
    studio.shoot().expect(0.0, 0.0, RED);
}

#[test]
fn a_bad_edit_is_refused_at_the_call_and_changes_nothing() {
    let studio = Studio::new();
    let (server, mesh) = (&studio.server, studio.server.create_mesh(square(1.0)).unwrap());
    server.label_mesh(mesh, "water").unwrap();
    assert_refused(server.resize_mesh(mesh, 3, Some(6)), "water");
    assert_refused(server.update_mesh(mesh, 3, MeshData::Positions(&[Vec3::ONE; 2])), "3..5");
    assert_refused(server.update_mesh(mesh, usize::MAX, MeshData::Positions(&[Vec3::ONE; 2])), "water");
    assert_refused(server.update_mesh(mesh, 0, MeshData::Indices(&[1, 4])), "4");
    assert_refused(server.update_mesh(mesh, 0, MeshData::Positions(&[Vec3::ONE, Vec3::NAN])), "water");
    assert_eq!(*server.mesh(mesh).unwrap(), square(1.0));
}

#[test]
fn uploads_follow_the_edit_and_the_last_of_many_wins() {
    let mut studio = Studio::new();
    let mesh = studio.add(points(100_000), unlit(RED), Vec3::X * 50.0).1.mesh;
    studio.frame();
    let update =
        |studio: &Studio, at, x| studio.server.update_mesh(mesh, at, MeshData::Positions(&[Vec3::X * x])).unwrap();
    [3, 99_000].into_iter().for_each(|at| update(&studio, at, 1.0));
    assert_eq!(studio.frame().mesh_bytes_uploaded, 24);
    (0..100_000).for_each(|count| update(&studio, count % 10, count as f32));
    assert_eq!(studio.frame().mesh_bytes_uploaded, 120);
    assert_eq!(studio.renderer.read_mesh(mesh).unwrap().positions[9].x, 99_999.0);
}

#[test]
fn capacity_is_given_back_after_a_lasting_shrink() {
    let mut studio = Studio::new();
    let mesh = studio.add(points(500_000), unlit(RED), Vec3::X * 50.0).1.mesh;
    let large = studio.frame().gpu_memory;
    studio.server.resize_mesh(mesh, 8, None).unwrap();
    assert!(studio.frame().gpu_memory > large - 1_000_000);
    (0..100).for_each(|_| _ = studio.frame());
    assert!(studio.frame().gpu_memory < large - 5_000_000);
}

#[test]
fn random_edits_leave_the_gpu_with_what_plain_arrays_hold() {
    let mut studio = Studio::new();
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let fresh = |count| MeshDesc {
            uvs: [vec![Vec2::ONE; count], Vec::new()],
            indices: Some(vec![0; count]),
            ..points(count)
        };
        let mut model = fresh(64);
        let mesh = studio.add(model.clone(), unlit(RED), Vec3::ZERO).1.mesh;
        for step in 0..250 {
            let (vertices, indices) = (model.positions.len(), model.indices.as_mut().unwrap());
            let mut range = |count: usize| {
                let first = random.usize(..=count);
                first..random.usize(first..=count.min(first + 40))
            };
            let (some_vertices, some_indices) = (range(vertices), range(indices.len()));
            let size = random.usize(1..2 << (step % 10));
            match random.u8(..10) {
                0 | 1 => {
                    let edited = &mut model.positions[some_vertices.clone()];
                    edited.fill_with(|| Vec3::splat(random.f32()));
                    studio.server.update_mesh(mesh, some_vertices.start, MeshData::Positions(edited)).unwrap();
                }
                2 | 3 => {
                    let edited = &mut model.uvs[0][some_vertices.clone()];
                    edited.fill_with(|| Vec2::splat(random.f32()));
                    studio.server.update_mesh(mesh, some_vertices.start, MeshData::Uvs(edited)).unwrap();
                }
                4 => {
                    let edited = &mut indices[some_indices.clone()];
                    edited.fill_with(|| random.u32(..vertices as u32));
                    studio.server.update_mesh(mesh, some_indices.start, MeshData::Indices(edited)).unwrap();
                }
                5 | 6 => {
                    let count = random.usize(..100);
                    let fits = indices.iter().take(count).all(|&index| (index as usize) < size);
                    assert_eq!(studio.server.resize_mesh(mesh, size, Some(count)).is_ok(), fits);
                    if fits {
                        indices.resize(count, 0);
                        model.positions.resize(size, Vec3::ZERO);
                        model.uvs[0].resize(size, Vec2::ZERO);
                    }
                }
                7 => {
                    model = fresh(size);
                    studio.server.replace_mesh(mesh, model.clone()).unwrap();
                }
                8 => _ = studio.frame(),
                _ => {
                    studio.frame();
                    assert!(studio.renderer.read_mesh(mesh).unwrap() == model, "seed {seed}, step {step}");
                }
            }
        }
    }
}
