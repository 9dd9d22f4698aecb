//! Reads a stored value with no type, as a tree.

use ciborium::Value;
use ridge_data::Invalid;

use crate::error::ValueError;
use crate::format::{Head, Scanner, TAG_SOME, big_negative, big_unsigned, deeper};

/// The stored value as a tree, with structs as maps that have text keys.
///
/// A value gives the same tree in either encoding, but that a `Some` which holds `None` or a unit is a
/// [`Value::Tag`] where ciborium lost it.
pub fn to_tree(bytes: &[u8]) -> Result<Value, Invalid> {
    let mut scanner = Scanner::new(bytes);
    let tree = read_tree(&mut scanner, 0)?;
    scanner.expect_end()?;
    Ok(tree)
}

fn read_tree(scanner: &mut Scanner, depth: usize) -> Result<Value, ValueError> {
    match scanner.head()? {
        Head::Some => read_tree(scanner, deeper(depth)?).map(mark_some),
        Head::Array(length) => read_array(scanner, length, deeper(depth)?),
        Head::Map(length) => read_map(scanner, length, deeper(depth)?),
        head => leaf(head),
    }
}

fn mark_some(inner: Value) -> Value {
    if matches!(inner, Value::Null | Value::Tag(TAG_SOME, _)) { Value::Tag(TAG_SOME, Box::new(inner)) } else { inner }
}

fn read_array(scanner: &mut Scanner, mut remaining: Option<u64>, depth: usize) -> Result<Value, ValueError> {
    let mut elements = Vec::new();
    while scanner.has_next(&mut remaining) {
        elements.push(read_tree(scanner, depth)?);
    }
    Ok(Value::Array(elements))
}

fn read_map(scanner: &mut Scanner, mut remaining: Option<u64>, depth: usize) -> Result<Value, ValueError> {
    let mut entries = Vec::new();
    while scanner.has_next(&mut remaining) {
        entries.push((read_tree(scanner, depth)?, read_tree(scanner, depth)?));
    }
    Ok(Value::Map(entries))
}

fn leaf(head: Head) -> Result<Value, ValueError> {
    Ok(match head {
        Head::Unit | Head::None => Value::Null,
        Head::Bool(flag) => flag.into(),
        Head::Unsigned(number) => number.into(),
        Head::Negative(magnitude) => (!i128::from(magnitude)).into(),
        Head::BigUnsigned(digits) => big_unsigned(digits).into(),
        Head::BigNegative(digits) => big_negative(digits)?.into(),
        Head::F32(number) => number.into(),
        Head::F64(number) => number.into(),
        Head::Char(character) => character.into(),
        Head::Text(text) => text.into(),
        Head::Bytes(bytes) => bytes.into(),
        Head::ByteList(bytes) => Value::Array(bytes.iter().map(|&byte| byte.into()).collect()),
        Head::Some | Head::Array(_) | Head::Map(_) => unreachable!("values with children are read by `read_tree`"),
    })
}
