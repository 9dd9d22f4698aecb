//! The calls that add, replace and free sounds.

use ridge_data::SoundHandle;

use crate::error::Result;
use crate::server::AudioServer;
use crate::sound::Sound;

/// # Sounds
impl AudioServer {
    /// Makes a sound playable.
    #[track_caller]
    pub fn create_sound(&mut self, sound: Sound) -> Result<SoundHandle> {
        Ok(self.sounds.insert_digested(self.salt, sound)?)
    }

    /// What a handle plays.
    pub fn sound(&self, sound: SoundHandle) -> Result<&Sound> {
        Ok(self.sounds.get(sound)?)
    }

    /// Gives a sound other audio. Its voices carry on from the same time in the new audio.
    pub fn replace_sound(&mut self, handle: SoundHandle, sound: Sound) -> Result<()> {
        self.sounds.replace(handle, sound)?;
        self.restart_voices(|_, desc| desc.sound == handle);
        Ok(())
    }

    /// Frees a sound, and stops its voices.
    pub fn free_sound(&mut self, sound: SoundHandle) -> Result<()> {
        self.sounds.remove(sound)?;
        self.stop_voices(|desc| desc.sound == sound);
        Ok(())
    }
}
