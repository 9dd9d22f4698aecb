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
        // In a scene from glTF, the last is its default one.
        ("materials", template.materials.len().saturating_sub(1) as u64),
        ("textures", template.textures.len() as u64),
        ("skins", template.skins.len() as u64),
        ("lights", sum(|node| node.light.is_some().into())),
        ("cameras", sum(|node| node.camera.is_some().into())),
        ("bodies", sum(|node| node.body.is_some_and(|body| !body.follows).into())),
        ("colliders", sum(|node| node.colliders.iter().filter(|collider| !collider.desc.sensor).count())),
        ("triggers", sum(|node| node.colliders.iter().filter(|collider| collider.desc.sensor).count())),
        ("joints", template.joints.len() as u64),
        ("navmeshes", template.navigation.len() as u64),
    ];
    let bounds = template.bounds();
    let variants: Vec<_> = template.variants.iter().map(|variant| &variant.name).collect();
    if arguments.json {
        let animations: Vec<_> =
            template.clips.iter().map(|clip| json!({ "name": clip.name, "duration": clip.duration })).collect();
        let (hash, warnings) = (template.hash().to_string(), &template.warnings);
        let mut report = json!({ "bounds": bounds, "animations": animations, "hash": hash, "warnings": warnings, "scenes": template.scenes, "variants": variants });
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
    let scenes = template.scenes.iter().zip(0..).filter(|_| template.scenes.len() > 1);
    let scenes = scenes.map(|(name, at)| format!("{:<12}{at} {name:?}\n", "scene"));
    let variants = variants.iter().map(|name| format!("{:<12}{name:?}\n", "variant"));
    Ok(counts.chain(bounds).chain(clips).chain(scenes).chain(variants).collect())
}
