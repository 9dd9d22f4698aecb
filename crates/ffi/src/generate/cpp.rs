use super::{Literals, NOTICE, c, comment, declared, join};
use crate::schema::{Function, Passing, Type};

fn name(of: Type) -> String {
    of.name().map_or_else(|| c::name(of), Into::into)
}

const LITERALS: Literals = Literals {
    leaf: |of, value| match of {
        Type::Enum(choice) => format!("{}::{}", choice.name, choice.variants[value as usize]),
        Type::Handle(_) => "{}".into(),
        Type::Flag => (value != 0.0).to_string(),
        _ => c::leaf(of, value),
    },
    record: |_, fields| format!("{{{}}}", join(fields.into_iter().map(|field| field.1), ", ")),
};

fn declaration(of: Type) -> String {
    let own = name(of);
    match of {
        Type::Enum(choice) => {
            format!(
                "\n{}enum class {own} : uint32_t {{ {} }};\n",
                comment(choice.doc, "", false),
                choice.variants.join(", ")
            )
        }
        Type::Struct(layout) => {
            let field = |(field, default): (&super::Field, _)| {
                format!("{}    {} {} = {default};\n", comment(field.doc, "    ", false), name(field.holds), field.name)
            };
            let (doc, fields) =
                (comment(layout.doc, "", false), join(LITERALS.defaults(of).into_iter().map(field), ""));
            format!("\n{doc}struct {own} {{\n{fields}}};\nstatic_assert(sizeof({own}) == {});\n", layout.size)
        }
        _ => format!("\nenum class {own} : uint64_t {{}};\n"),
    }
}

fn value(of: Type) -> String {
    if let Type::Flag = of { "bool".into() } else { name(of) }
}

fn method(function: &Function) -> String {
    let is_struct = |parameter: &&(&str, Passing)| matches!(parameter.1, Passing::Value(Type::Struct(_)));
    let required = function.parameters.len() - function.parameters.iter().rev().take_while(is_struct).count();
    let parameter = |(at, &(called, passing)): (usize, &(&str, Passing))| match passing {
        Passing::Value(of @ Type::Struct(_)) => {
            format!("const {} &{called}{}", name(of), if at < required { "" } else { " = {}" })
        }
        Passing::Value(of) => format!("{} {called}", value(of)),
        Passing::Text => format!("const std::string &{called}"),
        Passing::List(of) => format!("std::span<const {}> {called}", name(of)),
        Passing::Buffer(of) => format!("std::span<{}> {called}", name(of)),
    };
    let argument = |&(called, passing): &(&str, Passing)| match passing {
        Passing::Value(of @ Type::Struct(_)) => format!(", reinterpret_cast<const {} *>(&{called})", c::name(of)),
        Passing::Value(of) => format!(", static_cast<{}>({called})", c::name(of)),
        Passing::Text => format!(", text({called})"),
        Passing::List(of) => format!(", reinterpret_cast<const {} *>({called}.data()), {called}.size()", c::name(of)),
        Passing::Buffer(of) => format!(", reinterpret_cast<{} *>({called}.data()), {called}.size()", c::name(of)),
    };
    let (returned, conversion) = match function.result {
        None => ("void".into(), String::new()),
        Some(Passing::Value(of @ Type::Struct(_))) => (name(of), format!("std::bit_cast<{}>(out)", name(of))),
        Some(Passing::Value(of)) => (value(of), format!("static_cast<{}>(out)", value(of))),
        Some(Passing::Text) => ("std::string".into(), "{out.data, out.count}".into()),
        Some(Passing::List(of) | Passing::Buffer(of)) => {
            (format!("std::vector<{}>", name(of)), format!("copy<{}>(out)", name(of)))
        }
    };
    let call = format!("ridge_{}(get(){}", function.name, join(function.parameters.iter().map(argument), ""));
    let body = function.result.map_or(format!("check({call}));"), |result| {
        format!("{} out;\n        check({call}, &out));\n        return {conversion};", c::result(result))
    });
    let (doc, parameters) =
        (comment(function.doc, "    ", false), join(function.parameters.iter().enumerate().map(parameter), ", "));
    format!("\n{doc}    {returned} {}({parameters}) {{\n        {body}\n    }}\n", function.name)
}

/// `ridge.hpp`, for C++20. It includes the [C header](super::c_header) of the same functions.
pub fn cpp_header(functions: &[Function]) -> String {
    let (types, methods) =
        (join(declared(functions).into_iter().map(declaration), ""), join(functions.iter().map(method), ""));
    NOTICE.to_owned() + &include_str!("prelude.hpp").replace("// TYPES\n", &types).replace("    // METHODS\n", &methods)
}
