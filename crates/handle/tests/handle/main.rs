//! The tests of `ridge-handle`, as one binary. With `--cfg ridge_loom`, only the model checks are built.

#[cfg(not(ridge_loom))]
mod handles;
#[cfg(ridge_loom)]
mod protocol;
#[cfg(not(ridge_loom))]
mod shared;
#[cfg(not(ridge_loom))]
mod table;

enum Mesh {}
#[cfg_attr(ridge_loom, expect(dead_code))]
enum Body {}
ridge_handle::kinds! { Mesh = 1, Body = 127 }
