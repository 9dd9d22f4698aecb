//! Writes the game's JavaScript module and its declarations into a folder.

use ridge_data::stored::write_file;
use ridge_ffi::generate::{javascript, typescript};

fn main() -> ridge_ffi::Result {
    let folder = std::path::PathBuf::from(std::env::args_os().nth(1).ok_or("usage: yard-bindgen FOLDER")?);
    let functions = [&ridge_ffi::portable(), yard::FUNCTIONS].concat();
    write_file(&folder.join("ridge.js"), javascript(&functions).as_bytes())?;
    Ok(write_file(&folder.join("ridge.d.ts"), typescript(&functions).as_bytes())?)
}
