//! Checks the state that a save held, and derives what the save left out.

use ridge_data::{BodyKind, Number, require};

use crate::error::Result;
use crate::objects::Objects;
use crate::rows::insert_sorted;
use crate::touches::{ColliderPair, ParkedLoads, Touch};

/// Refuses any number that a call would have refused.
pub(super) fn check_numbers(objects: &Objects) -> Result<()> {
    let Objects { globals, bodies, motions, .. } = objects;
    globals.settings.check()?;
    require!(globals.tick < u64::MAX / 2, "the tick, {}, is too large", globals.tick);
    for (_, pending) in globals.pending.bodies.to_vec() {
        [pending.force, pending.torque].finite("a force or torque")?;
        if let Some(target) = pending.target {
            target.checked()?;
        }
    }
    require!(motions.len() == bodies.len(), "there are {} motions for {} bodies", motions.len(), bodies.len());
    for (handle, body) in bodies.iter() {
        let motion = *motions.get(handle)?;
        body.desc.check()?;
        motion.checked()?;
        require!(
            body.kind() != BodyKind::Static || body.constrain(motion) == motion,
            "{handle:?} is static, but moves"
        );
    }
    for (handle, character) in objects.characters.iter() {
        bodies.get(handle)?;
        character.desc.check()?;
        if let Some((_, platform_pose)) = character.footing {
            platform_pose.checked()?;
        }
    }
    for (_, collider) in objects.colliders.iter() {
        collider.desc.checked()?;
    }
    for (_, joint) in objects.joints.iter() {
        joint.desc.clone().checked()?;
    }
    Ok(())
}

/// Checks every reference between objects, and fills in the lists that point back.
pub(super) fn link_objects(objects: &mut Objects, touches: Vec<(ColliderPair, Touch)>) -> Result<()> {
    for (handle, collider) in objects.colliders.iter() {
        objects.shapes.get_mut(collider.shape)?.users.insert_mut(handle);
        if let Some(body) = collider.body {
            insert_sorted(&mut objects.bodies.get_mut(body)?.colliders, handle);
        }
        for &other in &collider.ignored {
            let is_mutual = other != handle && objects.colliders.get(other)?.ignored.binary_search(&handle).is_ok();
            require!(is_mutual, "{handle:?} ignores {other:?}, but not the other way round");
        }
        require!(collider.ignored.is_sorted_by(|a, b| a < b), "the colliders that {handle:?} ignores are out of order");
    }
    for (handle, joint) in objects.joints.iter() {
        require!(joint.bodies[0] != joint.bodies[1], "both sides of {handle:?} are the same");
        for body in joint.bodies.into_iter().flatten() {
            insert_sorted(&mut objects.bodies.get_mut(body)?.joints, handle);
        }
    }
    for (pair, touch) in touches {
        objects.colliders.get_disjoint_mut(pair)?;
        objects.touches.set(pair, Some(touch));
    }
    Ok(())
}

/// Checks the loads of a pair, and keeps them for when it enters the solver.
pub(super) fn park_loads(objects: &mut Objects, pair: ColliderPair, loads: ParkedLoads) -> Result<()> {
    let is_touching = pair[0] < pair[1] && objects.touches.get(pair).is_some_and(Touch::is_solid);
    require!(is_touching, "{pair:?} bear a load, but do not touch");
    require!(loads.is_plausible(), "the load of {pair:?} is out of range");
    objects.touches.park_loads(pair, loads);
    Ok(())
}
