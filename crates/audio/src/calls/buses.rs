//! The calls that make, change and free buses.

use ridge_data::{BusHandle, Number, require};

use crate::bus::{Bus, BusDesc, MAX_CHILDREN};
use crate::error::Result;
use crate::server::AudioServer;
use crate::units::MIN_FADE;

/// The most levels of buses, the master included.
const MAX_DEPTH: usize = 32;

/// # Buses
impl AudioServer {
    /// The bus that all others lead to, and that voices play through by default. It lasts as long as the server.
    pub fn master_bus(&self) -> BusHandle {
        self.master
    }

    /// Makes a bus that plays through another.
    #[track_caller]
    pub fn create_bus(&mut self, parent: BusHandle, desc: BusDesc) -> Result<BusHandle> {
        self.buses.get(parent)?;
        desc.check()?;
        require!(self.path_to_master(parent).count() < MAX_DEPTH, OverLimit, "buses can be {MAX_DEPTH} deep");
        require!(self.child_count(parent) < MAX_CHILDREN, OverLimit, "a bus can have {MAX_CHILDREN} others under it");
        let bus = Bus::new(desc, Some(parent), |track| self.buses[parent].track.add_sub_track(track))?;
        Ok(self.buses.insert_digested(self.salt, bus)?)
    }

    /// A bus's description.
    pub fn bus(&self, bus: BusHandle) -> Result<&BusDesc> {
        Ok(&self.buses.get(bus)?.desc)
    }

    /// Changes a bus, unless the result is refused.
    pub fn edit_bus(&mut self, bus: BusHandle, edit: impl FnOnce(&mut BusDesc)) -> Result<()> {
        self.fade_bus(bus, MIN_FADE, edit)
    }

    /// [`AudioServer::edit_bus`], over some seconds.
    pub fn fade_bus(&mut self, bus: BusHandle, seconds: f32, edit: impl FnOnce(&mut BusDesc)) -> Result<()> {
        let mut desc = *self.bus(bus)?;
        edit(&mut desc);
        desc.check()?;
        seconds.not_negative("the length of a fade")?;
        self.buses[bus].fade_to(desc, seconds);
        Ok(())
    }

    /// Frees a bus that has none under it, and stops its voices.
    pub fn free_bus(&mut self, bus: BusHandle) -> Result<()> {
        require!(self.buses.get(bus)?.parent.is_some(), "the master bus cannot be freed");
        require!(self.child_count(bus) == 0, "{bus:?} still has buses under it");
        self.stop_voices(|desc| desc.bus == Some(bus));
        self.buses.remove(bus)?;
        Ok(())
    }

    /// The product of the gains of a bus and of all those that it plays through.
    pub(super) fn total_gain(&self, bus: BusHandle) -> f32 {
        self.path_to_master(bus).map(|bus| bus.desc.gain()).product()
    }

    fn path_to_master(&self, bus: BusHandle) -> impl Iterator<Item = &Bus> {
        std::iter::successors(Some(&self.buses[bus]), |bus| bus.parent.map(|parent| &self.buses[parent]))
    }

    fn child_count(&self, parent: BusHandle) -> usize {
        self.buses.iter().filter(|(_, bus)| bus.parent == Some(parent)).count()
    }
}
