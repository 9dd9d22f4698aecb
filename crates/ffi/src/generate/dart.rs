use super::{Field, Literals, NOTICE, camel, camel_comment, declared, join, number};
use crate::schema::{Function, Passing, Type};

fn name(of: Type) -> String {
    match of {
        Type::F32 | Type::F64 => "double".into(),
        Type::Flag => "bool".into(),
        _ => of.name().unwrap_or("int").into(),
    }
}

/// As `dart:ffi` and `ByteData` spell it.
fn native(of: Type) -> [&'static str; 2] {
    match of {
        Type::U8 => ["Uint8"; 2],
        Type::U32 | Type::Flag | Type::Enum(_) => ["Uint32"; 2],
        Type::U64 | Type::Handle(_) => ["Uint64"; 2],
        Type::F32 => ["Float", "Float32"],
        Type::F64 => ["Double", "Float64"],
        Type::Struct(_) => ["IntPtr"; 2],
    }
}

/// The typed list that a list of something is, if it is one.
fn typed_list(of: Type) -> Option<String> {
    (!matches!(of, Type::Flag | Type::Enum(_) | Type::Struct(_) | Type::Handle(_)))
        .then(|| format!("{}List", native(of)[1]))
}

fn list(of: Type) -> String {
    typed_list(of).unwrap_or(format!("List<{}>", name(of)))
}

const LITERALS: Literals = Literals {
    leaf: |of, value| match of {
        Type::Enum(choice) => format!("{}.{}", choice.name, camel(choice.variants[value as usize])),
        Type::Handle(kind) => format!("{kind}.none"),
        Type::Flag => (value != 0.0).to_string(),
        _ => number(of, value),
    },
    record: |of, fields| {
        let given =
            fields.iter().map(
                |(field, value)| if is_vector(of) { value.clone() } else { format!("{}: {value}", camel(field.name)) },
            );
        format!("{}({})", name(of), join(given, ", "))
    },
};

/// Its fields are given in order, and not by name.
fn is_vector(of: Type) -> bool {
    super::fields(of).iter().all(|field| field.name.len() == 1)
}

/// What is passed for a value that is not a struct.
fn lowered(of: Type, value: &str) -> String {
    match of {
        Type::Flag => format!("{value} ? 1 : 0"),
        Type::Enum(_) => format!("{value}.index"),
        Type::Handle(_) => format!("{value}.bits"),
        Type::U8 | Type::U32 => format!("_unsigned({value}, {})", 8 * of.size()),
        _ => value.into(),
    }
}

fn order(of: Type) -> &'static str {
    if of.size() > 1 { ", Endian.host" } else { "" }
}

/// Expressions on the `ByteData` `$data`.
fn write(of: Type, at: &str, value: &str) -> String {
    match of {
        Type::Struct(_) => format!("{value}._write($data, {at})"),
        _ => format!("$data.set{}({at}, {}{})", native(of)[1], lowered(of, value), order(of)),
    }
}

fn read(of: Type, at: &str) -> String {
    let raw = format!("$data.get{}({at}{})", native(of)[1], order(of));
    match of {
        Type::Struct(layout) => format!("{}._read($data, {at})", layout.name),
        Type::Flag => format!("{raw} != 0"),
        Type::Enum(choice) => format!("{}.values[{raw}]", choice.name),
        Type::Handle(kind) => format!("{kind}({raw})"),
        _ => raw,
    }
}

fn declaration(of: Type) -> String {
    let own = name(of);
    let Type::Struct(layout) = of else {
        return match of {
            Type::Enum(choice) => {
                let variants = join(choice.variants.iter().map(|variant| camel(variant)), ", ");
                format!("\n{}enum {own} {{ {variants} }}\n", camel_comment(choice.doc, "", false))
            }
            _ => format!(
                "\n/// A handle.\nextension type const {own}(int bits) {{\n  static const none = {own}(0);\n}}\n"
            ),
        };
    };
    let each = |line: &dyn Fn(&Field, String, String) -> String, separator| {
        join(
            layout.fields.iter().map(|field| line(field, camel(field.name), format!("$at + {}", field.offset))),
            separator,
        )
    };
    let fields = each(
        &|field, called, _| {
            format!("{}  final {} {called};\n", camel_comment(field.doc, "  ", false), name(field.holds))
        },
        "",
    );
    let reads = each(&|field, called, at| format!("{called} = {}", read(field.holds, &at)), ",\n        ");
    let writes = each(&|field, called, at| format!("    {};\n", write(field.holds, &at, &called)), "");
    let shown = each(&|_, called, _| format!("{called}: ${called}"), ", ");
    let parameter = |(field, default): (&Field, _)| {
        format!(
            "this.{} = {}{default}",
            camel(field.name),
            if let Type::Struct(_) = field.holds { "const " } else { "" }
        )
    };
    let parameters = join(LITERALS.defaults(of).into_iter().map(parameter), ", ");
    let parameters = if is_vector(of) { format!("[{parameters}]") } else { format!("{{{parameters}}}") };
    format!(
        "\n{}final class {own} {{\n{fields}\n  const {own}({parameters});\n\n  {own}._read(ByteData $data, int $at)\n      : {reads};\n\n  \
         void _write(ByteData $data, int $at) {{\n{writes}  }}\n\n  @override\n  String toString() => '{own}({shown})';\n}}\n",
        camel_comment(layout.doc, "", false)
    )
}

fn method(function: &Function) -> String {
    let (mut required, mut optional, mut arguments, mut raws) =
        (Vec::new(), Vec::new(), Vec::new(), vec![("IntPtr", "int")]);
    for (at, &(called, passing)) in function.parameters.iter().enumerate() {
        let called = camel(called);
        let (written, argument) = match passing {
            Passing::Value(of @ Type::Struct(layout)) => {
                (name(of), format!("$call.struct({}, {called}._write)", layout.size))
            }
            Passing::Value(of) => (name(of), lowered(of, &called)),
            Passing::Text => ("String".into(), format!("$call.text({called})")),
            Passing::List(of) if typed_list(of).is_none() => {
                let each = write(of, "$at", "$item");
                (
                    list(of),
                    format!("$call.list({called}, {}, ($data, $at, $item) => {each}), {called}.length", of.size()),
                )
            }
            Passing::List(of) => (list(of), format!("$call.bytes({called}), {called}.length")),
            Passing::Buffer(of) => (list(of), format!("$call.buffer({called}), {called}.length")),
        };
        match passing {
            Passing::Value(of) => raws.push((native(of)[0], if name(of) == "double" { "double" } else { "int" })),
            Passing::Text => raws.push(("IntPtr", "int")),
            _ => raws.extend([("IntPtr", "int"), ("Size", "int")]),
        }
        match function.parameters[at..].iter().all(|later| matches!(later.1, Passing::Value(Type::Struct(_)))) {
            true => optional.push(format!("{written} {called} = const {written}()")),
            false => required.push(format!("{written} {called}")),
        }
        arguments.push(argument);
    }
    let (returned, size, taken) = match function.result {
        None => ("void".into(), 0, String::new()),
        Some(Passing::Value(of)) => (name(of), of.size(), format!("$call.value(($data) => {})", read(of, "0"))),
        Some(Passing::Text) => ("String".into(), 16, "utf8.decode($call.returned(1))".into()),
        Some(Passing::List(of) | Passing::Buffer(of)) => (
            list(of),
            16,
            match typed_list(of) {
                Some(typed) => format!("Uint8List.fromList($call.returned({})).buffer.as{typed}()", of.size()),
                None => format!("$call.items({}, ($data, $at) => {})", of.size(), read(of, "$at")),
            },
        ),
    };
    raws.extend(function.result.map(|_| ("IntPtr", "int")));
    arguments.extend(function.result.map(|_| format!("$call.out({size})")));
    required.extend((!optional.is_empty()).then(|| format!("[{}]", optional.join(", "))));

    let (own, natives) = (camel(function.name), join(raws.iter().map(|raw| format!("ffi.{}", raw.0)), ", "));
    let (darts, arguments) = (
        join(raws.iter().map(|raw| raw.1.into()), ", "),
        join(arguments.iter().map(|argument| format!(", {argument}")), ""),
    );
    let taken = function.result.map(|_| format!("        return {taken};\n")).unwrap_or_default();
    format!(
        "\n{}  {returned} {own}({}) => _run(($call) {{\n        $call.check(_${own}(_runtime{arguments}));\n{taken}      }});\n  \
         late final _${own} = _library.lookupFunction<ffi.Bool Function({natives}), bool Function({darts})>('ridge_{}');\n",
        camel_comment(function.doc, "  ", false),
        required.join(", "),
        function.name
    )
}

/// A Dart library that needs no other package.
pub fn dart(functions: &[Function]) -> String {
    let (types, methods) =
        (join(declared(functions).into_iter().map(declaration), ""), join(functions.iter().map(method), ""));
    NOTICE.to_owned() + &include_str!("prelude.dart").replace("  // METHODS\n", &methods) + &types
}
