//! Bindings from a list of functions. Each result is one whole file, and depends on nothing but the library.
//!
//! What does not depend on the list is written by hand, in the `prelude` files beside this.

mod c;
mod cpp;
mod dart;
mod javascript;
mod literals;
mod text;
mod types;
mod typescript;

pub use c::c_header;
pub use cpp::cpp_header;
pub use dart::dart;
pub use javascript::javascript;
pub use typescript::typescript;
