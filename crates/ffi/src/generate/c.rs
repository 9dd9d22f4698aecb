//! Generates the C header.

use std::collections::BTreeSet;

use heck::{AsShoutySnakeCase, AsUpperCamelCase};

use super::literals::{FieldLiteral, LiteralSyntax, number};
use super::text::{NOTICE, block_comment, join};
use super::types::{ERROR_KIND, declared_types};
use crate::schema::{Function, Passing, Type};

/// `ridge.h`, for C99 and later.
pub fn c_header(functions: &[Function]) -> String {
    let types: String = declared_types(functions).into_iter().map(declaration).collect();
    let lists: BTreeSet<_> = functions.iter().filter_map(result_list_declaration).collect();
    let prototypes: String = functions.iter().map(prototype).collect();
    let header = include_str!("prelude.h")
        .replace("/* ERROR KIND */\n", &declaration(ERROR_KIND))
        .replace("/* INTERFACE */\n", &format!("{types}\n{}{prototypes}", join(lists, "")));
    format!("{NOTICE}{header}")
}

pub(super) fn type_name(ty: Type) -> String {
    match ty {
        Type::U8 => "uint8_t".into(),
        Type::U32 => "uint32_t".into(),
        Type::U64 => "uint64_t".into(),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        Type::Flag => "RidgeBool".into(),
        _ => format!("Ridge{}", ty.name().unwrap_or_default()),
    }
}

pub(super) fn result_type(passing: Passing) -> String {
    match passing {
        Passing::Value(ty) => type_name(ty),
        Passing::Text => "RidgeText".into(),
        Passing::List(ty) | Passing::Buffer(ty) => {
            format!("Ridge{}List", AsUpperCamelCase(type_name(ty).trim_start_matches("Ridge").trim_end_matches("_t")))
        }
    }
}

pub(super) fn scalar_literal(ty: Type, value: f64) -> String {
    let suffix = match ty {
        Type::F32 => "f",
        Type::U32 => "u",
        _ => "",
    };
    number(ty, value) + suffix
}

pub(super) fn struct_literal(_: Type, fields: &[FieldLiteral]) -> String {
    format!("{{{}}}", join(fields.iter().map(|(_, value)| value.clone()), ", "))
}

const LITERALS: LiteralSyntax = LiteralSyntax { scalar: scalar_literal, record: struct_literal };

fn declaration(ty: Type) -> String {
    let name = type_name(ty);
    let prefix = AsShoutySnakeCase(&name);
    match ty {
        Type::Enum(choice) => {
            let doc = block_comment(choice.doc, "");
            let constants: String = choice
                .variants
                .iter()
                .map(|variant| format!("    {prefix}_{},\n", AsShoutySnakeCase(variant)))
                .collect();
            format!("\n{doc}typedef uint32_t {name};\nenum {{\n{constants}}};\n")
        }
        Type::Struct(layout) => {
            let doc = block_comment(layout.doc, "");
            let mut fields = String::new();
            for field in layout.fields {
                fields += &block_comment(field.doc, "    ");
                fields += &format!("    {} {};\n", type_name(field.holds), field.name);
            }
            let default = struct_literal(ty, &LITERALS.defaults(ty));
            format!("\n{doc}typedef struct {name} {{\n{fields}}} {name};\n#define {prefix}_DEFAULT {default}\n")
        }
        _ => format!("\ntypedef uint64_t {name};\n"),
    }
}

/// The struct for the list that a function returns, if it returns one.
fn result_list_declaration(function: &Function) -> Option<String> {
    let Some(list @ Passing::List(element)) = function.result else { return None };
    Some(format!("typedef struct {{ const {} *data; size_t count; }} {};\n", type_name(element), result_type(list)))
}

fn prototype(function: &Function) -> String {
    let mut parameters = vec!["Ridge *ridge".to_owned()];
    for &(name, passing) in function.parameters {
        parameters.push(match passing {
            Passing::Value(ty @ Type::Struct(_)) => format!("const {} *{name}", type_name(ty)),
            Passing::Value(ty) => format!("{} {name}", type_name(ty)),
            Passing::Text => format!("const char *{name}"),
            Passing::List(ty) => format!("const {} *{name}, size_t {name}_count", type_name(ty)),
            Passing::Buffer(ty) => format!("{} *{name}, size_t {name}_count", type_name(ty)),
        });
    }
    if let Some(result) = function.result {
        parameters.push(format!("{} *out", result_type(result)));
    }
    format!("\n{}bool ridge_{}({});\n", block_comment(function.doc, ""), function.name, parameters.join(", "))
}
