//! Opening saves of versions 1 to 3, which had no tags. They are [turned into sections](sections_of), loaded as any other
//! save is, and then [brought up to today's rules](upgrade_attachments).

mod attachments;
mod changed_scenes;
mod layout;

pub(super) use attachments::upgrade_attachments;
pub(super) use changed_scenes::{OldSpawns, with_data_of};
pub(super) use layout::{decode, sections_of};
