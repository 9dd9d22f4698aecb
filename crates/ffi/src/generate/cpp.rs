//! Generates the C++ header, which wraps the C one.

use super::c;
use super::literals::LiteralSyntax;
use super::text::{NOTICE, line_comment};
use super::types::{ERROR_KIND, declared_types, required_parameters};
use crate::schema::{Function, Passing, Type};

/// `ridge.hpp`, for C++20. It includes the [C header](super::c_header) of the same functions.
pub fn cpp_header(functions: &[Function]) -> String {
    let types: String = declared_types(functions).into_iter().map(declaration).collect();
    let methods: String = functions.iter().map(method).collect();
    let header = include_str!("prelude.hpp")
        .replace("// ERROR KIND\n", &declaration(ERROR_KIND))
        .replace("// TYPES\n", &types)
        .replace("    // METHODS\n", &methods);
    format!("{NOTICE}{header}")
}

/// The type of a field or of a list's element.
fn type_name(ty: Type) -> String {
    ty.name().map_or_else(|| c::type_name(ty), Into::into)
}

/// The type of a parameter or a result, where a flag can be a real `bool`.
fn value_type(ty: Type) -> String {
    if let Type::Flag = ty { "bool".into() } else { type_name(ty) }
}

fn scalar_literal(ty: Type, value: f64) -> String {
    match ty {
        Type::Enum(choice) => format!("{}::{}", choice.name, choice.variants[value as usize]),
        Type::Handle(_) => "{}".into(),
        Type::Flag => (value != 0.0).to_string(),
        _ => c::scalar_literal(ty, value),
    }
}

const LITERALS: LiteralSyntax = LiteralSyntax { scalar: scalar_literal, record: c::struct_literal };

fn declaration(ty: Type) -> String {
    let name = type_name(ty);
    match ty {
        Type::Enum(choice) => {
            let doc = line_comment(choice.doc, "");
            format!("\n{doc}enum class {name} : uint32_t {{ {} }};\n", choice.variants.join(", "))
        }
        Type::Struct(layout) => {
            let doc = line_comment(layout.doc, "");
            let mut fields = String::new();
            for (field, default) in LITERALS.defaults(ty) {
                fields += &line_comment(field.doc, "    ");
                fields += &format!("    {} {} = {default};\n", type_name(field.holds), field.name);
            }
            format!("\n{doc}struct {name} {{\n{fields}}};\nstatic_assert(sizeof({name}) == {});\n", layout.size)
        }
        _ => format!("\nenum class {name} : uint64_t {{}};\n"),
    }
}

fn method(function: &Function) -> String {
    let mut parameters = Vec::new();
    let mut arguments = vec!["get()".to_owned()];
    for (index, &(name, passing)) in function.parameters.iter().enumerate() {
        let default = if index < required_parameters(function) { "" } else { " = {}" };
        parameters.push(parameter(name, passing) + default);
        arguments.push(c_argument(name, passing));
    }
    let name = function.name;
    let arguments = arguments.join(", ");
    let body = match function.result {
        None => format!("check(ridge_{name}({arguments}));"),
        Some(result) => format!(
            "{} out;\n        check(ridge_{name}({arguments}, &out));\n        return {};",
            c::result_type(result),
            convert_out(result)
        ),
    };
    let doc = line_comment(function.doc, "    ");
    format!(
        "\n{doc}    {} {name}({}) {{\n        {body}\n    }}\n",
        result_type(function.result),
        parameters.join(", ")
    )
}

fn parameter(name: &str, passing: Passing) -> String {
    match passing {
        Passing::Value(ty @ Type::Struct(_)) => format!("const {} &{name}", type_name(ty)),
        Passing::Value(ty) => format!("{} {name}", value_type(ty)),
        Passing::Text => format!("const std::string &{name}"),
        Passing::List(ty) => format!("std::span<const {}> {name}", type_name(ty)),
        Passing::Buffer(ty) => format!("std::span<{}> {name}", type_name(ty)),
    }
}

/// What the C function is given for a parameter.
fn c_argument(name: &str, passing: Passing) -> String {
    match passing {
        Passing::Value(ty @ Type::Struct(_)) => format!("reinterpret_cast<const {} *>(&{name})", c::type_name(ty)),
        Passing::Value(ty) => format!("static_cast<{}>({name})", c::type_name(ty)),
        Passing::Text => format!("text({name})"),
        Passing::List(ty) => format!("reinterpret_cast<const {} *>({name}.data()), {name}.size()", c::type_name(ty)),
        Passing::Buffer(ty) => format!("reinterpret_cast<{} *>({name}.data()), {name}.size()", c::type_name(ty)),
    }
}

fn result_type(result: Option<Passing>) -> String {
    match result {
        None => "void".into(),
        Some(Passing::Value(ty)) => value_type(ty),
        Some(Passing::Text) => "std::string".into(),
        Some(Passing::List(ty) | Passing::Buffer(ty)) => format!("std::vector<{}>", type_name(ty)),
    }
}

/// The expression that turns the C function's result, `out`, into the method's.
fn convert_out(result: Passing) -> String {
    match result {
        Passing::Value(ty @ Type::Struct(_)) => format!("std::bit_cast<{}>(out)", type_name(ty)),
        Passing::Value(ty) => format!("static_cast<{}>(out)", value_type(ty)),
        Passing::Text => "{out.data, out.count}".into(),
        Passing::List(ty) | Passing::Buffer(ty) => format!("copy<{}>(out)", type_name(ty)),
    }
}
