//! Drawing, the keyboard and the HUD. Nothing here changes the world.

use std::net::SocketAddr;
use std::time::Duration;

use egui::{Align2, Color32, FontId, Key};
use ridge_cli::{Result, window};
use ridge3d::audio::Output;
use ridge3d::netplay::{Match, Notice};
use ridge3d::{CameraDesc, FixedStep, NewsKind, Replay, Vec3, View, What, World};

use crate::game::{Game, HALF_WIDTH, Input, Player};
use crate::sounds::Sounds;

const COLORS: [[f32; 3]; 4] = [[0.9, 0.1, 0.08], [0.05, 0.3, 0.95], [0.1, 0.7, 0.15], [0.95, 0.75, 0.05]];

pub fn play(game: &Game, mut world: World, session: &mut Match<Input, SocketAddr>) -> Result<()> {
    let (mut clock, mut screen, mut status) = (FixedStep::default(), Screen::new()?, "Waiting for players".to_owned());
    window::run("Arena - Ridge", |view, context, elapsed| {
        let down =
            |keys: &[Key]| context.input(|input| keys.iter().any(|&key| input.key_down(key) || input.key_pressed(key)));
        let axis = |less: &[Key], more: &[Key]| i8::from(down(more)) - i8::from(down(less));
        let walk = [
            axis(&[Key::A, Key::ArrowLeft], &[Key::D, Key::ArrowRight]),
            axis(&[Key::W, Key::ArrowUp], &[Key::S, Key::ArrowDown]),
        ];
        let input = Input { walk, jump: down(&[Key::Space]), fire: down(&[Key::F, Key::Enter]) };
        for _ in 0..clock.ticks_due(&world, elapsed) {
            for notice in session.advance(&mut world, input, |world, inputs| game.rules(world, inputs))? {
                status = match notice {
                    Notice::Started { .. } => format!(
                        "You are player {}.   WASD: walk.   Space: jump.   F: fire.",
                        session.local_player().unwrap_or(0) + 1
                    ),
                    Notice::Left(player) => format!("Player {} has left", player + 1),
                    Notice::Desync { tick, differences, .. } => format!(
                        "Desync at tick {tick}: {}",
                        differences.first().map(ToString::to_string).unwrap_or_default()
                    ),
                    _ => continue,
                };
            }
        }
        egui::Area::new(egui::Id::unique("status")).anchor(Align2::CENTER_BOTTOM, [0.0, -10.0]).show(context, |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| ui.add(egui::Label::new(&status).extend()));
        });
        screen.show(&mut world, (clock.blend(), elapsed), view, context)
    })
}

pub fn watch(game: &Game, mut world: World, mut replay: Replay<Input>) -> Result<()> {
    let (mut clock, mut screen, ticks) = (FixedStep::default(), Screen::new()?, replay.recording().ticks());
    let mut tick = *ticks.start();
    window::run("Arena replay - Ridge", |view, context, elapsed| {
        tick = (tick + u64::from(clock.ticks_due(&world, elapsed))).min(*ticks.end());
        egui::Area::new(egui::Id::unique("seek")).anchor(Align2::CENTER_BOTTOM, [0.0, -10.0]).show(context, |ui| {
            ui.spacing_mut().slider_width = 600.0;
            egui::Frame::popup(ui.style()).show(ui, |ui| ui.add(egui::Slider::new(&mut tick, ticks.clone())));
        });
        replay.seek(&mut world, tick, |world, inputs| game.rules(world, inputs))?;
        screen.show(&mut world, (if tick == *ticks.end() { 1.0 } else { clock.blend() }, elapsed), view, context)
    })
}

struct Screen {
    sounds: Sounds,
    /// The id, place and tick of each hit whose mark is showing.
    marks: Vec<(u64, Vec3, u64)>,
}

impl Screen {
    fn new() -> Result<Self> {
        Ok(Self { sounds: Sounds::new(Output::Device)?, marks: Vec::new() })
    }

    fn show(
        &mut self,
        world: &mut World,
        (blend, elapsed): (f32, Duration),
        view: &mut View,
        context: &egui::Context,
    ) -> Result<()> {
        let news = world.news();
        self.sounds.play(world, &news, elapsed)?;
        // A hit is marked once however often it is replayed, and unmarked if a rollback shows that it missed.
        for news in news {
            match (news.kind, news.event.what) {
                (NewsKind::Added, What::Signal { name, point }) if name == "hit" => {
                    self.marks.push((news.id, point, news.event.tick))
                }
                (NewsKind::Cancelled, _) => self.marks.retain(|mark| mark.0 != news.id),
                _ => {}
            }
        }
        self.marks.retain(|mark| world.tick().abs_diff(mark.2) < 45);

        view.set_camera(CameraDesc {
            near: 5.0,
            ..CameraDesc::looking_at(Vec3::new(0.0, 2.1, 1.55) * HALF_WIDTH, Vec3::Z * 1.5)
        })?;
        view.edit_viewport(|viewport| (viewport.bloom, viewport.shadow_distance) = (0.4, 50.0))?;
        view.mirror().set_smoothing(0.08);
        view.follow(world, blend)?;

        let mut labels: Vec<_> = self
            .marks
            .iter()
            .map(|&(_, point, tick)| {
                (point + Vec3::Y * (3.0 + world.tick().abs_diff(tick) as f32 / 30.0), "Hit!".to_owned())
            })
            .collect();
        for (node, player) in world.each::<Player>()? {
            view.mirror()
                .set_tint(world.find_in(node, "Suit")?, Vec3::from(COLORS[player.number % COLORS.len()]).extend(1.0))?;
            let feet = view.mirror().shown(node).unwrap_or_default().translation;
            labels.push((Vec3::from(feet) + Vec3::Y * 2.3, format!("Player {}: {}", player.number + 1, player.score)));
        }
        let painter = context.layer_painter(egui::LayerId::background());
        for (point, text) in labels {
            if let Some(pixel) = view.world_to_screen(point)?.map(|pixel| pixel / context.pixels_per_point()) {
                painter.text(
                    [pixel.x, pixel.y].into(),
                    Align2::CENTER_BOTTOM,
                    text,
                    FontId::proportional(16.0),
                    Color32::WHITE,
                );
            }
        }
        Ok(())
    }
}
