//! A view of one value inside checked bytes, for walking and editing them without a type.

use std::ops::Range;

use crate::error::ValueError;
use crate::format::{Head, Scanner};

const CHECKED: &str = "the whole value was checked when its root was made";

#[derive(Clone, Copy)]
pub(crate) struct StoredItem<'a> {
    start: Scanner<'a>,
    end: usize,
}

impl<'a> StoredItem<'a> {
    /// Checks that the bytes are exactly one value.
    pub fn root(bytes: &'a [u8]) -> Result<Self, ValueError> {
        let start = Scanner::new(bytes);
        let mut scanner = start;
        scanner.skip(0)?;
        scanner.expect_end()?;
        Ok(Self { start, end: bytes.len() })
    }

    /// Where it is in the root's bytes.
    pub fn range(&self) -> Range<usize> {
        self.start.offset..self.end
    }

    pub fn bytes(&self) -> &'a [u8] {
        &self.start.bytes[self.range()]
    }

    pub fn head(&self) -> Head<'a> {
        let mut scanner = self.start;
        scanner.head().expect(CHECKED)
    }

    pub fn text(&self) -> Option<&'a str> {
        if let Head::Text(text) = self.head() { Some(text) } else { None }
    }

    /// What is inside any number of `Some`s.
    pub fn unwrapped(mut self) -> Self {
        let mut scanner = self.start;
        while let Head::Some = scanner.head().expect(CHECKED) {
            self.start = scanner;
        }
        self
    }

    /// An array's elements, or a map's keys and values in turn.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let mut scanner = self.start;
        let mut remaining = match scanner.head().expect(CHECKED) {
            Head::Array(length) => length,
            Head::Map(length) => length.map(|entries| entries * 2),
            _ => Some(0),
        };
        std::iter::from_fn(move || {
            if !scanner.has_next(&mut remaining) {
                return None;
            }
            let start = scanner;
            scanner.skip(0).expect(CHECKED);
            Some(Self { start, end: scanner.offset })
        })
    }

    /// A map's keys with their values. Anything else has none.
    pub fn entries(&self) -> impl Iterator<Item = (Self, Self)> + use<'a> {
        let is_map = matches!(self.head(), Head::Map(_));
        let mut children = self.children();
        std::iter::from_fn(move || if is_map { Some((children.next()?, children.next()?)) } else { None })
    }

    pub fn field(&self, name: &str) -> Option<Self> {
        self.entries().find(|(key, _)| key.text() == Some(name)).map(|(_, value)| value)
    }
}

/// A copy of `bytes` with one range replaced.
pub(crate) fn spliced(bytes: &[u8], range: Range<usize>, replacement: &[u8]) -> Vec<u8> {
    [&bytes[..range.start], replacement, &bytes[range.end..]].concat()
}
