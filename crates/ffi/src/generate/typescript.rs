//! Generates the TypeScript declarations of the JavaScript module.

use super::javascript::variants;
use super::text::{NOTICE, block_comment, camel, camel_doc};
use super::types::{ERROR_KIND, declared_types, required_parameters};
use crate::schema::{Function, Passing, Type};

/// The declarations of what [`javascript`](super::javascript()) gives.
pub fn typescript(functions: &[Function]) -> String {
    let types: String = [ERROR_KIND].into_iter().chain(declared_types(functions)).map(declaration).collect();
    let methods: String = functions.iter().map(method).collect();
    let declarations = include_str!("prelude.d.ts").replace("// TYPES\n", &types).replace("  // METHODS\n", &methods);
    format!("{NOTICE}{declarations}")
}

fn comment(doc: &str, indent: &str) -> String {
    block_comment(&camel_doc(doc), indent)
}

fn type_name(ty: Type) -> String {
    match ty {
        Type::U64 => "bigint".into(),
        Type::Flag => "boolean".into(),
        _ => ty.name().unwrap_or("number").into(),
    }
}

/// The type that a caller gives, in which a struct's fields are optional.
fn given_type(ty: Type) -> String {
    if let Type::Struct(layout) = ty { format!("Given<{}>", layout.name) } else { type_name(ty) }
}

/// The typed array for a list of this element, if there is one.
fn typed_array(element: Type) -> Option<String> {
    Some(match element {
        Type::U8 => "Uint8Array".into(),
        Type::U32 => "Uint32Array".into(),
        Type::U64 => "BigUint64Array".into(),
        Type::F32 => "Float32Array".into(),
        Type::F64 => "Float64Array".into(),
        Type::Handle(kind) => format!("Handles<{kind}>"),
        _ => return None,
    })
}

fn declaration(ty: Type) -> String {
    let name = type_name(ty);
    match ty {
        Type::Enum(choice) => format!("\n{}export type {name} = {};\n", comment(choice.doc, ""), variants(ty, " | ")),
        Type::Struct(layout) => {
            let mut fields = String::new();
            for field in layout.fields {
                fields += &comment(field.doc, "  ");
                fields += &format!("  {}: {};\n", camel(field.name), type_name(field.holds));
            }
            format!("\n{}export interface {name} {{\n{fields}}}\n", comment(layout.doc, ""))
        }
        _ => format!("\nexport type {name} = Handle<\"{name}\">;\n"),
    }
}

fn method(function: &Function) -> String {
    let mut parameters = Vec::new();
    for (index, &(name, passing)) in function.parameters.iter().enumerate() {
        let optional = if index < required_parameters(function) { "" } else { "?" };
        parameters.push(format!("{}{optional}: {}", camel(name), parameter_type(passing)));
    }
    let doc = comment(function.doc, "  ");
    format!("\n{doc}  {}({}): {};\n", camel(function.name), parameters.join(", "), result_type(function.result))
}

fn parameter_type(passing: Passing) -> String {
    match passing {
        Passing::Value(ty) => given_type(ty),
        Passing::Text => "string".into(),
        Passing::List(ty) => match typed_array(ty) {
            Some(array) => format!("{array} | readonly {}[]", given_type(ty)),
            None => format!("readonly {}[]", given_type(ty)),
        },
        Passing::Buffer(ty) => typed_array(ty).unwrap_or_default(),
    }
}

fn result_type(result: Option<Passing>) -> String {
    match result {
        None => "void".into(),
        Some(Passing::Value(ty)) => type_name(ty),
        Some(Passing::Text) => "string".into(),
        Some(Passing::List(ty) | Passing::Buffer(ty)) => typed_array(ty).unwrap_or(format!("{}[]", type_name(ty))),
    }
}
