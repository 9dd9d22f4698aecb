use ridge_data::*;
use ridge_render::*;

use crate::studio::*;

#[test]
fn eight_threads_create_and_free_10000_meshes_while_frames_are_drawn() {
    let mut studio = Studio::new();
    let (server, material) = (studio.server.clone(), studio.add(square(1.0), unlit(RED), Vec3::ZERO).1.material);
    let churn = || {
        for _ in 0..1250 {
            let mesh = server.create_mesh(square(3.0)).unwrap();
            let instance = server.stage().create_instance(InstanceDesc::new(mesh, material)).unwrap();
            server.update_mesh(mesh, 0, MeshData::Positions(&[Vec3::ONE])).unwrap();
            std::thread::yield_now();
            server.free_mesh(mesh).unwrap();
            server.stage().free_instance(instance).unwrap();
        }
    };
    let leaks = server.leaks().to_string();
    std::thread::scope(|scope| {
        let (workers, studio) = ([(); 8].map(|()| scope.spawn(churn)), &mut studio);
        scope.spawn(move || {
            while !workers.iter().all(|worker| worker.is_finished()) {
                studio.shoot().expect(0.0, 0.0, RED);
            }
        });
    });
    assert_eq!(studio.shoot().lit_pixels(), 256);
    assert_eq!(server.leaks().to_string(), leaks);
}

#[test]
fn what_an_instance_uses_can_be_freed() {
    let mut studio = Studio::new();
    studio.light(LightDesc::sun(Vec3::Z, 9.0));
    let (_, desc) = studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    studio.frame();
    studio.server.free_material(desc.material).unwrap();
    studio.server.create_material(unlit(GREEN)).unwrap();
    studio.shoot().expect(0.0, 0.0, WHITE);
    studio.server.free_mesh(desc.mesh).unwrap();
    studio.server.create_mesh(square(2.0)).unwrap();
    assert_eq!(studio.shoot().lit_pixels(), 0);
    assert!(studio.server.stage().create_instance(desc).is_err());
    assert!(Studio::new().server.free_texture(studio.target).is_err(), "another server's handle is refused");
}

#[test]
fn the_same_handles_draw_after_the_device_is_lost() {
    let mut studio = Studio::new();
    studio.edit(|viewport| (viewport.environment_intensity, viewport.background) = (1.0, Background::Sky));
    studio.light(LightDesc::sun(Vec3::ONE, 2.0));
    let texture = studio.texture(&[[255, 0, 0, 255], [0, 0, 255, 255]]);
    let (_, desc) = studio.add(MeshDesc::sphere(1.0), chalk().with_map(MapKind::BaseColor, texture), Vec3::ZERO);
    studio.frame();
    studio.server.update_mesh(desc.mesh, 0, MeshData::Positions(&[Vec3::Y * 1.9; 20])).unwrap();
    studio.server.update_texture(texture, 1..2, 0..1, &[0, 255, 0, 255]).unwrap();
    let Shot(before) = studio.shoot();
    for _ in 0..2 {
        studio.renderer.device().0.destroy();
        assert_eq!(studio.shoot().0, before);
    }
}

#[test]
fn nothing_to_draw_on_is_harmless_and_too_much_gives_the_limit() {
    let mut studio = Studio::new();
    studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    studio.renderer.resize(0, 0);
    studio.edit(|viewport| viewport.target = Target::Window);
    assert_eq!(studio.frame().draws, 0);
    let target = Target::Texture(studio.target);
    studio.edit(|viewport| (viewport.target, viewport.region) = (target, [Vec2::ZERO, Vec2::splat(1e-4)]));
    assert_eq!(studio.frame().draws, 0);

    let (server, limits) = (&studio.server, studio.server.limits());
    assert_refused(server.create_target(limits.texture_side + 1, 1), &limits.texture_side.to_string());
    let mesh = server.create_mesh(square(1.0)).unwrap();
    assert_refused(server.resize_mesh(mesh, 1 << 40, Some(6)), &limits.mesh_bytes.to_string());
}

#[test]
fn a_frame_that_fails_loses_no_upload() {
    let mut studio = Studio::new();
    studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture = studio.renderer.device().0.create_texture(&descriptor);
    let spoil = |overlay: Overlay| overlay.encoder.pop_debug_group();
    assert_refused(studio.renderer.render_into(&texture, spoil), "device failed");
    studio.shoot().expect(0.0, 0.0, RED);
}

#[test]
fn a_freed_sky_goes_from_a_still_picture_and_dead_handles_block_no_edit() {
    let mut studio = Studio::new();
    let sky = studio.server.create_environment(&Panorama { width: 8, pixels: vec![RED; 32] }).unwrap();
    studio.edit(|desc| {
        (desc.environment, desc.environment_intensity, desc.background) = (Some(sky), 1.0, Background::Sky)
    });
    studio.shoot().expect(0.0, 0.0, RED);
    studio.server.free_environment(sky).unwrap();
    assert!(studio.shoot().at(0.0, 0.0).z > 0.05);

    let (instance, desc) = studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    let mesh = studio.server.free_material(desc.material).and(studio.server.create_mesh(square(2.0))).unwrap();
    studio.server.stage().edit_instance(instance, |desc| desc.mesh = mesh).unwrap();
    assert_refused(studio.shoot().0.save("picture.jpg"), "only PNG");
    let prying = "fn shade(surface: ptr<function, Surface>, at: Fragment) { (*surface).metallic = frame.exposure; }";
    assert_refused(studio.server.create_shader(prying), "`frame`");
}

#[test]
fn errors_have_kinds() {
    fn kind<T>(outcome: Result<T, RenderError>) -> Option<ErrorKind> {
        outcome.err().map(|error| error.kind())
    }
    let mut studio = Studio::new();
    let server = studio.server.clone();
    let too_wide = server.limits().texture_side + 1;
    let mesh = server.create_mesh(square(1.0)).unwrap();
    let too_many_weights = SkeletonDesc { weights: vec![0.0; 65_537], ..SkeletonDesc::default() };

    assert_eq!(kind(server.create_target(0, 1)), Some(ErrorKind::BadArgument));
    assert_eq!(kind(server.create_shader("fn")), Some(ErrorKind::BadArgument));
    assert_eq!(kind(server.update_mesh(mesh, 4, MeshData::Positions(&[Vec3::ONE]))), Some(ErrorKind::BadArgument));
    assert_eq!(kind(server.create_target(too_wide, 1)), Some(ErrorKind::OverLimit));
    assert_eq!(kind(server.resize_mesh(mesh, 1 << 40, None)), Some(ErrorKind::OverLimit));
    assert_eq!(kind(server.stage().create_skeleton(too_many_weights)), Some(ErrorKind::OverLimit));
    let huge_shadows = server.stage().edit_viewport(studio.viewport, |desc| desc.shadow_size = too_wide);
    assert_eq!(kind(huge_shadows), Some(ErrorKind::OverLimit));
    assert_eq!(kind(studio.renderer.read_image(studio.target)), Some(ErrorKind::Unavailable));
    server.free_mesh(mesh).unwrap();
    assert_eq!(kind(server.mesh(mesh)), Some(ErrorKind::StaleHandle));
}
