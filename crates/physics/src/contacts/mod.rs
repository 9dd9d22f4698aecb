//! The narrow phase: contacts and times of impact, built on Parry's tests of convex shapes.

mod dispatcher;
mod face_contact;
mod impact_times;
mod loads;
mod patches;
mod seams;

pub(crate) use dispatcher::ContactDispatcher;
pub(crate) use impact_times::{Impact, Sweep};
pub(crate) use loads::{LoadFrame, PatchLoad, PatchLoads};
pub(crate) use patches::MERGED_NORMALS;
pub(crate) use seams::seam_between_colliders;
