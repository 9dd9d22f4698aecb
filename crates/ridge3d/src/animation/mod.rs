//! Of animation, only the clocks are state. Poses are worked out when they are read.

mod clock;
mod driving;

use ridge_data::{Clip, Invalid, NodeHandle, Number, Property, Transform};

pub(crate) use clock::Clocks;
use clock::{Clock, Fade};

use crate::nodes::Node;
use crate::spawning::Spawn;
use crate::{Result, World};

/// One of a template's clips, by its index or its name.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum ClipName<'a> {
    Index(usize),
    Name(&'a str),
}

impl From<usize> for ClipName<'_> {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl<'a> From<&'a str> for ClipName<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

/// How to play a clip. The default loops it from the start, at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Play {
    /// Where in the clip to start, in seconds.
    pub from: f32,
    /// Zero holds it still, and less runs it backwards.
    pub speed: f32,
    /// Otherwise it stays on its last pose.
    pub looping: bool,
    /// The seconds over which it takes over from the clip that was playing, or from the pose at rest.
    pub fade: f32,
}

impl Default for Play {
    fn default() -> Self {
        Self { from: 0.0, speed: 1.0, looping: true, fade: 0.0 }
    }
}

/// Where a spawn's clip has got to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playing {
    /// Its index in the template.
    pub clip: usize,
    /// In seconds from its start.
    pub time: f32,
    /// As in [`Play`].
    pub speed: f32,
    /// It does not loop, and has run to its end.
    pub finished: bool,
}

/// # Animation
///
/// Each spawn plays one clip at a time, or fades between two. These calls take any node of the spawn.
impl World {
    /// Starts a clip. It outranks physics: a body that it moves is kinematic until it stops.
    pub fn play<'a>(&mut self, node: NodeHandle, clip: impl Into<ClipName<'a>>, play: Play) -> Result<()> {
        let (clips, name) = (&self.spawns[self.spawn_of(node)?].template.clips, clip.into());
        let found = match name {
            ClipName::Index(index) => Some(index).filter(|&index| index < clips.len()).ok_or(index.to_string()),
            ClipName::Name(name) => {
                clips.iter().position(|clip| clip.name.as_deref() == Some(name)).ok_or(format!("{name:?}"))
            }
        };
        let names = || clips.iter().map(|clip| clip.name.as_deref().unwrap_or("")).collect::<Vec<_>>();
        let clip = found.map_err(|name| {
            Invalid(format!("{} has no animation {name}; it has {}: {:?}", self.describe(node), clips.len(), names()))
        })?;
        let clock =
            Clock { clip: clip as u32, from: play.from, since: self.time(), speed: play.speed, looping: play.looping };
        self.change_clip(node, Some(clock), play.fade)
    }

    /// Goes back to the pose at rest, over `fade` seconds.
    pub fn stop(&mut self, node: NodeHandle, fade: f32) -> Result<()> {
        self.change_clip(node, None, fade)
    }

    /// Jumps to a time in the clip that is playing.
    pub fn seek(&mut self, node: NodeHandle, time: f32) -> Result<()> {
        self.reset_clock(node, |clock| clock.from = time)
    }

    /// Changes the speed of the clip that is playing.
    pub fn set_speed(&mut self, node: NodeHandle, speed: f32) -> Result<()> {
        self.reset_clock(node, |clock| clock.speed = speed)
    }

    /// Where the clip that is playing has got to.
    pub fn playing(&self, node: NodeHandle) -> Result<Option<Playing>> {
        let Spawn { template, clocks, .. } = &self.spawns[self.spawn_of(node)?];
        Ok(clocks.playing.map(|clock| {
            let (time, finished) = (clock.reading(template, self.time()), clock.is_finished(template, self.time()));
            Playing { clip: clock.clip as usize, time, speed: clock.speed, finished }
        }))
    }

    /// The weights of the morph targets of a node's mesh.
    pub fn morph_weights(&self, node: NodeHandle) -> Result<Vec<f32>> {
        Ok(self.weights_at(self.nodes.get(node)?, self.time()))
    }

    fn change_clip(&mut self, node: NodeHandle, playing: Option<Clock>, fade: f32) -> Result<()> {
        fade.not_negative("the length of a fade")?;
        let (spawn, since) = (self.spawn_of(node)?, self.time());
        let fade = (fade >= 1e-5).then_some(Fade { from: self.spawns[spawn].clocks.playing, since, length: fade });
        self.set_clocks(spawn, Clocks { playing, fade })
    }

    fn reset_clock(&mut self, node: NodeHandle, change: impl FnOnce(&mut Clock)) -> Result<()> {
        let (handle, now) = (self.spawn_of(node)?, self.time());
        let Spawn { template, clocks, .. } = &self.spawns[handle];
        let old = clocks.playing.ok_or_else(|| Invalid(format!("{} is playing no animation", self.describe(node))))?;
        let mut clock = Clock { from: old.reading(template, now), since: now, ..old };
        change(&mut clock);
        self.set_clocks(handle, Clocks { playing: Some(clock), ..*clocks })
    }

    /// A node's transform at rest, as its spawn's clips change it.
    #[inline]
    pub(crate) fn animated(&self, node: &Node, rest: Transform, time: f64) -> Transform {
        self.blended(
            node,
            time,
            rest,
            |clip, at, time, transform| clip.channels_of(at).for_each(|channel| channel.pose(time, transform)),
            Transform::lerp,
        )
    }

    pub(crate) fn weights_at(&self, node: &Node, time: f64) -> Vec<f32> {
        let rest =
            self.source_of(node).map(|(template, at)| template.nodes[at as usize].weights.clone()).unwrap_or_default();
        let sample = |clip: &Clip, at, time, weights: &mut Vec<f32>| {
            clip.channels_of(at)
                .filter(|channel| channel.property == Property::Weights)
                .for_each(|channel| channel.sample(time, weights));
        };
        self.blended(node, time, rest, sample, |from, to, share| {
            from.iter().zip(to).map(|(from, to)| from + (to - from) * share).collect()
        })
    }

    #[inline]
    fn blended<T: Clone + PartialEq>(
        &self,
        node: &Node,
        time: f64,
        rest: T,
        sample: impl Fn(&Clip, u32, f32, &mut T),
        mix: impl Fn(T, T, f32) -> T,
    ) -> T {
        let Some((spawn, Some(at))) = node.origin else { return rest };
        let Spawn { template, clocks, .. } = &self.spawns[spawn];
        let by = |clock: Option<Clock>, mut value: T| {
            clock
                .into_iter()
                .for_each(|clock| sample(clock.clip(template), at, clock.reading(template, time), &mut value));
            value
        };
        let Some((from, share)) = clocks.fading(time) else { return by(clocks.playing, rest) };
        let (from, to) = (by(from, rest.clone()), by(clocks.playing, rest));
        if from == to { to } else { mix(from, to, share) }
    }
}
