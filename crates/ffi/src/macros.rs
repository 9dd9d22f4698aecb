//! Each of these declares something once, for both the library and the generators.

/// Declares functions of the interface, and `FUNCTIONS`, which describes them.
///
/// The first parameter names the [`Runtime`](crate::Runtime). A slice is written `name[count]: &[T]`, since C passes it
/// as two arguments. In a body, `?` and a panic each become an error in the calling language.
#[macro_export]
macro_rules! functions {
    ($(
        $(#[doc = $doc:literal])*
        fn $name:ident($runtime:ident $(, $argument:ident $([$count:ident])?: $type:ty)* $(,)?) $(-> $result:ty)?
        $body:block
    )+) => {
        /// The functions that this module adds to the interface.
        pub const FUNCTIONS: &[$crate::schema::Function] = &[$($crate::schema::Function {
            name: stringify!($name),
            doc: concat!($($doc, "\n"),*),
            parameters: &[$((stringify!($argument), <$type as $crate::abi::Input>::PASSING)),*],
            // The first element is the result, or `None` if the function declares none.
            result: [$(Some(<$result as $crate::abi::Output>::PASSING),)? None][0],
        }),+];

        $($crate::functions!(@export $name, $runtime, [$($argument $($count)?: $type),*], $body $(, out: $result)?);)+
    };
    (
        @export $name:ident, $runtime:ident, [$($argument:ident $($count:ident)?: $type:ty),*], $body:block
        $(, $out:ident: $result:ty)?
    ) => {
        /// # Safety
        ///
        /// The runtime is null or live, no other thread is using it, and each pointer is as the C header says.
        #[allow(unsafe_code, clippy::too_many_arguments, clippy::needless_question_mark, clippy::unit_arg)]
        #[unsafe(export_name = concat!("ridge_", stringify!($name)))]
        pub unsafe extern "C" fn $name(
            runtime: *mut $crate::Runtime,
            $($argument: <$type as $crate::abi::Input>::Raw, $($count: usize,)?)*
            $($out: *mut <$result as $crate::abi::Output>::Raw)?
        ) -> bool {
            // The body is a function of its own, so that it has no `unsafe` in scope and cannot keep a borrow.
            fn checked_body($runtime: &mut $crate::Runtime, $($argument: $type),*) -> $crate::Result$(<$result>)? {
                Ok($body)
            }
            let call = |runtime: &mut $crate::Runtime| {
                // SAFETY: the caller promises the pointers, for as long as this call lasts.
                $(let $argument = unsafe { <$type as $crate::abi::Input>::lift($argument, 0 $(+ $count)?) }?;)*
                checked_body(runtime, $($argument),*)
            };
            // SAFETY: the caller promises the runtime, and the place for the result.
            unsafe { $crate::Runtime::call(runtime, call, [$($out,)? std::ptr::null_mut()][0]) }
        }
    };
}

/// Declares structs of the interface, with a default for each field whose own will not do.
#[macro_export]
macro_rules! structs {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $type:ty $(= $default:expr)?),+ $(,)?
    })+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        #[allow(missing_docs)]
        pub struct $name { $($(#[doc = $field_doc])* pub $field: $type),+ }

        impl Default for $name {
            fn default() -> Self {
                // The first element is the declared default, or else the type's own.
                Self { $($field: [$($default.into(),)? <$type>::default()][0]),+ }
            }
        }

        $crate::describe_struct!($name, concat!($($doc, "\n"),*) {
            $($field: $type, concat!($($field_doc, "\n"),*)),+
        });
    )+};
}

/// Lets a `repr(C)` struct cross, given all its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! describe_struct {
    ($name:ident, $doc:literal $fields:tt) => { $crate::describe_struct!(@ $name, ($doc) $fields); };
    ($name:ident, concat! $doc:tt $fields:tt) => { $crate::describe_struct!(@ $name, (concat! $doc) $fields); };
    (@ $name:ident, ($doc:expr) { $($field:ident: $type:ty, $field_doc:expr),+ }) => {
        // SAFETY: the pattern below lists every field, each is `Plain`, and the offsets are the compiler's own.
        #[allow(unsafe_code)]
        unsafe impl $crate::abi::Plain for $name {
            const TYPE: $crate::schema::Type = $crate::schema::Type::Struct(&$crate::schema::Struct {
                name: stringify!($name),
                doc: $doc,
                size: size_of::<Self>(),
                fields: &[$($crate::schema::Field {
                    name: stringify!($field),
                    doc: $field_doc,
                    holds: <$type as $crate::abi::Plain>::TYPE,
                    offset: std::mem::offset_of!(Self, $field),
                }),+],
                default: || {
                    let mut numbers = Vec::new();
                    $crate::abi::Plain::flatten(&Self::default(), &mut numbers);
                    numbers
                },
            });

            fn flatten(&self, numbers: &mut Vec<f64>) {
                let Self { $($field),+ } = self;
                $(<$type as $crate::abi::Plain>::flatten($field, numbers);)+
            }
        }

        #[allow(unsafe_code)]
        impl $crate::abi::Input for $name {
            type Raw = *const Self;
            const PASSING: $crate::schema::Passing = $crate::schema::Passing::Value(<Self as $crate::abi::Plain>::TYPE);

            unsafe fn lift(raw: *const Self, _: usize) -> $crate::Result<Self> {
                // SAFETY: the caller's promise is the one that this needs.
                Ok(unsafe { $crate::abi::read_or_default(raw) })
            }
        }

        impl $crate::abi::Output for $name {
            type Raw = Self;
            const PASSING: $crate::schema::Passing = <Self as $crate::abi::Input>::PASSING;

            fn lower(self, _: &mut Box<dyn std::any::Any>) -> Self {
                self
            }
        }
    };
}

/// Declares enums of the interface. Each is a number that may be any at all, until `pick` has checked it.
#[macro_export]
macro_rules! enums {
    ($($(#[doc = $doc:literal])* $name:ident { $($variant:ident),+ $(,)? })+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(u32);

        #[allow(dead_code, missing_docs, non_upper_case_globals)]
        const _: () = {
            enum Numbers { $($variant),+ }
            const NAMES: &[&str] = &[$(stringify!($variant)),+];

            impl $name {
                $(pub const $variant: Self = Self(Numbers::$variant as u32);)+

                /// What this variant stands for, given one thing for each.
                pub fn pick<T>(self, meanings: [T; NAMES.len()]) -> $crate::Result<T> {
                    let message = || format!("{} is not a {}, which is one of {NAMES:?}", self.0, stringify!($name));
                    Ok(meanings.into_iter().nth(self.0 as usize).ok_or_else(|| $crate::abi::bad_argument(message()))?)
                }
            }

            // SAFETY: it is a `u32`.
            #[allow(unsafe_code)]
            unsafe impl $crate::abi::Plain for $name {
                const TYPE: $crate::schema::Type = $crate::schema::Type::Enum(&$crate::schema::Enum {
                    name: stringify!($name),
                    doc: concat!($($doc, "\n"),*),
                    variants: NAMES,
                });

                fn flatten(&self, numbers: &mut Vec<f64>) {
                    numbers.push(self.0.into());
                }
            }

            #[allow(unsafe_code)]
            impl $crate::abi::Input for $name {
                type Raw = u32;
                const PASSING: $crate::schema::Passing =
                    $crate::schema::Passing::Value(<Self as $crate::abi::Plain>::TYPE);

                unsafe fn lift(raw: u32, _: usize) -> $crate::Result<Self> {
                    Ok(Self(raw))
                }
            }

            impl $crate::abi::Output for $name {
                type Raw = u32;
                const PASSING: $crate::schema::Passing = <Self as $crate::abi::Input>::PASSING;

                fn lower(self, _: &mut Box<dyn std::any::Any>) -> u32 {
                    self.0
                }
            }
        };
    )+};
}
