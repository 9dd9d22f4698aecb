use std::f32::consts::PI;

use ridge_data::*;
use ridge_render::Background;

use crate::studio::*;

fn with_wall() -> Studio {
    let studio = Studio::new();
    studio.add(square(8.0), chalk(), Vec3::ZERO);
    studio
}

#[test]
fn a_point_light_falls_with_the_square_and_a_spot_has_a_cone() {
    let mut studio = with_wall();
    let light = studio.light(LightDesc { pose: Vec3::Z.into(), intensity: PI, ..LightDesc::default() });
    studio.shoot().expect(0.0, 0.0, WHITE).expect(1.0, 0.0, WHITE * 0.5f32.powf(1.5));
    studio.server.stage().edit_light(light, |desc| desc.kind = LightKind::Spot { inner: 0.3, outer: 0.6 }).unwrap();
    studio.shoot().expect(0.0, 0.0, WHITE).expect(0.8, 0.0, BLACK);
    studio.server.stage().free_light(light).unwrap();
    assert_eq!(studio.shoot().lit_pixels(), 0);
}

#[test]
fn each_of_256_lights_lights_its_own_spot() {
    let mut studio = with_wall();
    let spots = (0..256).map(|at| {
        let centre = |cell: usize| cell as f32 / 4.0 - 2.0 + 1.5 / 16.0;
        (centre(at % 16), centre(at / 16), [RED, GREEN, BLUE][at % 3])
    });
    for (x, y, color) in spots.clone() {
        let pose = Vec3::new(x, y, 0.1).into();
        studio.light(LightDesc { pose, color, intensity: 0.1, range: Some(0.2), ..LightDesc::default() });
    }
    let shot = studio.shoot();
    spots.for_each(|(x, y, color)| _ = shot.expect(x, y, color));
}

#[test]
fn every_kind_of_light_casts_a_shadow_that_follows_its_caster() {
    let pose = Pose::looking_at(Vec3::new(-2.0, 0.0, 2.0), Vec3::ZERO);
    for kind in [LightKind::Directional, LightKind::Point, LightKind::Spot { inner: 0.9, outer: 1.0 }] {
        let mut studio = with_wall();
        studio.light(LightDesc { kind, pose, intensity: 12.0, shadows: true, ..LightDesc::default() });
        let (caster, _) = studio.add(MeshDesc::sphere(0.3), chalk(), Vec3::new(-1.0, 0.0, 1.0));
        let shot = studio.shoot();
        assert!(shot.expect(0.0, 0.0, BLACK).at(0.0, 1.2).x > 0.1, "{kind:?}");

        studio.server.stage().edit_instance(caster, |desc| desc.casts_shadows = false).unwrap();
        let unshadowed = studio.shoot();
        assert!(unshadowed.at(0.0, 0.0).x > 0.2, "{kind:?}");
        studio.edit(|viewport| viewport.shadows = false);
        let without = studio.shoot();
        for step in -15..16 {
            without.expect(step as f32 / 8.0, 1.0, unshadowed.at(step as f32 / 8.0, 1.0));
        }
    }
}

#[test]
fn the_suns_shadows_stay_still_while_the_camera_moves() {
    let mut studio = with_wall();
    studio.edit(|viewport| viewport.shadow_size = 64);
    studio.light(LightDesc::sun(Vec3::new(-1.0, 0.3, 1.0), PI));
    studio.add(MeshDesc::sphere(0.5), chalk(), Vec3::new(-1.0, 0.0, 1.0));
    let before = studio.shoot();
    studio.server.stage().edit_camera(studio.camera, |camera| camera.pose.translation.x += 3.0 / 16.0).unwrap();
    let after = studio.shoot();
    before.expect(0.0, -0.3, BLACK);
    for (x, y) in (-6..24).flat_map(|x| (-24..24).map(move |y| (x as f32 / 16.0, y as f32 / 16.0))) {
        after.expect(x - 3.0 / 16.0, y, before.at(x, y));
    }
}

#[test]
fn an_environment_lights_is_reflected_and_is_the_sky() {
    let mut studio = Studio::new();
    studio.edit(|viewport| (viewport.environment_intensity, viewport.background) = (1.0, Background::Sky));
    let daylight = studio.portrait(MeshDesc::sphere(0.5), chalk()).at(0.0, 1.9);
    assert!(daylight.z > daylight.x && daylight.x > 0.2, "{daylight}");

    let halves = |above, below| Panorama { width: 64, pixels: [[above; 1024], [below; 1024]].concat() };
    let environment = studio.server.create_environment(&halves(RED, BLUE)).unwrap();
    studio.edit(|viewport| viewport.environment = Some(environment));
    let shot = studio.portrait(MeshDesc::sphere(1.0), MaterialDesc { metallic: 1.0, roughness: 0.0, ..chalk() });
    shot.expect(1.5, 1.5, RED).expect(1.5, -1.5, BLUE).expect(0.0, 0.6, RED).expect(0.0, -0.6, BLUE);
    studio.portrait(square(2.0), chalk()).expect(0.0, 0.0, (RED + BLUE) / 2.0);

    studio.server.replace_environment(environment, &halves(GREEN, GREEN)).unwrap();
    let occluded = chalk().with_map(MapKind::Occlusion, studio.texture(&[[64; 4]]));
    studio.portrait(square(2.0), occluded).expect(0.0, 0.0, GREEN / 4.0).expect(1.5, 0.0, GREEN);
}
