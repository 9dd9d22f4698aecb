//! What the interface says of itself, for the generators.

/// A value that lies in memory as C lays it out.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Type {
    U8,
    U32,
    U64,
    F32,
    F64,
    /// 32 bits, of which any makes it true.
    Flag,
    /// 64 bits, by the name of its kind.
    Handle(&'static str),
    /// 32 bits.
    Enum(&'static Enum),
    Struct(&'static Struct),
}

impl Type {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U32 | Self::F32 | Self::Flag | Self::Enum(_) => 4,
            Self::U64 | Self::F64 | Self::Handle(_) => 8,
            Self::Struct(layout) => layout.size,
        }
    }

    /// Of a type that a binding has to declare.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Handle(name) | Self::Enum(&Enum { name, .. }) | Self::Struct(&Struct { name, .. }) => Some(name),
            _ => None,
        }
    }
}

/// A choice among names, which are numbered from zero.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Enum {
    pub name: &'static str,
    pub doc: &'static str,
    pub variants: &'static [&'static str],
}

/// A record of plain values.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Struct {
    pub name: &'static str,
    pub doc: &'static str,
    pub size: usize,
    pub fields: &'static [Field],
    /// The numbers of its default value, depth first.
    pub default: fn() -> Vec<f64>,
}

/// Part of a [`Struct`].
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Field {
    pub name: &'static str,
    pub doc: &'static str,
    pub holds: Type,
    pub offset: usize,
}

/// How an argument or a result crosses.
#[derive(Clone, Copy, Debug)]
pub enum Passing {
    /// A struct goes by pointer, and anything else as it is.
    Value(Type),
    /// UTF-8 that ends in a zero.
    Text,
    /// A pointer and a count. As a result, it lasts until the next call.
    List(Type),
    /// A pointer and a count, of memory that the call fills.
    Buffer(Type),
}

impl Passing {
    /// What it is made of.
    pub fn element(self) -> Option<Type> {
        match self {
            Self::Value(element) | Self::List(element) | Self::Buffer(element) => Some(element),
            Self::Text => None,
        }
    }
}

/// In C it is `bool ridge_NAME(Ridge *, PARAMETERS, RESULT *)`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Function {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: &'static [(&'static str, Passing)],
    pub result: Option<Passing>,
}
