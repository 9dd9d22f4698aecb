use ridge_data::*;
use ridge_render::*;

use crate::studio::*;

#[test]
fn exposure_tone_mapping_and_fog_follow_their_formulas() {
    let mut studio = Studio::new();
    studio.add(square(2.0), MaterialDesc { emissive: Vec3::new(0.5, 0.3, 0.2), ..chalk() }, Vec3::ZERO);
    studio.edit(|viewport| viewport.tone_map = ToneMap::Neutral);
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.46, 0.26, 0.16));
    studio.edit(|viewport| viewport.exposure = 4.0);
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.96, 0.62, 0.45));
    let fog = Some(Fog { color: BLUE, density: 2f32.ln() / 5.0 });
    studio.edit(|viewport| *viewport = ViewportDesc { fog, ..Studio::plain(viewport.camera, viewport.target) });
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.25, 0.15, 0.6));
}

#[test]
fn bloom_spreads_only_what_is_too_bright() {
    let mut studio = Studio::new();
    studio.edit(|viewport| viewport.bloom = 0.5);
    let glowing = |strength| MaterialDesc { emissive: RED * strength, ..chalk() };
    assert_eq!(studio.portrait(square(0.5), glowing(0.9)).lit_pixels(), 64);
    let shot = studio.portrait(square(0.5), glowing(20.0));
    assert!(shot.at(0.5, 0.0).x > shot.at(1.0, 0.0).x && shot.at(1.0, 0.0).x > 0.0);
}

#[test]
fn msaa_covers_part_of_a_pixel_and_the_background_can_be_clear() {
    let mut studio = Studio::new();
    studio.edit(|viewport| (viewport.msaa, viewport.background) = (4, Background::Transparent));
    let Shot(image) = studio.portrait(square(2.0 + 1.0 / 16.0), unlit(RED));
    assert_eq!([image.pixel(47, 32), image.pixel(49, 32)], [[255, 0, 0, 255], [0; 4]]);
    let [red, .., alpha] = image.pixel(48, 32);
    assert!(red > 250 && alpha.abs_diff(128) < 3, "{red}, {alpha}");
}

#[test]
fn the_screen_splits_and_a_material_shows_another_viewport() {
    let mut studio = Studio::new();
    studio.add(square(9.0), unlit(GREEN), Vec3::X * 100.0);
    let elsewhere = CameraDesc::looking_at(Vec3::new(100.0, 0.0, 2.0), Vec3::X * 100.0);
    let camera = studio.server.stage().create_camera(elsewhere).unwrap();
    let screen = studio.server.create_target(16, 16).unwrap();
    studio.server.stage().create_viewport(Studio::plain(camera, Target::Texture(screen))).unwrap();
    studio.add(square(1.0), unlit(WHITE).with_map(MapKind::BaseColor, screen), Vec3::ZERO);
    // A later viewport's picture is seen a frame late.
    studio.frame();
    studio.shoot().expect(0.0, 0.0, GREEN).expect(1.0, 0.0, BLACK);

    studio.edit(|viewport| viewport.region[1].x = 0.5);
    let right =
        ViewportDesc { region: [Vec2::X * 0.5, Vec2::ONE], ..Studio::plain(camera, Target::Texture(studio.target)) };
    studio.server.stage().create_viewport(right).unwrap();
    studio.shoot().expect(-1.0, 0.0, GREEN).expect(-0.1, 0.0, BLACK).expect(0.1, 1.9, GREEN);
}

#[test]
fn picking_finds_the_nearest_instance_and_its_point() {
    let mut studio = Studio::new();
    let (far, _) = studio.add(square(3.0), chalk(), Vec3::ZERO);
    let (near, _) = studio.add(square(1.0), chalk(), Vec3::Z);
    studio.frame();
    let mut pick = |x, y| studio.renderer.pick(studio.viewport, x, y).unwrap();
    assert_eq!(
        [pick(32, 32), pick(48, 16), pick(1, 1)].map(|hit| hit.map(|hit| hit.instance)),
        [Some(near), Some(far), None]
    );
    assert!(pick(48, 16).unwrap().point.abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 0.04));
}

#[test]
fn a_host_lends_its_device_and_target_and_draws_on_top() {
    let owner = Renderer::offscreen().unwrap();
    let (device, queue) = owner.device();
    let mut studio = Studio::on(Renderer::with_device(device.clone(), queue.clone()));
    studio.edit(|viewport| viewport.target = Target::Window);
    studio.add(square(9.0), unlit(RED), Vec3::ZERO);
    let size = wgpu::Extent3d { width: 64, height: 1, depth_or_array_layers: 1 };
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Bgra8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 256, usage, mapped_at_creation: false });
    let copy = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() };
    let read = |overlay: Overlay| overlay.encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, size);
    studio.renderer.render_into(&texture, read).unwrap();
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    studio.renderer.finish().unwrap();
    assert_eq!(buffer.get_mapped_range(..).unwrap()[128..132], [0, 0, 255, 255]);
}
