//! Writes the generated files of the `bindings` folder: `ridge-bindgen bindings`.
//! With `--check` it fails if any is stale.

use std::path::Path;

use ridge_ffi::{Result, generate, native, portable};

fn main() -> Result {
    let (folder, check) = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [folder] if !folder.starts_with('-') => (folder.clone(), false),
        [folder, flag] if flag == "--check" => (folder.clone(), true),
        _ => return Err("usage: ridge-bindgen FOLDER [--check]".into()),
    };
    for (path, text) in [
        ("c/include/ridge.h", generate::c_header(&native())),
        ("c/include/ridge.hpp", generate::cpp_header(&native())),
        ("dart/lib/ridge.dart", generate::dart(&native())),
        ("js/ridge.js", generate::javascript(&portable())),
        ("js/ridge.d.ts", generate::typescript(&portable())),
    ] {
        let path = Path::new(&folder).join(path);
        if !check {
            ridge_data::stored::write_file(&path, text.as_bytes())
                .map_err(|cause| format!("{}: {cause}", path.display()))?;
        } else if std::fs::read_to_string(&path).ok() != Some(text) {
            return Err(format!("{} is stale: run `cargo run --bin ridge-bindgen {folder}`", path.display()).into());
        }
    }
    Ok(())
}
