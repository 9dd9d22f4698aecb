use std::f32::consts::PI;

use ridge_data::*;

use crate::studio::*;

fn pixelated(texture: TextureHandle) -> Map {
    Map { sampler: Sampler { nearest_magnified: true, ..Sampler::default() }, ..texture.into() }
}

#[test]
fn textures_follow_uv_sets_transforms_and_wrapping() {
    let mut studio = Studio::new();
    let map = pixelated(studio.texture(&[[255, 0, 0, 255], [0, 255, 0, 255]]));
    let mut mesh = square(4.0);
    mesh.uvs[1] = mesh.uvs[0].iter().map(|uv| 1.0 - uv).collect();
    let shifted = |wrap| Map {
        transform: Affine2::from_translation(Vec2::X),
        sampler: Sampler { wrap: [wrap; 2], ..map.sampler },
        ..map
    };
    for (map, left, right) in [
        (map, RED, GREEN),
        (Map { uv_set: 1, ..map }, GREEN, RED),
        (shifted(Wrap::Repeat), RED, GREEN),
        (shifted(Wrap::Mirror), GREEN, RED),
        (shifted(Wrap::Clamp), GREEN, GREEN),
    ] {
        let shot = studio.portrait(mesh.clone(), unlit(WHITE).with_map(MapKind::BaseColor, map));
        shot.expect(-1.0, 0.0, left).expect(1.0, 0.0, right);
    }
}

#[test]
fn a_texture_is_mipmapped_in_linear_light_updated_and_replaced() {
    let mut studio = Studio::new();
    let stripes = TextureDesc::new(512, 512, ColorSpace::Srgb, [0, 0, 0, 255, 255, 255, 255, 255].repeat(512 * 256));
    let texture = studio.server.create_texture(stripes.unwrap()).unwrap();
    studio.add(square(4.0), unlit(WHITE).with_map(MapKind::BaseColor, texture), Vec3::ZERO);
    studio.shoot().expect(-1.0, 1.0, WHITE * 0.5);

    studio.server.update_texture(texture, 96..160, 96..160, &[0, 0, 255, 255].repeat(64 * 64)).unwrap();
    assert!(studio.frame().bytes_uploaded < 64 * 64 * 4 * 3);
    studio.shoot().expect(-1.0, 1.0, BLUE).expect(1.0, 1.0, WHITE * 0.5);
    assert_refused(studio.server.update_texture(texture, 511..513, 0..1, &[0; 8]), "512");

    let grey = TextureDesc::new(1, 1, ColorSpace::Srgb, vec![128, 128, 128, 255]);
    studio.server.replace_texture(texture, grey.unwrap()).unwrap();
    studio.shoot().expect(-1.0, 1.0, WHITE * 0.216);
    studio.server.free_texture(texture).unwrap();
    studio.shoot().expect(-1.0, 1.0, WHITE);
}

#[test]
fn the_nearest_mipmap_is_not_blended_with_the_next() {
    let mut studio = Studio::new();
    let red = [255, 0, 0, 255].repeat(64 * 64);
    let green = [0, 255, 0, 255].repeat(32 * 32);
    let levels = vec![red.into(), green.into()];
    let texture = TextureDesc { width: 64, height: 64, color_space: ColorSpace::Linear, levels };
    let texture = studio.server.create_texture(texture).unwrap();
    let mut color_at = |level: f32, nearest_mipmap| {
        let transform = Affine2::from_scale(Vec2::splat(level.exp2()));
        let map = Map { sampler: Sampler { nearest_mipmap, ..Sampler::default() }, transform, ..texture.into() };
        studio.portrait(square(4.0), unlit(WHITE).with_map(MapKind::BaseColor, map)).at(0.0, 0.0)
    };
    assert_eq!([color_at(0.3, true), color_at(0.7, true)], [RED, GREEN]);
    assert!(color_at(0.5, false).truncate().min_element() > 0.3);
}

#[test]
fn vertex_colours_and_tints_multiply_the_base_colour() {
    let mut studio = Studio::new();
    let mesh = MeshDesc { colors: vec![Vec4::new(1.0, 0.5, 1.0, 1.0); 4], ..square(2.0) };
    let (instance, _) = studio.add(mesh, unlit(Vec3::new(0.25, 1.0, 1.0)), Vec3::ZERO);
    studio.server.stage().edit_instance(instance, |desc| desc.tint.z = 0.75).unwrap();
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.25, 0.5, 0.75));
}

#[test]
fn masks_cut_and_blends_are_drawn_from_back_to_front() {
    let mut studio = Studio::new();
    let map = pixelated(studio.texture(&[[255, 255, 255, 100], [255, 255, 255, 200]]));
    let masked = MaterialDesc { alpha: AlphaMode::Mask(0.5), ..unlit(WHITE) }.with_map(MapKind::BaseColor, map);
    studio.portrait(square(4.0), masked).expect(-1.0, 0.0, BLACK).expect(1.0, 0.0, WHITE);

    let glass = |color: Vec3| MaterialDesc { alpha: AlphaMode::Blend, base_color: color.extend(0.5), ..unlit(color) };
    let (front, _) = studio.add(square(2.0), glass(RED), Vec3::Z);
    studio.add(square(2.0), glass(GREEN), Vec3::ZERO);
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.5, 0.25, 0.0));
    studio.server.stage().set_transform(front, Affine3A::from_translation(Vec3::NEG_Z)).unwrap();
    studio.shoot().expect(0.0, 0.0, Vec3::new(0.25, 0.5, 0.0));
}

#[test]
fn backs_are_culled_unless_double_sided_and_a_mirror_image_keeps_its_front() {
    let mut studio = Studio::new();
    let back = MeshDesc { indices: Some(vec![2, 1, 0, 3, 2, 0]), ..square(2.0) };
    studio.portrait(back.clone(), unlit(RED)).expect(0.0, 0.0, BLACK);
    studio.portrait(back, MaterialDesc { double_sided: true, ..unlit(RED) }).expect(0.0, 0.0, RED);
    let (instance, _) = studio.add(square(2.0), unlit(RED), Vec3::ZERO);
    studio.server.stage().set_transform(instance, Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0))).unwrap();
    studio.shoot().expect(0.0, 0.0, RED);
}

#[test]
fn a_normal_map_works_on_a_mesh_with_no_normals_or_tangents() {
    let mut studio = Studio::new();
    // Tilted 45° to the right, and 45° up.
    let map = pixelated(studio.texture(&[[218, 128, 218, 255], [128, 218, 218, 255]]));
    studio.light(LightDesc::sun(Vec3::new(0.0, 1.0, 1.0), PI));
    studio.portrait(square(4.0), chalk()).expect(0.0, 0.0, WHITE * 0.707);
    let shot = studio.portrait(square(4.0), chalk().with_map(MapKind::Normal, map));
    shot.expect(-1.0, 0.0, WHITE * 0.5).expect(1.0, 0.0, WHITE);
}

/// From straight on, GGX reflects F₀ ÷ (4π roughness⁴) for each lux.
#[test]
fn reflections_have_the_strength_that_the_model_gives() {
    let (mut studio, roughness) = (Studio::new(), 0.5);
    studio.light(LightDesc::sun(Vec3::Z, PI));
    let black = MaterialDesc { roughness, ..MaterialDesc::color(0.0, 0.0, 0.0) };
    let coated = MaterialDesc { specular: 0.0, clearcoat: 1.0, clearcoat_roughness: roughness, ..black.clone() };
    let half = studio.texture(&[[128; 4]]);
    let halved = |material: &MaterialDesc, kind| material.clone().with_map(kind, half);
    for (material, reflectance) in [
        (black.clone(), WHITE * 0.04),
        (MaterialDesc { ior: 2.0, ..black.clone() }, WHITE / 9.0),
        (MaterialDesc { specular_color: RED, ..black.clone() }, RED * 0.04),
        (halved(&black, MapKind::Specular), WHITE * 0.02),
        (halved(&black, MapKind::SpecularColor), WHITE * 0.02),
        (MaterialDesc { metallic: 1.0, ..MaterialDesc::color(0.2, 0.1, 0.0) }, Vec3::new(0.2, 0.1, 0.0)),
        (halved(&MaterialDesc { roughness: 1.0, ..black.clone() }, MapKind::MetallicRoughness), WHITE * 0.04),
        (halved(&coated, MapKind::Clearcoat), WHITE * 0.02),
        (
            halved(&MaterialDesc { clearcoat_roughness: 1.0, ..coated.clone() }, MapKind::ClearcoatRoughness),
            WHITE * 0.04,
        ),
        (coated.clone().with_map(MapKind::ClearcoatNormal, studio.texture(&[[218, 128, 218, 255]])), BLACK),
        (coated, WHITE * 0.04),
    ] {
        studio.portrait(square(2.0), material).expect(0.0, 0.0, reflectance / (4.0 * roughness.powi(4)));
    }
}

#[test]
fn sheen_gleams_at_the_rim() {
    let mut studio = Studio::new();
    studio.light(LightDesc::sun(Vec3::new(1.0, 0.0, 0.5), PI));
    let velvet = MaterialDesc { base_color: Vec4::W, sheen_color: RED, sheen_roughness: 0.5, ..chalk() };
    let shot = studio.portrait(MeshDesc::sphere(2.0), velvet.clone());
    let (rim, middle) = (shot.at(1.9, 0.0), shot.at(0.8, 0.0));
    assert!(rim.x > 0.1 && rim.x > 3.0 * middle.x && rim.y == 0.0, "{rim} and {middle}");
    let half = studio.texture(&[[128; 4]]);
    studio.portrait(MeshDesc::sphere(2.0), velvet.clone().with_map(MapKind::SheenColor, half)).expect(
        1.9,
        0.0,
        rim / 2.0,
    );
    let rougher = MaterialDesc { sheen_roughness: 1.0, ..velvet }.with_map(MapKind::SheenRoughness, half);
    studio.portrait(MeshDesc::sphere(2.0), rougher).expect(1.9, 0.0, rim);
}

#[test]
fn emission_needs_no_light_and_may_exceed_one() {
    let mut studio = Studio::new();
    studio.edit(|viewport| viewport.exposure = 0.1);
    let map = studio.texture(&[[255, 128, 0, 255]]);
    let glowing = MaterialDesc { emissive: WHITE * 8.0, ..chalk() }.with_map(MapKind::Emissive, map);
    studio.portrait(square(2.0), glowing).expect(0.0, 0.0, Vec3::new(0.8, 0.4, 0.0));
}

#[test]
fn a_shader_that_does_not_compile_leaves_the_last_good_one() {
    let mut studio = Studio::new();
    let wgsl = |color| format!("fn shade(s: ptr<function, Surface>, at: Fragment) {{ (*s).base_color = {color}; }}");
    let shader = studio.server.create_shader(&wgsl("at.parameters[1] * at.time")).unwrap();
    let parameters = [Vec4::ZERO, GREEN.extend(1.0), Vec4::ZERO, Vec4::ZERO];
    studio.add(square(2.0), MaterialDesc { shader: Some(shader), parameters, ..unlit(RED) }, Vec3::ZERO);
    for time in [0.5, 1.0] {
        studio.server.stage().set_time(time).unwrap();
        studio.shoot().expect(0.0, 0.0, GREEN * time);
    }
    assert_refused(studio.server.replace_shader(shader, &wgsl("mauve")), "mauve");
    studio.shoot().expect(0.0, 0.0, GREEN);
    studio.server.replace_shader(shader, &wgsl("vec4(0.0, 0.0, 1.0, 1.0)")).unwrap();
    studio.shoot().expect(0.0, 0.0, BLUE);
    studio.server.free_shader(shader).unwrap();
    studio.shoot().expect(0.0, 0.0, RED);
}

#[test]
fn the_shaders_in_the_manual_and_the_reference_compile() {
    let server = Studio::new().server;
    for text in [include_str!("../../../../docs/rendering.md"), &include_str!("../../src/server.rs").replace("///", "")]
    {
        let example = text.split_once("```wgsl").and_then(|(_, rest)| rest.split_once("```")).unwrap().0;
        server.create_shader(example).unwrap();
    }
}
