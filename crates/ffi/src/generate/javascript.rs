use super::{Field, Literals, NOTICE, camel, camel_comment, declared, join, number};
use crate::schema::{Function, Passing, Type};

const LITERALS: Literals = Literals {
    leaf: |of, value| match of {
        Type::Enum(choice) => format!("{:?}", camel(choice.variants[value as usize])),
        Type::Handle(_) | Type::U64 => format!("{value}n"),
        Type::Flag => (value != 0.0).to_string(),
        _ => number(of, value),
    },
    record: |_, fields| {
        format!("{{ {} }}", join(fields.iter().map(|(field, value)| format!("{}: {value}", camel(field.name))), ", "))
    },
};

/// The prelude's object for a type.
fn codec(of: Type) -> String {
    match of {
        Type::Handle(_) => "u64".into(),
        _ => of.name().map_or_else(|| format!("{of:?}").to_lowercase(), |name| format!("{}Type", camel(name))),
    }
}

fn variants(choice: &crate::schema::Enum, separator: &str) -> String {
    join(choice.variants.iter().map(|variant| format!("{:?}", camel(variant))), separator)
}

/// An ES module that exports `Ridge` and `RidgeError`. By default it loads `ridge.wasm` from beside itself.
pub fn javascript(functions: &[Function]) -> String {
    let definition = |of: Type| match of {
        Type::Enum(choice) => format!("const {} = choice([{}]);\n", codec(of), variants(choice, ", ")),
        Type::Struct(layout) => {
            let field = |(field, default): (&Field, _)| {
                format!("  {}: [{}, {}, {default}],\n", camel(field.name), codec(field.holds), field.offset)
            };
            format!(
                "const {} = record({}, {{\n{}}});\n",
                codec(of),
                layout.size,
                join(LITERALS.defaults(of).into_iter().map(field), "")
            )
        }
        _ => String::new(),
    };
    let crossing = |passing| match passing {
        Passing::Value(of) => format!("value({})", codec(of)),
        Passing::Text => "text".into(),
        Passing::List(of) => format!("list({})", codec(of)),
        Passing::Buffer(of) => format!("buffer({})", codec(of)),
    };
    let binding = |function: &Function| {
        let parameters = join(
            function.parameters.iter().map(|&(called, passing)| format!("{}: {}", camel(called), crossing(passing))),
            ", ",
        );
        let result = function.result.map(|passing| format!(", {}", crossing(passing))).unwrap_or_default();
        format!("bind({:?}, \"ridge_{}\", {{ {parameters} }}{result});\n", camel(function.name), function.name)
    };
    let definitions = join(declared(functions).into_iter().map(definition), "");
    format!("{NOTICE}{}\n{definitions}\n{}", include_str!("prelude.js"), join(functions.iter().map(binding), ""))
}

fn typed(of: Type) -> String {
    match of {
        Type::U64 => "bigint".into(),
        Type::Flag => "boolean".into(),
        _ => of.name().unwrap_or("number").into(),
    }
}

/// The typed array that a list of something is, if it is one.
fn array(of: Type) -> Option<String> {
    Some(match of {
        Type::U8 => "Uint8Array".into(),
        Type::U32 => "Uint32Array".into(),
        Type::U64 => "BigUint64Array".into(),
        Type::F32 => "Float32Array".into(),
        Type::F64 => "Float64Array".into(),
        Type::Handle(kind) => format!("Handles<{kind}>"),
        _ => return None,
    })
}

/// The declarations of what [`javascript`] gives.
pub fn typescript(functions: &[Function]) -> String {
    let declaration = |of: Type| match of {
        Type::Enum(choice) => format!(
            "\n{}export type {} = {};\n",
            camel_comment(choice.doc, "", true),
            choice.name,
            variants(choice, " | ")
        ),
        Type::Struct(layout) => {
            let field = |field: &Field| {
                format!("{}  {}: {};\n", camel_comment(field.doc, "  ", true), camel(field.name), typed(field.holds))
            };
            format!(
                "\n{}export interface {} {{\n{}}}\n",
                camel_comment(layout.doc, "", true),
                layout.name,
                join(layout.fields.iter().map(field), "")
            )
        }
        _ => format!("\nexport type {0} = Handle<\"{0}\">;\n", typed(of)),
    };
    let given = |of: Type| if let Type::Struct(layout) = of { format!("Given<{}>", layout.name) } else { typed(of) };
    let method = |function: &Function| {
        let is_struct = |parameter: &&(&str, Passing)| matches!(parameter.1, Passing::Value(Type::Struct(_)));
        let required = function.parameters.len() - function.parameters.iter().rev().take_while(is_struct).count();
        let parameter = |(at, &(called, passing)): (usize, &(&str, Passing))| {
            let written = match passing {
                Passing::Value(of) => given(of),
                Passing::Text => "string".into(),
                Passing::List(of) => join(array(of).into_iter().chain([format!("readonly {}[]", given(of))]), " | "),
                Passing::Buffer(of) => array(of).unwrap_or_default(),
            };
            format!("{}{}: {written}", camel(called), if at < required { "" } else { "?" })
        };
        let result = function.result.map_or("void".into(), |passing| match passing {
            Passing::Value(of) => typed(of),
            Passing::Text => "string".into(),
            Passing::List(of) | Passing::Buffer(of) => array(of).unwrap_or(format!("{}[]", typed(of))),
        });
        let parameters = join(function.parameters.iter().enumerate().map(parameter), ", ");
        format!("\n{}  {}({parameters}): {result};\n", camel_comment(function.doc, "  ", true), camel(function.name))
    };
    let (types, methods) =
        (join(declared(functions).into_iter().map(declaration), ""), join(functions.iter().map(method), ""));
    NOTICE.to_owned() + &include_str!("prelude.d.ts").replace("// TYPES\n", &types).replace("  // METHODS\n", &methods)
}
