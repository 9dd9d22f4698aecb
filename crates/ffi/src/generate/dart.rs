//! Generates the Dart library. The generated code's own variables start with `$`, so no parameter can hide them.

use super::literals::{FieldLiteral, LiteralSyntax, number};
use super::text::{NOTICE, camel, camel_doc, join, line_comment};
use super::types::{ERROR_KIND, declared_types, fields, required_parameters};
use crate::schema::{Function, Passing, Struct, Type};

/// The bytes of a returned list or text: a pointer and a count.
const LIST_BYTES: usize = 16;

/// A Dart library that needs no other package.
pub fn dart(functions: &[Function]) -> String {
    let types: String = [ERROR_KIND].into_iter().chain(declared_types(functions)).map(declaration).collect();
    let methods: String = functions.iter().map(method).collect();
    format!("{NOTICE}{}{types}", include_str!("prelude.dart").replace("  // METHODS\n", &methods))
}

fn comment(doc: &str, indent: &str) -> String {
    line_comment(&camel_doc(doc), indent)
}

fn type_name(ty: Type) -> String {
    match ty {
        Type::F32 | Type::F64 => "double".into(),
        Type::Flag => "bool".into(),
        _ => ty.name().unwrap_or("int").into(),
    }
}

/// A scalar as `ByteData` and the typed lists spell it. A struct is passed by its address.
fn byte_data_name(ty: Type) -> &'static str {
    match ty {
        Type::U8 => "Uint8",
        Type::U32 | Type::Flag | Type::Enum(_) => "Uint32",
        Type::U64 | Type::Handle(_) => "Uint64",
        Type::F32 => "Float32",
        Type::F64 => "Float64",
        Type::Struct(_) => "IntPtr",
    }
}

/// The typed list for this element, if there is one.
fn typed_list(element: Type) -> Option<String> {
    match element {
        Type::Flag | Type::Enum(_) | Type::Struct(_) | Type::Handle(_) => None,
        _ => Some(format!("{}List", byte_data_name(element))),
    }
}

/// The type of a parameter or a result.
fn passed_type(passing: Passing) -> String {
    match passing {
        Passing::Value(ty) => type_name(ty),
        Passing::Text => "String".into(),
        Passing::List(ty) | Passing::Buffer(ty) => typed_list(ty).unwrap_or(format!("List<{}>", type_name(ty))),
    }
}

/// Whether a struct is a vector or a quaternion, whose fields are given in order and not by name.
fn has_positional_fields(ty: Type) -> bool {
    fields(ty).iter().all(|field| field.name.len() == 1)
}

fn scalar_literal(ty: Type, value: f64) -> String {
    match ty {
        Type::Enum(choice) => format!("{}.{}", choice.name, camel(choice.variants[value as usize])),
        Type::Handle(kind) => format!("{kind}.none"),
        Type::Flag => (value != 0.0).to_string(),
        _ => number(ty, value),
    }
}

fn constructor_call(ty: Type, fields: &[FieldLiteral]) -> String {
    let argument = |(field, value): &FieldLiteral| {
        if has_positional_fields(ty) { value.clone() } else { format!("{}: {value}", camel(field.name)) }
    };
    format!("{}({})", type_name(ty), join(fields.iter().map(argument), ", "))
}

const LITERALS: LiteralSyntax = LiteralSyntax { scalar: scalar_literal, record: constructor_call };

/// The number that is passed for a scalar.
fn raw_scalar(ty: Type, value: &str) -> String {
    match ty {
        Type::Flag => format!("{value} ? 1 : 0"),
        Type::Enum(_) => format!("{value}.index"),
        Type::Handle(_) => format!("{value}.bits"),
        Type::U8 | Type::U32 => format!("_unsigned({value}, {})", 8 * ty.size()),
        _ => value.into(),
    }
}

fn endian_argument(ty: Type) -> &'static str {
    if ty.size() > 1 { ", Endian.host" } else { "" }
}

/// The expression that writes a value to the `ByteData` named `$data`.
fn write(ty: Type, offset: &str, value: &str) -> String {
    match ty {
        Type::Struct(_) => format!("{value}._write($data, {offset})"),
        _ => format!("$data.set{}({offset}, {}{})", byte_data_name(ty), raw_scalar(ty, value), endian_argument(ty)),
    }
}

/// The expression that reads a value from the `ByteData` named `$data`.
fn read(ty: Type, offset: &str) -> String {
    let raw = format!("$data.get{}({offset}{})", byte_data_name(ty), endian_argument(ty));
    match ty {
        Type::Struct(layout) => format!("{}._read($data, {offset})", layout.name),
        Type::Flag => format!("{raw} != 0"),
        Type::Enum(choice) => format!("{}.values[{raw}]", choice.name),
        Type::Handle(kind) => format!("{kind}({raw})"),
        _ => raw,
    }
}

fn declaration(ty: Type) -> String {
    let name = type_name(ty);
    match ty {
        Type::Struct(layout) => class(layout),
        Type::Enum(choice) => {
            let variants = join(choice.variants.iter().map(|variant| camel(variant)), ", ");
            format!("\n{}enum {name} {{ {variants} }}\n", comment(choice.doc, ""))
        }
        _ => {
            format!("\n/// A handle.\nextension type const {name}(int bits) {{\n  static const none = {name}(0);\n}}\n")
        }
    }
}

fn class(layout: &'static Struct) -> String {
    let mut declarations = String::new();
    let mut parameters = Vec::new();
    let mut reads = Vec::new();
    let mut writes = String::new();
    let mut shown = Vec::new();
    for (field, default) in LITERALS.defaults(Type::Struct(layout)) {
        let name = camel(field.name);
        let offset = format!("$at + {}", field.offset);
        let keyword = if let Type::Struct(_) = field.holds { "const " } else { "" };
        declarations += &format!("{}  final {} {name};\n", comment(field.doc, "  "), type_name(field.holds));
        parameters.push(format!("this.{name} = {keyword}{default}"));
        reads.push(format!("{name} = {}", read(field.holds, &offset)));
        writes += &format!("    {};\n", write(field.holds, &offset, &name));
        shown.push(format!("{name}: ${name}"));
    }
    let name = layout.name;
    let doc = comment(layout.doc, "");
    let parameters = parameters.join(", ");
    let parameters = if has_positional_fields(Type::Struct(layout)) {
        format!("[{parameters}]")
    } else {
        format!("{{{parameters}}}")
    };
    let reads = reads.join(",\n        ");
    let shown = shown.join(", ");
    format!(
        "
{doc}final class {name} {{
{declarations}
  const {name}({parameters});

  {name}._read(ByteData $data, int $at)
      : {reads};

  void _write(ByteData $data, int $at) {{
{writes}  }}

  @override
  String toString() => '{name}({shown})';
}}
"
    )
}

fn method(function: &Function) -> String {
    let mut arguments = vec!["_runtime".to_owned()];
    arguments.extend(function.parameters.iter().map(|&(name, passing)| c_argument(&camel(name), passing)));
    let mut result_type = "void".to_owned();
    let mut return_statement = String::new();
    if let Some(result) = function.result {
        let size = if let Passing::Value(ty) = result { ty.size() } else { LIST_BYTES };
        arguments.push(format!("$call.out({size})"));
        result_type = passed_type(result);
        return_statement = format!("        return {};\n", read_result(result));
    }
    let doc = comment(function.doc, "  ");
    let name = camel(function.name);
    let parameters = parameter_list(function);
    let arguments = arguments.join(", ");
    let lookup = lookup(function);
    format!(
        "
{doc}  {result_type} {name}({parameters}) => _run(($call) {{
        $call.check(_${name}({arguments}));
{return_statement}      }});
  late final _${name} = {lookup};
"
    )
}

fn parameter_list(function: &Function) -> String {
    let declare = |&(name, passing): &(&str, Passing)| format!("{} {}", passed_type(passing), camel(name));
    let with_default = |parameter @ &(_, passing): &(&str, Passing)| {
        format!("{} = const {}()", declare(parameter), passed_type(passing))
    };
    let (required, optional) = function.parameters.split_at(required_parameters(function));
    let mut parameters: Vec<_> = required.iter().map(declare).collect();
    if !optional.is_empty() {
        parameters.push(format!("[{}]", join(optional.iter().map(with_default), ", ")));
    }
    parameters.join(", ")
}

/// What the C function is given for a parameter.
fn c_argument(name: &str, passing: Passing) -> String {
    match passing {
        Passing::Value(Type::Struct(layout)) => format!("$call.struct({}, {name}._write)", layout.size),
        Passing::Value(ty) => raw_scalar(ty, name),
        Passing::Text => format!("$call.text({name})"),
        Passing::List(ty) if typed_list(ty).is_none() => {
            let write_item = write(ty, "$at", "$item");
            format!("$call.list({name}, {}, ($data, $at, $item) => {write_item}), {name}.length", ty.size())
        }
        Passing::List(_) => format!("$call.bytes({name}), {name}.length"),
        Passing::Buffer(_) => format!("$call.buffer({name}), {name}.length"),
    }
}

fn read_result(result: Passing) -> String {
    match result {
        Passing::Value(ty) => format!("$call.value(($data) => {})", read(ty, "0")),
        Passing::Text => "utf8.decode($call.returned(1))".into(),
        Passing::List(ty) | Passing::Buffer(ty) => match typed_list(ty) {
            Some(list) => format!("Uint8List.fromList($call.returned({})).buffer.as{list}()", ty.size()),
            None => format!("$call.items({}, ($data, $at) => {})", ty.size(), read(ty, "$at")),
        },
    }
}

/// The expression that finds the C function in the library, with its signature in `dart:ffi`'s types and in Dart's.
fn lookup(function: &Function) -> String {
    let mut native = vec!["IntPtr"];
    for &(_, passing) in function.parameters {
        match passing {
            Passing::Value(Type::F32) => native.push("Float"),
            Passing::Value(Type::F64) => native.push("Double"),
            Passing::Value(ty) => native.push(byte_data_name(ty)),
            Passing::Text => native.push("IntPtr"),
            Passing::List(_) | Passing::Buffer(_) => native.extend(["IntPtr", "Size"]),
        }
    }
    if function.result.is_some() {
        native.push("IntPtr");
    }
    let dart: Vec<_> =
        native.iter().map(|&ty| if matches!(ty, "Float" | "Double") { "double" } else { "int" }).collect();
    format!(
        "_library.lookupFunction<ffi.Bool Function({}), bool Function({})>('ridge_{}')",
        join(native.iter().map(|ty| format!("ffi.{ty}")), ", "),
        dart.join(", "),
        function.name
    )
}
