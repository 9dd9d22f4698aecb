//! The state of animation. A clock is a line through the world's time, so it is not written as it runs.

use ridge_asset::Template;
use ridge_data::{Clip, Invalid, Number, require};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Clock {
    pub clip: u32,
    /// It read `from` at the world's time `since`.
    pub from: f32,
    pub since: f64,
    pub speed: f32,
    pub looping: bool,
}

impl Clock {
    pub fn clip<'a>(&self, template: &'a Template) -> &'a Clip {
        &template.clips[self.clip as usize]
    }

    /// The time in the clip, at a time of the world.
    pub fn reading(&self, template: &Template, time: f64) -> f32 {
        let length = self.length(template);
        let unwrapped = self.unwrapped(time);
        let reading =
            if self.looping && length > 0.0 { unwrapped.rem_euclid(length) } else { unwrapped.clamp(0.0, length) };
        reading as f32
    }

    pub fn is_finished(&self, template: &Template, time: f64) -> bool {
        let reading = self.reading(template, time);
        let at_end = if self.speed < 0.0 { reading <= 0.0 } else { reading >= self.clip(template).duration };
        at_end && !self.looping
    }

    /// The moment just after it last wrapped round, if that is between two times.
    pub fn wrap_between(&self, template: &Template, from: f64, to: f64) -> Option<f64> {
        let length = self.length(template);
        let [lap_before, lap] = [from, to].map(|time| (self.unwrapped(time) / length).floor());
        if !self.looping || length == 0.0 || lap_before == lap {
            return None;
        }
        let edge = if self.speed < 0.0 { lap + 1.0 } else { lap } * length;
        Some((to - (self.unwrapped(to) - edge) / f64::from(self.speed) + 1e-6).min(to))
    }

    /// The time of the world from which its reading no longer changes.
    fn stops_at(&self, template: &Template) -> f64 {
        if self.speed == 0.0 {
            return f64::NEG_INFINITY;
        }
        if self.looping {
            return f64::INFINITY;
        }
        let end = if self.speed < 0.0 { 0.0 } else { self.length(template) };
        self.since + (end - f64::from(self.from)) / f64::from(self.speed)
    }

    fn length(&self, template: &Template) -> f64 {
        f64::from(self.clip(template).duration)
    }

    fn unwrapped(&self, time: f64) -> f64 {
        f64::from(self.from) + (time - self.since).max(0.0) * f64::from(self.speed)
    }
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Fade {
    /// `None` for the pose at rest.
    pub from: Option<Clock>,
    pub since: f64,
    pub length: f32,
}

impl Fade {
    /// How far it has got, from 0 to 1 and beyond.
    pub fn progress(&self, time: f64) -> f32 {
        ((time - self.since).max(0.0) / f64::from(self.length)) as f32
    }
}

/// All the animation of one spawn.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Clocks {
    pub playing: Option<Clock>,
    /// It may be over.
    pub fade: Option<Fade>,
}

impl Clocks {
    #[inline]
    pub fn fade_under_way(&self, time: f64) -> Option<Fade> {
        self.fade.filter(|fade| fade.progress(time) < 1.0)
    }

    /// The clips that poses depend on at any time.
    pub fn clips(&self) -> impl Iterator<Item = usize> + use<> {
        self.clocks().map(|clock| clock.clip as usize)
    }

    /// The clips that poses depend on at one time.
    pub fn active_clips(&self, time: f64) -> impl Iterator<Item = usize> + use<> {
        Self { fade: self.fade_under_way(time), ..*self }.clips()
    }

    /// The time of the world from which poses no longer change.
    pub fn stop_at(&self, template: &Template) -> f64 {
        let clip_ends = self.playing.map_or(f64::NEG_INFINITY, |clock| clock.stops_at(template));
        self.fade.map_or(clip_ends, |fade| clip_ends.max(fade.since + f64::from(fade.length)))
    }

    /// The same clocks for a template whose clips may have been renumbered. One whose clip is gone stops.
    pub fn carried_over(self, old: &Template, new: &Template) -> Self {
        let carry_over = |clock: Clock| {
            let is_namesake = |clip: &Clip| clip.name == clock.clip(old).name;
            if new.clips.get(clock.clip as usize).is_some_and(is_namesake) {
                return Some(clock);
            }
            Some(Clock { clip: new.clips.iter().position(is_namesake)? as u32, ..clock })
        };
        let fade = self.fade.map(|fade| Fade { from: fade.from.and_then(carry_over), ..fade });
        Self { playing: self.playing.and_then(carry_over), fade }
    }

    pub fn check(&self, template: &Template) -> Result<(), Invalid> {
        if let Some(fade) = self.fade {
            require!(fade.since.is_finite(), "the start of a fade is not finite");
            fade.length.sizable("the length of a fade")?;
        }
        for clock in self.clocks() {
            require!(clock.since.is_finite(), "the start of an animation is not finite");
            require!((clock.clip as usize) < template.clips.len(), "{:?} has no clip {}", template.name, clock.clip);
            [clock.from, clock.speed].finite("an animation's time or speed")?;
        }
        Ok(())
    }

    fn clocks(&self) -> impl Iterator<Item = Clock> + use<> {
        self.playing.into_iter().chain(self.fade.and_then(|fade| fade.from))
    }
}
