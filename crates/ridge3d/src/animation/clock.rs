//! A clock is a line through the world's time, so it is not written as it runs.

use ridge_asset::Template;
use ridge_data::{Clip, Invalid, Number, require};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Clock {
    pub(super) clip: u32,
    /// It read `from` at the world's time `since`.
    pub(super) from: f32,
    pub(super) since: f64,
    pub(super) speed: f32,
    pub(super) looping: bool,
}

impl Clock {
    pub(super) fn clip<'a>(&self, template: &'a Template) -> &'a Clip {
        &template.clips[self.clip as usize]
    }

    pub(super) fn unwrapped(&self, time: f64) -> f64 {
        f64::from(self.from) + (time - self.since).max(0.0) * f64::from(self.speed)
    }

    pub(super) fn reading(&self, template: &Template, time: f64) -> f32 {
        let (run, length) = (self.unwrapped(time), f64::from(self.clip(template).duration));
        (if self.looping && length > 0.0 { run.rem_euclid(length) } else { run.clamp(0.0, length) }) as f32
    }

    pub(super) fn is_finished(&self, template: &Template, time: f64) -> bool {
        let reading = self.reading(template, time);
        !self.looping && if self.speed < 0.0 { reading <= 0.0 } else { reading >= self.clip(template).duration }
    }

    /// The moment just after it last wrapped round, if that is between two times.
    pub(super) fn wrap_between(&self, template: &Template, from: f64, to: f64) -> Option<f64> {
        let length = f64::from(self.clip(template).duration);
        let [before, after] = [from, to].map(|time| (self.unwrapped(time) / length).floor());
        let edge = if self.speed < 0.0 { after + 1.0 } else { after } * length;
        (self.looping && length > 0.0 && before != after)
            .then(|| (to - (self.unwrapped(to) - edge) / f64::from(self.speed) + 1e-6).min(to))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Fade {
    /// `None` for the pose at rest.
    pub(super) from: Option<Clock>,
    pub(super) since: f64,
    pub(super) length: f32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Clocks {
    pub(super) playing: Option<Clock>,
    pub(super) fade: Option<Fade>,
}

impl Clocks {
    /// The fade that is under way, and how far it has got.
    pub(super) fn fading(&self, time: f64) -> Option<(Option<Clock>, f32)> {
        self.fade
            .map(|fade| (fade.from, ((time - fade.since).max(0.0) / f64::from(fade.length)) as f32))
            .filter(|fade| fade.1 < 1.0)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Clock> {
        self.playing.into_iter().chain(self.fade.and_then(|fade| fade.from))
    }

    /// The clips that poses may depend on.
    pub fn clips(&self) -> impl Iterator<Item = usize> {
        self.all().map(|clock| clock.clip as usize)
    }

    /// Whether poses will differ after this time.
    pub fn are_running(&self, template: &Template, time: f64) -> bool {
        self.fading(time).is_some()
            || self.playing.is_some_and(|clock| clock.speed != 0.0 && !clock.is_finished(template, time))
    }

    /// The same clocks for a template whose clips may have been renumbered. One whose clip is gone stops.
    pub fn carried_over(self, old: &Template, new: &Template) -> Self {
        let carry = |clock: Clock| {
            let namesake = |clip: &Clip| clip.name == clock.clip(old).name;
            let same_place = new.clips.get(clock.clip as usize).is_some_and(namesake).then_some(clock.clip as usize);
            Some(Clock { clip: same_place.or_else(|| new.clips.iter().position(namesake))? as u32, ..clock })
        };
        let fade = self.fade.map(|fade| Fade { from: fade.from.and_then(carry), ..fade });
        Self { playing: self.playing.and_then(carry), fade }
    }

    pub fn check(&self, template: &Template) -> Result<(), Invalid> {
        let times = self.all().map(|clock| clock.since).chain(self.fade.map(|fade| fade.since));
        require!(times.into_iter().all(f64::is_finite), "an animation's clock is not finite");
        self.fade.map(|fade| fade.length).sizable("the length of a fade")?;
        self.all().try_for_each(|clock| {
            require!((clock.clip as usize) < template.clips.len(), "{:?} has no clip {}", template.name, clock.clip);
            [clock.from, clock.speed].finite("an animation's time or speed")
        })
    }
}
