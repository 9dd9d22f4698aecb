//! A runtime's speakers, with their cues kept as data, since no function of the host's is ever called.

use std::collections::BTreeMap;

use ridge3d::audio::VoiceDesc;
use ridge3d::{Cue, News, Speakers, What, World};

/// The sound of every touch.
#[derive(Clone, Copy)]
pub(crate) struct ImpactCue {
    pub voice: VoiceDesc,
    /// The impulse at which the voice has its full volume.
    pub full_impulse: f32,
}

pub(crate) struct HostAudio {
    pub speakers: Speakers,
    pub signal_cues: BTreeMap<String, VoiceDesc>,
    pub impact_cue: Option<ImpactCue>,
    /// Why a cue was not played, for the next update to say.
    pub cue_error: Option<String>,
}

impl HostAudio {
    pub fn new(speakers: Speakers) -> Self {
        Self { speakers, signal_cues: BTreeMap::new(), impact_cue: None, cue_error: None }
    }

    /// Plays the cues of new events, and stops those of cancelled ones. Only news is heard: the list of events has
    /// the same signals again in every replay.
    pub fn hear(&mut self, world: &World, news: &[News]) {
        let played = self.speakers.hear(world, news, |event| match &event.what {
            What::Signal { name, point } => {
                let voice = VoiceDesc { position: Some(*point), ..*self.signal_cues.get(name)? };
                Some(Cue { voice, node: event.nodes[0] })
            }
            What::Touched(touch) => {
                let ImpactCue { voice, full_impulse } = self.impact_cue?;
                let is_audible = touch.impulse >= full_impulse / 20.0;
                let volume = voice.volume * (touch.impulse / full_impulse).min(1.0);
                is_audible.then(|| VoiceDesc { position: Some(touch.point), volume, ..voice }.into())
            }
            _ => None,
        });
        if let Err(cause) = played {
            self.cue_error = Some(format!("a cue was not played: {cause}"));
        }
    }

    pub fn remove_cues(&mut self, matches: impl Fn(&VoiceDesc) -> bool) {
        self.signal_cues.retain(|_, voice| !matches(voice));
        self.impact_cue.take_if(|cue| matches(&cue.voice));
    }
}
