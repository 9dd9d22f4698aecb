//! Contact generation, where Parry's is not exact enough.

mod dispatcher;
mod face_contact;
mod seams;

pub(crate) use dispatcher::ContactDispatcher;
pub(crate) use seams::surface_across_seam;
