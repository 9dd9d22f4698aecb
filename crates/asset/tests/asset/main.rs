//! Tests of `ridge-asset`, in one binary.

mod blender;
mod cache;
mod compiled;
mod documents;
mod errors;
mod formats;
mod import;
mod shelf;
mod watching;
