use heck::{AsShoutySnakeCase, AsUpperCamelCase};

use super::{Literals, NOTICE, comment, declared, join, number};
use crate::schema::{Function, Passing, Type};

pub(super) fn name(of: Type) -> String {
    match of {
        Type::U8 => "uint8_t".into(),
        Type::U32 => "uint32_t".into(),
        Type::U64 => "uint64_t".into(),
        Type::F32 => "float".into(),
        Type::F64 => "double".into(),
        Type::Flag => "RidgeBool".into(),
        _ => format!("Ridge{}", of.name().unwrap_or_default()),
    }
}

pub(super) fn result(passing: Passing) -> String {
    match passing {
        Passing::Value(of) => name(of),
        Passing::Text => "RidgeText".into(),
        Passing::List(of) | Passing::Buffer(of) => {
            format!("Ridge{}List", AsUpperCamelCase(name(of).trim_start_matches("Ridge").trim_end_matches("_t")))
        }
    }
}

pub(super) fn leaf(of: Type, value: f64) -> String {
    number(of, value)
        + if let Type::F32 = of {
            "f"
        } else if let Type::U32 = of {
            "u"
        } else {
            ""
        }
}

const LITERALS: Literals =
    Literals { leaf, record: |_, fields| format!("{{{}}}", join(fields.into_iter().map(|field| field.1), ", ")) };

fn declaration(of: Type) -> String {
    let (own, shouted) = (name(of), AsShoutySnakeCase(name(of)));
    match of {
        Type::Enum(choice) => {
            let variants =
                choice.variants.iter().map(|variant| format!("    {shouted}_{},\n", AsShoutySnakeCase(variant)));
            format!("\n{}typedef uint32_t {own};\nenum {{\n{}}};\n", comment(choice.doc, "", true), join(variants, ""))
        }
        Type::Struct(layout) => {
            let field = |field: &super::Field| {
                format!("{}    {} {};\n", comment(field.doc, "    ", true), name(field.holds), field.name)
            };
            let (doc, fields) = (comment(layout.doc, "", true), join(layout.fields.iter().map(field), ""));
            let default = (LITERALS.record)(of, LITERALS.defaults(of));
            format!("\n{doc}typedef struct {own} {{\n{fields}}} {own};\n#define {shouted}_DEFAULT {default}\n")
        }
        _ => format!("\ntypedef uint64_t {own};\n"),
    }
}

fn prototype(function: &Function) -> String {
    let parameter = |&(called, passing): &(&str, Passing)| match passing {
        Passing::Value(of @ Type::Struct(_)) => format!(", const {} *{called}", name(of)),
        Passing::Value(of) => format!(", {} {called}", name(of)),
        Passing::Text => format!(", const char *{called}"),
        Passing::List(of) => format!(", const {} *{called}, size_t {called}_count", name(of)),
        Passing::Buffer(of) => format!(", {} *{called}, size_t {called}_count", name(of)),
    };
    let out = function.result.map(|passing| format!(", {} *out", result(passing)));
    let parameters = join(function.parameters.iter().map(parameter).chain(out), "");
    format!("\n{}bool ridge_{}(Ridge *ridge{parameters});\n", comment(function.doc, "", true), function.name)
}

/// `ridge.h`, for C99 and later.
pub fn c_header(functions: &[Function]) -> String {
    let list = |function: &Function| match function.result? {
        passing @ Passing::List(of) => {
            Some(format!("typedef struct {{ const {} *data; size_t count; }} {};\n", name(of), result(passing)))
        }
        _ => None,
    };
    let lists: std::collections::BTreeSet<_> = functions.iter().filter_map(list).collect();
    let (types, prototypes) =
        (join(declared(functions).into_iter().map(declaration), ""), join(functions.iter().map(prototype), ""));
    let body = format!("{types}\n{}{prototypes}", join(lists, ""));
    NOTICE.to_owned() + &include_str!("prelude.h").replace("/* INTERFACE */\n", &body)
}
