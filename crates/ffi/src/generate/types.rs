//! What every generator asks about the interface's types and functions.

use crate::abi::Plain;
use crate::error::ErrorKind;
use crate::schema::{Field, Function, Passing, Type};

/// Every binding declares this, though no function takes or returns it.
pub(super) const ERROR_KIND: Type = ErrorKind::TYPE;

/// The handles, enums and structs that some functions use, each once and after those that it holds.
pub(super) fn declared_types(functions: &[Function]) -> Vec<Type> {
    let mut declared = Vec::new();
    for function in functions {
        let parameters = function.parameters.iter().map(|&(_, passing)| passing);
        for ty in parameters.chain(function.result).filter_map(Passing::element) {
            declare(ty, &mut declared);
        }
    }
    declared
}

fn declare(ty: Type, declared: &mut Vec<Type>) {
    if ty.name().is_none() || declared.iter().any(|other| other.name() == ty.name()) {
        return;
    }
    for field in fields(ty) {
        declare(field.holds, declared);
    }
    declared.push(ty);
}

/// The fields of a struct. Other types have none.
pub(super) fn fields(ty: Type) -> &'static [Field] {
    if let Type::Struct(layout) = ty { layout.fields } else { &[] }
}

/// How many parameters a caller has to give. The structs at the end have defaults.
pub(super) fn required_parameters(function: &Function) -> usize {
    let is_required = |&(_, passing): &(&str, Passing)| !matches!(passing, Passing::Value(Type::Struct(_)));
    function.parameters.iter().rposition(is_required).map_or(0, |last| last + 1)
}
