//! The calls that start, stop and steer a spawn's clip.

use ridge_data::{Invalid, NodeHandle, Number};

use super::clock::{Clock, Clocks, Fade};
use super::driving;
use crate::Result;
use crate::sim::State;
use crate::sim::spawning::spawn_of;

/// A fade that is shorter than this many seconds is a cut.
const SHORTEST_FADE: f32 = 1e-5;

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

pub(crate) fn play(state: &mut State, node: NodeHandle, name: ClipName, play: Play) -> Result<()> {
    let clip = find_clip(state, node, name)? as u32;
    let clock = Clock { clip, from: play.from, since: state.globals.time, speed: play.speed, looping: play.looping };
    fade_to(state, node, Some(clock), play.fade)
}

/// Goes over to another clock, or with `None` to the pose at rest.
pub(crate) fn fade_to(state: &mut State, node: NodeHandle, playing: Option<Clock>, seconds: f32) -> Result<()> {
    seconds.not_negative("the length of a fade")?;
    let spawn = spawn_of(state, node)?;
    let fade = Fade { from: state.spawns[spawn].clocks.playing, since: state.globals.time, length: seconds };
    driving::set_clocks(state, spawn, Clocks { playing, fade: (seconds >= SHORTEST_FADE).then_some(fade) })
}

/// Starts the clock that is playing afresh from where it is, with a change.
pub(crate) fn edit_clock(state: &mut State, node: NodeHandle, edit: impl FnOnce(&mut Clock)) -> Result<()> {
    let handle = spawn_of(state, node)?;
    let spawn = &state.spawns[handle];
    let Some(old) = spawn.clocks.playing else {
        return Err(Invalid(format!("{} is playing no animation", state.nodes.describe(node))).into());
    };
    let now = state.globals.time;
    let mut clock = Clock { from: old.reading(&spawn.template, now), since: now, ..old };
    edit(&mut clock);
    driving::set_clocks(state, handle, Clocks { playing: Some(clock), ..spawn.clocks })
}

pub(crate) fn playing(state: &State, node: NodeHandle) -> Result<Option<Playing>> {
    let spawn = &state.spawns[spawn_of(state, node)?];
    Ok(spawn.clocks.playing.map(|clock| Playing {
        clip: clock.clip as usize,
        time: clock.reading(&spawn.template, state.globals.time),
        speed: clock.speed,
        finished: clock.is_finished(&spawn.template, state.globals.time),
    }))
}

fn find_clip(state: &State, node: NodeHandle, name: ClipName) -> Result<usize> {
    let clips = &state.spawns[spawn_of(state, node)?].template.clips;
    let found = match name {
        ClipName::Index(index) => Some(index).filter(|&index| index < clips.len()),
        ClipName::Name(name) => clips.iter().position(|clip| clip.name.as_deref() == Some(name)),
    };
    found.ok_or_else(|| {
        let wanted = match name {
            ClipName::Index(index) => index.to_string(),
            ClipName::Name(name) => format!("{name:?}"),
        };
        let names: Vec<_> = clips.iter().map(|clip| clip.name.as_deref().unwrap_or("")).collect();
        let node = state.nodes.describe(node);
        Invalid::not_found(format!("{node} has no animation {wanted}; it has {}: {names:?}", names.len())).into()
    })
}
