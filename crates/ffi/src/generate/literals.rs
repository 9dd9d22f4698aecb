//! Writing the default values of structs in a language's own syntax.

use super::types::fields;
use crate::schema::{Field, Type};

/// A field, and the code for its value.
pub(super) type FieldLiteral = (&'static Field, String);

/// How a language writes values.
pub(super) struct LiteralSyntax {
    /// This writes anything but a struct.
    pub scalar: fn(Type, f64) -> String,
    /// This writes a struct, from its fields.
    pub record: fn(Type, &[FieldLiteral]) -> String,
}

impl LiteralSyntax {
    /// The default of each of a struct's fields.
    pub fn defaults(&self, ty: Type) -> Vec<FieldLiteral> {
        let numbers = if let Type::Struct(layout) = ty { (layout.default)() } else { Vec::new() };
        self.fields_from(ty, &mut numbers.into_iter())
    }

    fn fields_from(&self, ty: Type, numbers: &mut std::vec::IntoIter<f64>) -> Vec<FieldLiteral> {
        let mut literals = Vec::new();
        for field in fields(ty) {
            let literal = match field.holds {
                Type::Struct(_) => (self.record)(field.holds, &self.fields_from(field.holds, numbers)),
                _ => (self.scalar)(field.holds, numbers.next().expect("a default has a number for each scalar")),
            };
            literals.push((field, literal));
        }
        literals
    }
}

/// A number with as few digits as give the same bits, and with a point if it is a float.
pub(super) fn number(ty: Type, value: f64) -> String {
    match ty {
        Type::F32 => format!("{:?}", value as f32),
        Type::F64 => format!("{value:?}"),
        _ => value.to_string(),
    }
}
