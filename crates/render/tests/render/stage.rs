//! What a thread can do while it, or another, holds a `Stage`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ridge_data::*;
use ridge_render::*;

use crate::studio::*;

#[track_caller]
fn assert_asks_for_the_stage<T>(outcome: Result<T, RenderError>) {
    assert_eq!(outcome.as_ref().err().map(RenderError::kind), Some(ErrorKind::BadArgument));
    assert_refused(outcome, "drop the Stage first");
}

#[test]
fn cameras_and_viewports_can_be_read_while_a_stage_is_held() {
    let Studio { server, camera, viewport, .. } = Studio::new();
    let mut stage = server.stage();
    assert_eq!(server.camera(camera).unwrap(), *stage.camera(camera).unwrap());
    stage.edit_camera(camera, |desc| desc.far = server.camera(camera).unwrap().far + 1.0).unwrap();
    stage.edit_viewport(viewport, |desc| desc.exposure = 2.0).unwrap();
    assert_eq!(server.camera(camera).unwrap().far, 21.0);
    assert_eq!(stage.camera(camera).unwrap().far, 21.0);
    let from_another_thread = std::thread::scope(|scope| scope.spawn(|| server.viewport(viewport)).join().unwrap());
    assert_eq!(from_another_thread.unwrap().exposure, 2.0);

    stage.free_camera(camera).unwrap();
    assert_eq!(server.camera(camera).unwrap_err().kind(), ErrorKind::StaleHandle);
    drop(stage);
    assert_eq!(server.viewport(viewport).unwrap().exposure, 2.0);
}

#[test]
fn calls_that_need_the_stage_refuse_the_thread_that_holds_it() {
    let mut studio = Studio::new();
    let (instance, _) = studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    studio.frame();
    let server = studio.server.clone();
    let mut stage = server.try_stage().unwrap();

    assert_asks_for_the_stage(server.try_stage());
    assert_asks_for_the_stage(server.stage().set_transform(instance, Affine3A::IDENTITY));
    assert_asks_for_the_stage(server.stage().free_camera(studio.camera));
    assert_asks_for_the_stage(studio.renderer.render());
    assert_asks_for_the_stage(studio.renderer.bounds());
    assert_eq!(studio.renderer.pick(studio.viewport, 32, 32).unwrap().unwrap().instance, instance);
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| server.leaks())).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("drop the Stage first"));

    stage.set_transform(instance, Affine3A::from_translation(Vec3::X)).unwrap();
    drop(stage);
    studio.shoot().expect(1.0, 0.0, RED).expect(0.0, 0.0, BLACK);
}

#[test]
fn a_frame_sees_all_of_a_stages_calls_or_none() {
    let mut studio = Studio::new();
    let (instance, _) = studio.add(square(1.0), unlit(RED), Vec3::ZERO);
    let server = studio.server.clone();
    let camera = studio.camera;
    let finished = AtomicBool::new(false);
    // The camera and the square move together, so the square leaves the middle only if a frame sees half a move.
    let move_both = || {
        for x in [0.0, 10.0].into_iter().cycle().take_while(|_| !finished.load(Relaxed)) {
            let mut stage = server.try_stage().unwrap();
            stage.edit_camera(camera, |desc| desc.pose.translation.x = x).unwrap();
            std::thread::yield_now();
            stage.set_transform(instance, Affine3A::from_translation(Vec3::X * x)).unwrap();
            drop(stage);
            std::thread::yield_now();
        }
    };
    let lit_pixels: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(move_both);
        let lit_pixels = (0..30).map(|_| studio.shoot().lit_pixels()).collect();
        finished.store(true, Relaxed);
        lit_pixels
    });
    assert_eq!(lit_pixels, [256; 30]);
}
