//! The calls that play clips.

use ridge_data::NodeHandle;

use super::World;
use crate::Result;
use crate::sim::animation::playback::{self, ClipName, Play, Playing};

/// # Animation
///
/// Each spawn plays one clip at a time, or fades between two. These calls take any node of the spawn.
impl World {
    /// Starts a clip. It outranks physics: a template's body that it moves acts as kinematic until it stops, and keeps
    /// its own description.
    pub fn play<'a>(&mut self, node: NodeHandle, clip: impl Into<ClipName<'a>>, play: Play) -> Result<()> {
        playback::play(&mut self.state, node, clip.into(), play)
    }

    /// Goes back to the pose at rest, over `fade` seconds. A dynamic body is let go wherever it then is.
    pub fn stop(&mut self, node: NodeHandle, fade: f32) -> Result<()> {
        playback::fade_to(&mut self.state, node, None, fade)
    }

    /// Jumps to a time in the clip that is playing.
    pub fn seek(&mut self, node: NodeHandle, time: f32) -> Result<()> {
        playback::edit_clock(&mut self.state, node, |clock| clock.from = time)
    }

    /// Changes the speed of the clip that is playing.
    pub fn set_speed(&mut self, node: NodeHandle, speed: f32) -> Result<()> {
        playback::edit_clock(&mut self.state, node, |clock| clock.speed = speed)
    }

    /// Where the clip that is playing has got to.
    pub fn playing(&self, node: NodeHandle) -> Result<Option<Playing>> {
        playback::playing(&self.state, node)
    }

    /// The weights of the morph targets of a node's mesh.
    pub fn morph_weights(&self, node: NodeHandle) -> Result<Vec<f32>> {
        Ok(self.state.poses().morph_weights(self.state.nodes.get(node)?))
    }
}
