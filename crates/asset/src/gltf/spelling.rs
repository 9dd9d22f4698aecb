//! Rewriting JSON that glTF allows and Serde refuses: an integer written as `4.0` or `4.8e1`, and a repeated key.
//!
//! Few files need it, so it is done only after a parse has failed. Nothing in `extras` is changed.

use std::borrow::Cow;
use std::ops::Range;

/// Every integer below this is exactly a 64-bit float.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// A key and its value, in an object that is still open.
struct ObjectMember<'a> {
    key: Cow<'a, [u8]>,
    /// In the output, from the key up to the next member's key.
    span: Range<usize>,
}

#[derive(Default)]
struct Respeller<'a> {
    output: Vec<u8>,
    /// The members of all the open objects, from the outermost in.
    members: Vec<ObjectMember<'a>>,
    /// For each open object or array, where its members start in `members`.
    open: Vec<usize>,
    /// How many objects and arrays were open at the `extras` key whose value is being read.
    extras_depth: Option<usize>,
    /// The spans of the members that a later one of the same key replaces.
    replaced: Vec<Range<usize>>,
}

/// The same JSON with integers written plainly, and only the last value of each key, as the specification asks.
/// Lines keep their numbers, and what is malformed stays so.
pub(super) fn respell(text: &[u8]) -> Vec<u8> {
    let mut respeller = Respeller { output: Vec::with_capacity(text.len()), ..Respeller::default() };
    let mut rest = text;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        match token[0] {
            b'"' if after.trim_ascii_start().starts_with(b":") => respeller.write_key(token),
            b'-' | b'0'..=b'9' => respeller.write_number(token),
            _ => respeller.write_other(token),
        }
        rest = after;
    }
    respeller.finish()
}

/// The length of the string or the number that some text starts with, or else 1.
fn token_length(text: &[u8]) -> usize {
    match text[0] {
        b'"' => {
            let mut end = 1;
            while end < text.len() && text[end] != b'"' {
                end += if text[end] == b'\\' { 2 } else { 1 };
            }
            text.len().min(end + 1)
        }
        b'-' | b'0'..=b'9' => text.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count(),
        _ => 1,
    }
}

impl<'a> Respeller<'a> {
    fn write_key(&mut self, quoted: &'a [u8]) {
        if self.extras_depth.is_some_and(|depth| depth >= self.open.len()) {
            self.extras_depth = None;
        }
        if self.extras_depth.is_none()
            && let Some(&first_member) = self.open.last()
        {
            let start = self.output.len();
            if let Some(previous) = self.members[first_member..].last_mut() {
                previous.span.end = start;
            }
            let key = unescape(quoted);
            if *key == *b"extras" {
                self.extras_depth = Some(self.open.len());
            }
            self.members.push(ObjectMember { key, span: start..start });
        }
        self.output.extend_from_slice(quoted);
    }

    fn write_number(&mut self, token: &[u8]) {
        // No index or size is negative, and -0 has to keep its sign.
        if self.extras_depth.is_none()
            && let Ok(number) = serde_json::from_slice::<f64>(token)
            && number.is_sign_positive()
            && number < EXACT_INTEGERS
            && number.fract() == 0.0
        {
            self.output.extend_from_slice(format!("{:1$}", number as u64, token.len().min(32)).as_bytes());
        } else {
            self.output.extend_from_slice(token);
        }
    }

    fn write_other(&mut self, token: &[u8]) {
        match token {
            b"{" | b"[" => self.open.push(self.members.len()),
            b"}" | b"]" => self.close(),
            _ => {}
        }
        self.output.extend_from_slice(token);
    }

    fn close(&mut self) {
        let Some(first_member) = self.open.pop() else { return };
        if self.extras_depth.is_some_and(|depth| depth > self.open.len()) {
            self.extras_depth = None;
        }
        // The sort is stable, so the members of one key stay in the order of the file.
        let members = &mut self.members[first_member..];
        members.sort_by(|a, b| a.key.cmp(&b.key));
        for pair in members.windows(2) {
            if pair[0].key == pair[1].key {
                self.replaced.push(pair[0].span.clone());
            }
        }
        self.members.truncate(first_member);
    }

    /// Overwrites the replaced members with spaces. They can nest, and no byte is visited twice.
    fn finish(mut self) -> Vec<u8> {
        self.replaced.sort_unstable_by_key(|span| span.start);
        let mut blanked_to = 0;
        for span in self.replaced {
            let start = span.start.max(blanked_to);
            blanked_to = span.end.max(start);
            for byte in &mut self.output[start..blanked_to] {
                if *byte != b'\n' {
                    *byte = b' ';
                }
            }
        }
        self.output
    }
}

/// The text of a string, which has both its quotes.
fn unescape(quoted: &[u8]) -> Cow<'_, [u8]> {
    if quoted.contains(&b'\\')
        && let Ok(text) = serde_json::from_slice::<String>(quoted)
    {
        return text.into_bytes().into();
    }
    quoted[1..quoted.len() - 1].into()
}
