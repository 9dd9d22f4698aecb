//! A game whose rules are in Rust, as a library that has all of Ridge's interface and a `tick` of its own. A server
//! would call [`rules`] itself; `index.html` calls `tick` in WebAssembly.

use ridge3d::{Key, Result, Template, TemplateHandle, Vec3, World};

const TICKS_BETWEEN_CRATES: u64 = 20;
const MAX_CRATES: u64 = 40;

/// Drops a crate now and then, and takes the oldest away. With `kick`, throws them all in the air.
pub fn rules(world: &mut World, cargo: &Template, kick: bool) -> Result<()> {
    if world.tick().is_multiple_of(TICKS_BETWEEN_CRATES) {
        // Each crate's key has its serial number, so the rules need no list of them.
        let serial = world.tick() / TICKS_BETWEEN_CRATES;
        let x = world.random().within(-3.0..3.0);
        let z = world.random().within(-3.0..3.0);
        world.spawn_keyed(cargo, Vec3::new(x, 6.0, z), Key(0, serial))?;
        if serial >= MAX_CRATES
            && let Some(oldest) = world.find_key(Key(0, serial - MAX_CRATES))
        {
            world.despawn(oldest)?;
        }
    }
    if kick {
        let bodies: Vec<_> = world.physics().bodies().collect();
        for body in bodies {
            let impulse = world.physics().mass_properties(body)?.mass * world.random().within(3.0..8.0);
            world.physics_mut().apply_impulse(body, Vec3::Y * impulse, None)?;
        }
    }
    Ok(())
}

ridge_ffi::functions! {
    /// Runs the rules, and steps.
    fn tick(ridge, cargo: TemplateHandle, kick: bool) {
        let cargo = ridge.template(cargo)?.clone();
        rules(&mut ridge.world, &cargo, kick)?;
        ridge.world.step();
    }

    /// Panics, to show what a fault in the rules looks like to a page.
    fn crash(ridge) -> u32 {
        assert!(ridge.world.tick() == u64::MAX, "the rules are broken");
        0
    }
}
