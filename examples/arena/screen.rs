//! Drawing, the keyboard and the HUD. Nothing here changes the world.

use std::net::SocketAddr;
use std::time::Duration;

use egui::{Align2, Color32, FontId, Key};
use ridge_cli::{Result, window};
use ridge3d::audio::Output;
use ridge3d::netplay::{Match, Notice};
use ridge3d::{CameraDesc, FixedStep, News, NewsKind, Replay, Vec3, View, What, World};

use crate::game::{Game, HALF_WIDTH, Input, Player};
use crate::sounds::Sounds;

const PLAYER_COLORS: [[f32; 3]; 4] = [[0.9, 0.1, 0.08], [0.05, 0.3, 0.95], [0.1, 0.7, 0.15], [0.95, 0.75, 0.05]];
const HIT_MARKER_TICKS: u64 = 45;

/// Plays a match in a window.
pub fn play(game: &Game, mut world: World, session: &mut Match<Input, SocketAddr>) -> Result<()> {
    let mut clock = FixedStep::default();
    let mut screen = Screen::new()?;
    let mut status = "Waiting for players".to_owned();
    window::run("Arena - Ridge", |view, context, elapsed| {
        let input = read_keyboard(context);
        for _ in 0..clock.ticks_due(&world, elapsed) {
            for notice in session.advance(&mut world, input, |world, inputs| game.rules(world, inputs))? {
                if let Some(line) = status_line(&notice, session.local_player().unwrap_or(0)) {
                    status = line;
                }
            }
        }
        bottom_bar(context, |ui| {
            ui.add(egui::Label::new(&status).extend());
        });
        screen.show(&mut world, view, context, clock.blend(), elapsed)
    })
}

/// Plays a recording in a window, with a slider to seek by.
pub fn watch(game: &Game, world: &mut World, replay: &mut Replay<Input>) -> Result<()> {
    let mut clock = FixedStep::default();
    let mut screen = Screen::new()?;
    let ticks = replay.recording().ticks();
    let mut tick = *ticks.start();
    window::run("Arena replay - Ridge", |view, context, elapsed| {
        tick = (tick + u64::from(clock.ticks_due(world, elapsed))).min(*ticks.end());
        bottom_bar(context, |ui| {
            ui.spacing_mut().slider_width = 600.0;
            ui.add(egui::Slider::new(&mut tick, ticks.clone()));
            if let Some(drift) = replay.first_drift() {
                ui.label(format!("From tick {drift} on, this is not the match that was recorded"));
            }
        });
        replay.seek(world, tick, |world, inputs| game.rules(world, inputs))?;
        let blend = if tick == *ticks.end() { 1.0 } else { clock.blend() };
        screen.show(world, view, context, blend, elapsed)
    })
}

fn read_keyboard(context: &egui::Context) -> Input {
    // A key that was pressed and released within one frame counts too.
    let any_down =
        |keys: &[Key]| context.input(|input| keys.iter().any(|&key| input.key_down(key) || input.key_pressed(key)));
    let left = any_down(&[Key::A, Key::ArrowLeft]);
    let right = any_down(&[Key::D, Key::ArrowRight]);
    let up = any_down(&[Key::W, Key::ArrowUp]);
    let down = any_down(&[Key::S, Key::ArrowDown]);
    Input {
        walk: [i8::from(right) - i8::from(left), i8::from(down) - i8::from(up)],
        jump: any_down(&[Key::Space]),
        fire: any_down(&[Key::F, Key::Enter]),
    }
}

/// What to tell the player of a notice, if anything.
fn status_line(notice: &Notice, local_player: usize) -> Option<String> {
    match notice {
        Notice::Started { .. } => {
            Some(format!("You are player {}.   WASD: walk.   Space: jump.   F: fire.", local_player + 1))
        }
        Notice::Left(player) => Some(format!("Player {} has left", player + 1)),
        Notice::Desync { tick, differences, .. } => {
            let first = differences.first().map(ToString::to_string).unwrap_or_default();
            Some(format!("Desync at tick {tick}: {first}"))
        }
        Notice::Confirmed { .. } | Notice::RolledBack(_) => None,
    }
}

fn bottom_bar(context: &egui::Context, contents: impl FnOnce(&mut egui::Ui)) {
    let area = egui::Area::new(egui::Id::unique("bottom bar")).anchor(Align2::CENTER_BOTTOM, [0.0, -10.0]);
    area.show(context, |ui| egui::Frame::popup(ui.style()).show(ui, contents));
}

/// The word that floats up from a hit.
struct HitMarker {
    news_id: u64,
    point: Vec3,
    tick: u64,
}

struct Screen {
    sounds: Sounds,
    hit_markers: Vec<HitMarker>,
}

impl Screen {
    fn new() -> Result<Self> {
        Ok(Self { sounds: Sounds::new(Output::Device)?, hit_markers: Vec::new() })
    }

    /// Presents one frame. `blend` is how far it is between the last two ticks.
    fn show(
        &mut self,
        world: &mut World,
        view: &mut View,
        context: &egui::Context,
        blend: f32,
        elapsed: Duration,
    ) -> Result<()> {
        let news = world.news();
        self.sounds.play(world, &news, elapsed)?;
        self.update_hit_markers(&news, world.tick());

        let eye = Vec3::new(0.0, 2.1, 1.55) * HALF_WIDTH;
        view.set_camera(CameraDesc { near: 5.0, ..CameraDesc::looking_at(eye, Vec3::Z * 1.5) })?;
        view.edit_viewport(|viewport| {
            viewport.bloom = 0.4;
            viewport.shadow_distance = 50.0;
        })?;
        view.mirror().set_smoothing(0.08);
        view.follow(world, blend)?;

        for marker in &self.hit_markers {
            let age = world.tick().abs_diff(marker.tick);
            draw_label(view, context, marker.point + Vec3::Y * (3.0 + age as f32 / 30.0), "Hit!")?;
        }
        for (node, player) in world.each::<Player>()? {
            let color = Vec3::from(PLAYER_COLORS[player.number % PLAYER_COLORS.len()]);
            view.mirror().set_tint(world.find_in(node, "Suit")?, color.extend(1.0))?;
            let feet = Vec3::from(view.mirror().shown(node).unwrap_or_default().translation);
            let score = format!("Player {}: {}", player.number + 1, player.score);
            draw_label(view, context, feet + Vec3::Y * 2.3, &score)?;
        }
        Ok(())
    }

    /// A hit is marked once however often it is replayed, and unmarked if a rollback shows that it missed.
    fn update_hit_markers(&mut self, news: &[News], now: u64) {
        for News { kind, id, event } in news {
            match (kind, &event.what) {
                (NewsKind::Added, What::Signal { name, point }) if name == "hit" => {
                    self.hit_markers.push(HitMarker { news_id: *id, point: *point, tick: event.tick });
                }
                (NewsKind::Cancelled, _) => self.hit_markers.retain(|marker| marker.news_id != *id),
                _ => {}
            }
        }
        self.hit_markers.retain(|marker| now.abs_diff(marker.tick) < HIT_MARKER_TICKS);
    }
}

/// Draws text above a point in the world, if the camera can see that.
fn draw_label(view: &mut View, context: &egui::Context, point: Vec3, text: &str) -> Result<()> {
    let Some(pixel) = view.world_to_screen(point)? else { return Ok(()) };
    let position = egui::pos2(pixel.x, pixel.y) / context.pixels_per_point();
    let painter = context.layer_painter(egui::LayerId::background());
    painter.text(position, Align2::CENTER_BOTTOM, text, FontId::proportional(16.0), Color32::WHITE);
    Ok(())
}
