//! Contact generation, where Parry's is not exact enough.

mod dispatcher;
mod face_contact;

pub(crate) use dispatcher::ContactDispatcher;
