//! Generates the JavaScript module, as a table of types and functions that its prelude interprets.

use super::literals::{FieldLiteral, LiteralSyntax, number};
use super::text::{NOTICE, camel, join};
use super::types::{ERROR_KIND, declared_types};
use crate::schema::{Function, Passing, Type};

/// An ES module that exports `Ridge` and `RidgeError`. By default it loads `ridge.wasm` from beside itself.
pub fn javascript(functions: &[Function]) -> String {
    let prelude = include_str!("prelude.js").replace("/* ERROR KINDS */", &variants(ERROR_KIND, ", "));
    let codecs: String = declared_types(functions).into_iter().map(codec_definition).collect();
    let bindings: String = functions.iter().map(binding).collect();
    format!("{NOTICE}{prelude}\n{codecs}\n{bindings}")
}

/// An enum's variants, as the strings that stand for them.
pub(super) fn variants(ty: Type, separator: &str) -> String {
    let names = if let Type::Enum(choice) = ty { choice.variants } else { &[] };
    join(names.iter().map(|name| format!("{:?}", camel(name))), separator)
}

fn scalar_literal(ty: Type, value: f64) -> String {
    match ty {
        Type::Enum(choice) => format!("{:?}", camel(choice.variants[value as usize])),
        Type::Handle(_) | Type::U64 => format!("{value}n"),
        Type::Flag => (value != 0.0).to_string(),
        _ => number(ty, value),
    }
}

fn object_literal(_: Type, fields: &[FieldLiteral]) -> String {
    format!("{{ {} }}", join(fields.iter().map(|(field, value)| format!("{}: {value}", camel(field.name))), ", "))
}

const LITERALS: LiteralSyntax = LiteralSyntax { scalar: scalar_literal, record: object_literal };

/// The name of the `Codec` that reads and writes a type.
fn codec(ty: Type) -> String {
    match (ty, ty.name()) {
        (Type::Handle(_), _) => "u64".into(),
        (_, Some(name)) => format!("{}Type", camel(name)),
        (_, None) => format!("{ty:?}").to_lowercase(),
    }
}

fn codec_definition(ty: Type) -> String {
    match ty {
        Type::Enum(_) => format!("const {} = choice([{}]);\n", codec(ty), variants(ty, ", ")),
        Type::Struct(layout) => {
            let mut fields = String::new();
            for (field, default) in LITERALS.defaults(ty) {
                fields += &format!("  {}: [{}, {}, {default}],\n", camel(field.name), codec(field.holds), field.offset);
            }
            format!("const {} = record({}, {{\n{fields}}});\n", codec(ty), layout.size)
        }
        _ => String::new(),
    }
}

/// The expression for the `Marshaller` of an argument or a result.
fn marshaller(passing: Passing) -> String {
    match passing {
        Passing::Value(ty) => format!("value({})", codec(ty)),
        Passing::Text => "text".into(),
        Passing::List(ty) => format!("list({})", codec(ty)),
        Passing::Buffer(ty) => format!("buffer({})", codec(ty)),
    }
}

fn binding(function: &Function) -> String {
    let parameter = |&(name, passing): &(&str, Passing)| format!("{}: {}", camel(name), marshaller(passing));
    let parameters = join(function.parameters.iter().map(parameter), ", ");
    let result = function.result.map(|passing| format!(", {}", marshaller(passing))).unwrap_or_default();
    format!("bind({:?}, \"ridge_{}\", {{ {parameters} }}{result});\n", camel(function.name), function.name)
}
