//! Tests of `ridge-asset`, in one binary.

mod blender;
mod cache;
mod compiled;
mod documents;
mod errors;
mod extras;
mod formats;
mod images;
mod import;
mod pointers;
mod shelf;
mod specification;
mod surfaces;
mod watching;
