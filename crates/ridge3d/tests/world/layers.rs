//! The crate's folders use one another in one direction only.

use std::path::{Path, PathBuf};

/// Each folder, and the others that it may name.
const LAYERS: [(&str, &[&str]); 7] = [
    ("sim", &[]),
    ("timeline", &["sim"]),
    ("persist", &["sim", "timeline"]),
    ("world", &["sim", "timeline", "persist"]),
    ("replay", &["sim", "timeline", "persist", "world"]),
    // These two could be another crate's: they have only what `lib.rs` exports.
    ("net", &[]),
    ("present", &[]),
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn a_layer_names_only_those_below_it_and_every_file_says_what_it_is() {
    for (layer, allowed) in LAYERS {
        for file in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer)) {
            let text = std::fs::read_to_string(&file).unwrap();
            assert!(text.starts_with("//!"), "{} has no heading", file.display());
            let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            let is_below_world = ["sim", "timeline", "persist"].contains(&layer);
            let names_world =
                code.split(|letter: char| !letter.is_alphanumeric() && letter != ':').any(|word| word == "World");
            assert!(!(is_below_world && names_world), "{} uses World", file.display());
            for (other, _) in LAYERS.iter().filter(|(other, _)| *other != layer && !allowed.contains(other)) {
                assert!(!code.contains(&format!("crate::{other}::")), "{} uses {other}", file.display());
            }
        }
    }
}
