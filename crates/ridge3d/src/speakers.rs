use std::collections::BTreeMap;
use std::time::Duration;

use ridge_asset::Claim;
use ridge_audio::{AudioServer, Output, Sound, VoiceDesc};
use ridge_data::{NodeHandle, SoundHandle, VoiceHandle};

use crate::journal::Who;
use crate::{Event, News, NewsKind, Result, World};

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

/// Makes a world heard: an [`AudioServer`], and what it plays for the world's events and nodes. Nothing here feeds back
/// into the world, and a rollback leaves no sound playing that should not be.
pub struct Speakers {
    /// The node that hears, with its -Z ahead. While this is `None` or gone, the server's listener stays as it is.
    pub listener: Option<NodeHandle>,
    audio: AudioServer,
    claims: BTreeMap<SoundHandle, Claim<Sound>>,
    /// By the id of their news.
    cues: BTreeMap<u64, (VoiceHandle, Option<Who>)>,
    loops: BTreeMap<(Who, SoundHandle), VoiceHandle>,
    /// The latest tick whose news has been heard.
    heard: Option<u64>,
}

impl Speakers {
    /// See [`AudioServer::new`].
    pub fn new(output: Output) -> Result<Self> {
        let (listener, claims, cues, loops, heard) = Default::default();
        Ok(Self { audio: AudioServer::new(output)?, listener, claims, cues, loops, heard })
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
        let asset = |claim: &Claim<Sound>| claim.revision().map(|revision| revision.asset);
        for (&handle, claim) in
            self.claims.iter_mut().filter(|(_, old)| asset(old).is_some() && asset(old) == asset(newer))
        {
            *claim = newer.clone();
            let _ = self.audio.replace_sound(handle, Sound::clone(newer));
        }
    }

    /// Plays the sounds of a frame's [news](World::news), as `cue` chooses them. Call it every frame.
    ///
    /// An event is heard once, however often it is replayed. One that a rollback cancels fades out, and one that a
    /// rollback discovers starts as far in as it would be by now. If a cue is refused, the others are still played.
    pub fn hear(&mut self, world: &World, news: &[News], mut cue: impl FnMut(&Event) -> Option<Cue>) -> Result<()> {
        let (heard, mut outcome) = (self.heard.replace(world.tick()), Ok(()));
        for News { kind, id, event } in news {
            match kind {
                NewsKind::Added => {
                    let Some(Cue { voice, node }) = cue(event) else { continue };
                    let late = world.tick().saturating_sub(event.tick) as f32 * world.physics.settings().tick_length();
                    let missed = late > GRACE || heard.is_some_and(|heard| event.tick <= heard);
                    let from = voice.from + if missed { late * voice.pitch } else { 0.0 };
                    let position =
                        node.and_then(|node| world.world_transform(node).ok()).map(|place| place.translation);
                    let played = self.audio.play(VoiceDesc {
                        from,
                        position: position.or(voice.position),
                        looping: false,
                        ..voice
                    });
                    outcome = outcome
                        .and(played.map(|voice| _ = self.cues.insert(*id, (voice, node.map(|node| world.who(node))))));
                }
                NewsKind::Cancelled => _ = self.cues.remove(id).map(|(voice, _)| self.audio.stop_voice(voice, FADE)),
                NewsKind::Confirmed => {}
            }
        }
        Ok(outcome?)
    }

    /// Says which nodes are making which sounds now, such as every node with an `Engine` component. Call it every frame.
    ///
    /// Each loops at its node. One that was not listed before starts, and one that is no longer listed fades out. So a
    /// loop ends with a despawn and is back with a restore.
    pub fn sustain(&mut self, world: &World, loops: impl IntoIterator<Item = (NodeHandle, VoiceDesc)>) -> Result<()> {
        let (mut before, mut outcome) = (std::mem::take(&mut self.loops), Ok(()));
        let mut keep = |node, desc: VoiceDesc| -> Result<()> {
            let desc = VoiceDesc { position: Some(world.world_transform(node)?.translation), looping: true, ..desc };
            let key = (world.who(node), desc.sound);
            match before.remove(&key).or(self.loops.get(&key).copied()).filter(|&voice| self.audio.is_playing(voice)) {
                Some(voice) => {
                    self.loops.insert(key, voice);
                    self.audio.edit_voice(voice, |old| *old = desc)?;
                }
                None => _ = self.loops.insert(key, self.audio.play(desc)?),
            }
            Ok(())
        };
        loops
            .into_iter()
            .for_each(|(node, desc)| outcome = std::mem::replace(&mut outcome, Ok(())).and(keep(node, desc)));
        before.into_values().for_each(|voice| _ = self.audio.stop_voice(voice, FADE));
        outcome
    }

    /// Moves the listener and the cues with their nodes, and [updates](AudioServer::update) the server. Call it every
    /// frame, last.
    pub fn follow(&mut self, world: &World, elapsed: Duration) -> Option<String> {
        let (audio, place) = (&mut self.audio, |node: Option<NodeHandle>| world.world_transform(node?).ok());
        let _ = place(self.listener).map(|place| audio.set_listener(place.pose()));
        self.cues.retain(|_, &mut (voice, who)| {
            let moved = place(who.and_then(|who| world.node_named(who)));
            let _ = moved.map(|place| audio.edit_voice(voice, |desc| desc.position = Some(place.translation)));
            audio.is_playing(voice)
        });
        self.claims.retain(|&sound, _| audio.sound(sound).is_ok());
        audio.update(elapsed)
    }
}
