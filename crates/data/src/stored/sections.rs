//! The body of a stored file as tagged sections, so that new state needs a new section and no new version.
//!
//! Each section is a byte with the length of its tag, the tag, its own length as 8 bytes, and its contents.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::FormatError;

/// Adds sections to the end of a buffer.
#[derive(Default)]
pub struct SectionWriter(pub Vec<u8>);

impl SectionWriter {
    /// Adds a section that holds a [record](super::Record), in postcard.
    pub fn record(&mut self, tag: &str, record: &impl Serialize) {
        self.section(tag, |buffer| {
            postcard::to_extend(record, buffer).expect("records are plain data");
        });
    }

    /// Adds a section that holds bytes as they are.
    pub fn bytes(&mut self, tag: &str, bytes: &[u8]) {
        self.section(tag, |buffer| buffer.extend_from_slice(bytes));
    }

    /// Adds a section that holds whatever `fill` appends.
    pub fn section(&mut self, tag: &str, fill: impl FnOnce(&mut Vec<u8>)) {
        let buffer = &mut self.0;
        buffer.push(tag.len().try_into().expect("tags are short"));
        buffer.extend_from_slice(tag.as_bytes());
        buffer.extend_from_slice(&[0; 8]);
        let start = buffer.len();
        fill(buffer);
        let length = (buffer.len() - start) as u64;
        buffer[start - 8..start].copy_from_slice(&length.to_le_bytes());
    }
}

/// The sections of a body that have not been taken yet.
pub struct Sections<'a>(BTreeMap<&'a str, &'a [u8]>);

impl<'a> Sections<'a> {
    /// More than any format has. It bounds the work on a forged file.
    const MAX_COUNT: usize = 1024;

    /// Finds the sections of a body.
    pub fn new(mut body: &'a [u8]) -> Result<Self, FormatError> {
        let mut sections = BTreeMap::new();
        while !body.is_empty() {
            let section = split_section(&mut body).filter(|_| sections.len() < Self::MAX_COUNT);
            let (tag, contents) = section.ok_or(FormatError::Damaged("its sections cannot be told apart".into()))?;
            if sections.insert(tag, contents).is_some() {
                return Err(FormatError::Damaged(format!("it has the section {tag:?} twice")));
            }
        }
        Ok(Self(sections))
    }

    /// Takes the bytes of a section, if the file has it.
    pub fn bytes(&mut self, tag: &str) -> Option<&'a [u8]> {
        self.0.remove(tag)
    }

    /// Takes the record in a section that every file has.
    pub fn record<T: Deserialize<'a>>(&mut self, tag: &str) -> Result<T, FormatError> {
        self.optional(tag)?.ok_or_else(|| FormatError::Damaged(format!("it lacks the section {tag:?}")))
    }

    /// Takes the record in a section, if the file has it. One that was written before the section existed does not.
    pub fn optional<T: Deserialize<'a>>(&mut self, tag: &str) -> Result<Option<T>, FormatError> {
        match self.bytes(tag).map(postcard::take_from_bytes) {
            None => Ok(None),
            Some(Ok((record, []))) => Ok(Some(record)),
            Some(_) => Err(FormatError::Damaged(format!("its section {tag:?} cannot be read"))),
        }
    }

    /// Refuses a file with a section that nothing has taken, since its contents would be lost.
    pub fn finish(self) -> Result<(), FormatError> {
        match self.0.into_keys().next() {
            Some(tag) => Err(FormatError::UnknownSection(tag.into())),
            None => Ok(()),
        }
    }
}

fn split_section<'a>(body: &mut &'a [u8]) -> Option<(&'a str, &'a [u8])> {
    let tag_length = *body.split_off_first()?;
    let tag = std::str::from_utf8(body.split_off(..usize::from(tag_length))?).ok()?;
    let length = u64::from_le_bytes(body.split_off(..8)?.try_into().ok()?);
    Some((tag, body.split_off(..usize::try_from(length).ok()?)?))
}
