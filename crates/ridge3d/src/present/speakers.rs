//! Making a world heard.

use std::collections::BTreeMap;
use std::time::Duration;

use ridge_audio::{AudioServer, Output, Sound, VoiceDesc};

use crate::observe::StableId;
use crate::{Claim, Event, News, NewsKind, NodeHandle, Result, SoundHandle, Transform, VoiceHandle, World};

/// The seconds in which a sound that should not be playing fades out.
const FADE: f32 = 0.06;

/// A sound that is late by no more than these seconds, and not through a rollback, is played from its start. A frame
/// often holds several ticks, and an impact is all in its first few milliseconds.
const GRACE: f32 = 0.1;

/// The sound of an event.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    /// It is played once, whatever this says.
    pub voice: VoiceDesc,
    /// A node that it follows for as long as that exists, in place of the voice's own position.
    pub node: Option<NodeHandle>,
}

impl From<VoiceDesc> for Cue {
    fn from(voice: VoiceDesc) -> Self {
        Self { voice, node: None }
    }
}

struct PlayingCue {
    voice: VoiceHandle,
    follows: Option<StableId>,
}

type Loops = BTreeMap<(StableId, SoundHandle), VoiceHandle>;

/// Makes a world heard: an [`AudioServer`], and what it plays for the world's events and nodes. Nothing here feeds back
/// into the world, and a rollback leaves no sound playing that should not be.
pub struct Speakers {
    /// The node that hears, with its -Z ahead. While this is `None` or gone, the server's listener stays as it is.
    pub listener: Option<NodeHandle>,
    audio: AudioServer,
    claims: BTreeMap<SoundHandle, Claim<Sound>>,
    /// By the id of their news.
    cues: BTreeMap<u64, PlayingCue>,
    loops: Loops,
    /// The latest tick whose news has been heard.
    heard: Option<u64>,
}

impl Speakers {
    /// See [`AudioServer::new`].
    pub fn new(output: Output) -> Result<Self> {
        let audio = AudioServer::new(output)?;
        Ok(Self {
            listener: None,
            audio,
            claims: BTreeMap::new(),
            cues: BTreeMap::new(),
            loops: Loops::new(),
            heard: None,
        })
    }

    /// The server, for buses and for sounds that are not in the world, such as music.
    pub fn audio(&mut self) -> &mut AudioServer {
        &mut self.audio
    }

    /// Makes a sound from [`Assets::load_as`](crate::Assets::load_as) playable, and holds it until its handle is freed.
    #[track_caller]
    pub fn create_sound(&mut self, sound: Claim<Sound>) -> Result<SoundHandle> {
        let handle = self.audio.create_sound(Sound::clone(&sound))?;
        self.claims.insert(handle, sound);
        Ok(handle)
    }

    /// Gives each added sound that is an earlier version of this one its audio, under the same handle.
    pub fn reload(&mut self, newer: &Claim<Sound>) {
        let asset_of = |claim: &Claim<Sound>| claim.revision().map(|revision| revision.asset);
        let Some(asset) = asset_of(newer) else { return };
        for (&handle, claim) in self.claims.iter_mut().filter(|(_, old)| asset_of(old) == Some(asset)) {
            // This fails only for a sound that has been freed, whose claim the next `follow` drops.
            if self.audio.replace_sound(handle, Sound::clone(newer)).is_ok() {
                *claim = newer.clone();
            }
        }
    }

    /// Plays the sounds of a frame's [news](World::news), as `cue` chooses them. Call it every frame.
    ///
    /// An event is heard once, however often it is replayed. One that a rollback cancels fades out, and one that a
    /// rollback discovers starts as far in as it would be by now. If a cue is refused, the others are still played.
    pub fn hear(&mut self, world: &World, news: &[News], mut cue: impl FnMut(&Event) -> Option<Cue>) -> Result<()> {
        let mut outcome = Ok(());
        for News { kind, id, event } in news {
            match kind {
                NewsKind::Added => {
                    if let Some(cue) = cue(event) {
                        outcome = outcome.and(self.play_cue(world, *id, event, cue));
                    }
                }
                NewsKind::Cancelled => {
                    if let Some(cue) = self.cues.remove(id) {
                        self.fade_out(cue.voice);
                    }
                }
                NewsKind::Confirmed => {}
            }
        }
        self.heard = Some(world.tick());
        outcome
    }

    /// Says which nodes are making which sounds now, such as every node with an `Engine` component. Call it every frame.
    ///
    /// Each loops at its node. One that was not listed before starts, and one that is no longer listed fades out. So a
    /// loop ends with a despawn and is back with a restore.
    pub fn sustain(&mut self, world: &World, loops: impl IntoIterator<Item = (NodeHandle, VoiceDesc)>) -> Result<()> {
        let mut unlisted = std::mem::take(&mut self.loops);
        let mut outcome = Ok(());
        for (node, desc) in loops {
            outcome = outcome.and(self.sustain_one(world, node, desc, &mut unlisted));
        }
        for voice in unlisted.into_values() {
            self.fade_out(voice);
        }
        outcome
    }

    /// Moves the listener and the cues with their nodes, and [updates](AudioServer::update) the server. Call it every
    /// frame, last.
    pub fn follow(&mut self, world: &World, elapsed: Duration) -> Option<String> {
        // A node that is gone, or out of all range, leaves what follows it where it was.
        let place_of = |node: Option<NodeHandle>| world.world_transform(node?).ok()?.checked().ok();
        if let Some(place) = place_of(self.listener) {
            self.audio.set_listener(place.pose()).expect("the pose was checked");
        }
        self.cues.retain(|_, cue| self.audio.is_playing(cue.voice));
        for cue in self.cues.values() {
            let node = cue.follows.and_then(|id| world.observe().node_with_id(id));
            if let Some(Transform { translation, .. }) = place_of(node) {
                let moved = self.audio.edit_voice(cue.voice, |desc| desc.position = Some(translation));
                // The voice's sound or bus has been freed, and it is on its way out.
                moved.ok();
            }
        }
        self.claims.retain(|&sound, _| self.audio.sound(sound).is_ok());
        self.audio.update(elapsed)
    }

    fn play_cue(&mut self, world: &World, id: u64, event: &Event, Cue { voice, node }: Cue) -> Result<()> {
        let late = world.tick().saturating_sub(event.tick) as f32 * world.physics().settings().tick_length();
        let was_missed = late > GRACE || self.heard.is_some_and(|heard| event.tick <= heard);
        let from = voice.from + if was_missed { late * voice.pitch } else { 0.0 };
        let at_node = node.and_then(|node| world.world_transform(node).ok()).map(|place| place.translation);
        let voice =
            self.audio.play(VoiceDesc { from, position: at_node.or(voice.position), looping: false, ..voice })?;
        self.cues.insert(id, PlayingCue { voice, follows: node.map(|node| world.observe().stable_id(node)) });
        Ok(())
    }

    fn sustain_one(&mut self, world: &World, node: NodeHandle, desc: VoiceDesc, unlisted: &mut Loops) -> Result<()> {
        let desc = VoiceDesc { position: Some(world.world_transform(node)?.translation), looping: true, ..desc };
        let key = (world.observe().stable_id(node), desc.sound);
        let known = unlisted.remove(&key).or(self.loops.get(&key).copied());
        match known.filter(|&voice| self.audio.is_playing(voice)) {
            Some(voice) => {
                self.loops.insert(key, voice);
                self.audio.edit_voice(voice, |old| *old = desc)?;
            }
            None => {
                let voice = self.audio.play(desc)?;
                self.loops.insert(key, voice);
            }
        }
        Ok(())
    }

    fn fade_out(&mut self, voice: VoiceHandle) {
        if self.audio.is_playing(voice) {
            self.audio.stop_voice(voice, FADE).expect("the voice is playing");
        }
    }
}
