use ridge_cli::Result;
use ridge3d::asset::SceneNode;
use serde_json::json;

use crate::scene;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let template = arguments.scene.load(true)?;
    let sum = |count: fn(&SceneNode) -> usize| template.nodes.iter().map(count).sum::<usize>() as u64;
    let counts = [
        ("nodes", sum(|node| node.index.is_some().into())),
        ("meshes", template.meshes.len() as u64),
        ("triangles", template.triangles()),
        // The last is glTF's default.
        ("materials", template.materials.len() as u64 - 1),
        ("textures", template.textures.len() as u64),
        ("skins", template.skins.len() as u64),
        ("lights", sum(|node| node.light.is_some().into())),
        ("cameras", sum(|node| node.camera.is_some().into())),
        ("bodies", sum(|node| node.body.is_some_and(|body| !body.follows).into())),
        ("colliders", sum(|node| node.colliders.iter().filter(|collider| !collider.desc.sensor).count())),
        ("triggers", sum(|node| node.colliders.iter().filter(|collider| collider.desc.sensor).count())),
        ("joints", template.joints.len() as u64),
    ];
    let bounds = template.bounds();
    if arguments.json {
        let animations: Vec<_> =
            template.clips.iter().map(|clip| json!({ "name": clip.name, "duration": clip.duration })).collect();
        let (hash, warnings) = (template.hash().to_string(), &template.warnings);
        let mut report = json!({ "bounds": bounds, "animations": animations, "hash": hash, "warnings": warnings });
        counts.into_iter().for_each(|(name, count)| report[name] = count.into());
        return Ok(format!("{report}\n"));
    }
    let counts = counts
        .into_iter()
        .filter(|&(name, count)| count > 0 || name == "triangles")
        .map(|(name, count)| format!("{name:<12}{count}\n"));
    let bounds = bounds.map(|bounds| format!("{:<12}{} to {}\n", "bounds", bounds.min, bounds.max));
    let clips = template.clips.iter().zip(0..).map(|(clip, at)| {
        format!("{:<12}{at} {:?}, {} s\n", "animation", clip.name.as_deref().unwrap_or(""), clip.duration)
    });
    Ok(counts.chain(bounds).chain(clips).collect())
}
