//! Of animation, only the clocks are state, and a clock is a line through the world's time, so it is not written as
//! it runs. Poses are worked out when they are read. A step poses only the nodes that carry colliders.

use ridge_asset::Template;
use ridge_data::{BodyKind, Clip, Invalid, NodeHandle, Number, Property, SpawnHandle, Transform, require};
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Clock {
    clip: u32,
    /// It read `from` at the world's time `since`.
    from: f32,
    since: f64,
    speed: f32,
    looping: bool,
}

impl Clock {
    fn clip<'a>(&self, template: &'a Template) -> &'a Clip {
        &template.clips[self.clip as usize]
    }

    fn unwrapped(&self, time: f64) -> f64 {
        f64::from(self.from) + (time - self.since).max(0.0) * f64::from(self.speed)
    }

    fn reading(&self, template: &Template, time: f64) -> f32 {
        let (run, length) = (self.unwrapped(time), f64::from(self.clip(template).duration));
        (if self.looping && length > 0.0 { run.rem_euclid(length) } else { run.clamp(0.0, length) }) as f32
    }

    fn is_finished(&self, template: &Template, time: f64) -> bool {
        let reading = self.reading(template, time);
        !self.looping && if self.speed < 0.0 { reading <= 0.0 } else { reading >= self.clip(template).duration }
    }

    /// The moment just after it last wrapped round, if that is between two times.
    fn wrap_between(&self, template: &Template, from: f64, to: f64) -> Option<f64> {
        let length = f64::from(self.clip(template).duration);
        let [before, after] = [from, to].map(|time| (self.unwrapped(time) / length).floor());
        let edge = if self.speed < 0.0 { after + 1.0 } else { after } * length;
        (self.looping && length > 0.0 && before != after)
            .then(|| (to - (self.unwrapped(to) - edge) / f64::from(self.speed) + 1e-6).min(to))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Fade {
    /// `None` for the pose at rest.
    from: Option<Clock>,
    since: f64,
    length: f32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Clocks {
    playing: Option<Clock>,
    fade: Option<Fade>,
}

impl Clocks {
    /// The fade that is under way, and how far it has got.
    fn fading(&self, time: f64) -> Option<(Option<Clock>, f32)> {
        self.fade
            .map(|fade| (fade.from, ((time - fade.since).max(0.0) / f64::from(fade.length)) as f32))
            .filter(|fade| fade.1 < 1.0)
    }

    fn all(&self) -> impl Iterator<Item = Clock> {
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

impl Spawn {
    /// The nodes whose bodies or colliders its clips move, parents first.
    fn driven(&self) -> Vec<u32> {
        let mut driven: Vec<u32> =
            self.clocks.clips().flat_map(|clip| self.template.driven_by(clip)).copied().collect();
        driven.sort_unstable();
        driven.dedup();
        driven
    }

    pub fn is_driving(&self, time: f64) -> bool {
        let drives = self.clocks.clips().any(|clip| !self.template.driven_by(clip).is_empty());
        drives && (self.clocks.fade.is_some() || self.clocks.are_running(&self.template, time))
    }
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

    /// Colliders jump to the new pose at once, so that queries see it and nothing is struck by the jump.
    pub(crate) fn set_clocks(&mut self, handle: SpawnHandle, clocks: Clocks) -> Result<()> {
        clocks.check(&self.spawns[handle].template)?;
        let before = self.spawns[handle].driven();
        self.spawns[handle].clocks = clocks;
        let now = self.spawns[handle].driven();
        let released: Vec<u32> = before.into_iter().filter(|at| now.binary_search(at).is_err()).collect();
        for &at in &released {
            let (node, source) = (self.spawns[handle].node(at), self.spawns[handle].template.nodes[at as usize].body);
            match source.filter(|body| !body.follows).zip(self.body(node).ok()) {
                Some((source, body)) => _ = self.physics.edit_body(body, |desc| desc.kind = source.desc.kind),
                None => self.drive(handle, &[at], self.time(), true),
            }
        }
        self.drive(handle, &now, self.time(), true);
        if self.spawns[handle].is_driving(self.time()) {
            self.loose.drivers.insert_mut(handle)
        } else {
            _ = self.loose.drivers.remove_mut(&handle)
        }
        Ok(())
    }

    /// Sends animated bodies and colliders to where they are to be at the end of the step.
    pub(crate) fn drive_colliders(&mut self, next: f64) {
        for &handle in &self.loose.drivers.clone() {
            let (Spawn { template, clocks, .. }, driven) = (&self.spawns[handle], self.spawns[handle].driven());
            // A loop that does not end where it starts must not sweep its colliders back through everything.
            if let Some(wrapped) = clocks.playing.and_then(|clock| clock.wrap_between(template, self.time(), next)) {
                self.drive(handle, &driven, wrapped, true);
            }
            self.drive(handle, &driven, next, false);
        }
    }

    /// After a step, ends the fades that are over, and forgets the spawns that have stopped moving.
    pub(crate) fn retire_drivers(&mut self) {
        for &handle in &self.loose.drivers.clone() {
            let clocks = self.spawns[handle].clocks;
            if clocks.fade.is_some() && clocks.fading(self.time()).is_none() {
                let _ = self.set_clocks(handle, Clocks { fade: None, ..clocks });
            } else if !self.spawns[handle].is_driving(self.time()) {
                self.loose.drivers.remove_mut(&handle);
            }
        }
    }

    /// A pose that the physics server would refuse, being out of all range, leaves the node's colliders where they are.
    fn drive(&mut self, spawn: SpawnHandle, driven: &[u32], time: f64, jump: bool) {
        for &at in driven {
            let node = self.spawns[spawn].node(at);
            let Some((above, body)) = self.contains(node).then(|| self.body_above(node)).flatten() else { continue };
            let place = self.driven_place(node, spawn, driven, time);
            let carrier = if above == node { place } else { self.driven_place(above, spawn, driven, time) };
            let Ok(fit) = self.fit(node, place, Some((body, carrier.pose()))) else { continue };
            if above == node {
                let _ = self.physics.edit_body(body, |desc| desc.kind = BodyKind::Kinematic);
                let _ = match jump {
                    true if self.physics.motion(body).is_ok_and(|motion| motion.pose == fit.place.pose()) => Ok(()),
                    true => self.physics.set_motion(body, fit.place.pose().into()),
                    false => self.physics.move_kinematic(body, fit.place.pose()),
                };
            }
            self.apply_to_colliders(fit);
        }
    }

    /// Where a node is at a time, taking the `driven` bodies above it where the clips put them and not where they are.
    fn driven_place(&self, node: NodeHandle, spawn: SpawnHandle, driven: &[u32], time: f64) -> Transform {
        let mut chain = Vec::new();
        for node in self.ancestors(node).map(|above| &self.nodes[above]) {
            match (node.leader(), node.origin) {
                (Some(_), Some((from, Some(at)))) if from == spawn && driven.binary_search(&at).is_ok() => {
                    chain.push(self.animated(node, self.spawns[spawn].template.nodes[at as usize].transform, time));
                }
                (leader, _) => {
                    chain.push(self.own_transform(node, time));
                    if leader.is_some() {
                        break;
                    }
                }
            }
        }
        chain.into_iter().rev().reduce(Transform::compose).unwrap_or_default()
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
