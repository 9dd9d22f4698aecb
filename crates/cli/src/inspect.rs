//! `ridge inspect`: what a file holds, what in it is solid, and what moves.

use std::collections::BTreeMap;

use ridge_cli::Result;
use ridge3d::asset::SceneNode;
use ridge3d::{BodyKind, ShapeDesc, Template};
use serde_json::{Value, json};

use crate::scene;

/// The most lines that the text gives to each list of colliders or bodies.
const MAX_LINES: usize = 30;

#[derive(clap::Args)]
pub struct InspectArguments {
    #[command(flatten)]
    scene: scene::SceneArguments,
    /// Prints JSON, which lists every collider and body
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &InspectArguments) -> Result<String> {
    let template = arguments.scene.load(true)?;
    let physics = PhysicsReport::of(&template);
    Ok(if arguments.json { as_json(&template, &physics) } else { as_text(&template, &physics) })
}

/// A node as the file has it. An instance goes by the node that it is an instance of.
#[derive(Clone, Copy)]
struct FileNode<'a> {
    index: Option<u32>,
    name: Option<&'a str>,
    /// Which of that node's instances it is.
    instance: Option<usize>,
}

impl<'a> FileNode<'a> {
    fn of(template: &'a Template, scene_index: usize) -> Self {
        let node = &template.nodes[scene_index];
        if node.index.is_none()
            && let Some(parent) = node.parent
            && template.nodes[parent as usize].index.is_some()
        {
            // A node's instances come straight after it.
            let parent = parent as usize;
            return Self { instance: Some(scene_index - parent - 1), ..Self::of(template, parent) };
        }
        Self { index: node.index, name: node.name.as_deref(), instance: None }
    }

    fn text(self) -> String {
        let mut text = String::from("node");
        if let Some(index) = self.index {
            text += &format!(" {index}");
        }
        if let Some(name) = self.name {
            text += &format!(" {name:?}");
        }
        if let Some(instance) = self.instance {
            text += &format!(" instance {instance}");
        }
        text
    }

    fn json(self) -> Value {
        json!({ "node": self.index, "name": self.name, "instance": self.instance })
    }
}

/// An entry in one of the lists of colliders or bodies.
trait ReportEntry {
    /// What the entries that the text leaves out are counted by.
    fn kind(&self) -> &'static str;
    fn text(&self) -> String;
    fn json(&self) -> Value;
}

struct ColliderEntry<'a> {
    node: FileNode<'a>,
    shape: &'static str,
    /// The dynamic or kinematic body that carries it.
    body: Option<FileNode<'a>>,
    body_is_above: bool,
}

impl ReportEntry for ColliderEntry<'_> {
    fn kind(&self) -> &'static str {
        self.shape
    }

    fn text(&self) -> String {
        let motion = match self.body {
            Some(body) if self.body_is_above => format!("moves with {}", body.text()),
            Some(_) => "moves".into(),
            None => "static".into(),
        };
        format!("{}: {}, {motion}", self.node.text(), self.shape)
    }

    fn json(&self) -> Value {
        let mut entry = self.node.json();
        entry["shape"] = self.shape.into();
        entry["body"] = self.body.map_or(Value::Null, FileNode::json);
        entry
    }
}

struct BodyEntry<'a> {
    node: FileNode<'a>,
    kind: &'static str,
    /// The mass that the file gives it.
    mass: Option<f32>,
    solid_colliders: usize,
}

impl ReportEntry for BodyEntry<'_> {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn text(&self) -> String {
        let mass = match self.mass {
            Some(0.0) => ", infinite mass".into(),
            Some(mass) => format!(", {mass} kg"),
            None => String::new(),
        };
        let colliders = match self.solid_colliders {
            0 => "no collider".into(),
            1 => "1 collider".into(),
            count => format!("{count} colliders"),
        };
        format!("{}: {}{mass}, {colliders}", self.node.text(), self.kind)
    }

    fn json(&self) -> Value {
        let mut entry = self.node.json();
        entry["kind"] = self.kind.into();
        entry["mass"] = json!(self.mass);
        entry["colliders"] = self.solid_colliders.into();
        entry
    }
}

/// A scene's colliders and moving bodies, in the order of its nodes.
#[derive(Default)]
struct PhysicsReport<'a> {
    solids: Vec<ColliderEntry<'a>>,
    triggers: Vec<ColliderEntry<'a>>,
    moving: Vec<BodyEntry<'a>>,
}

impl<'a> PhysicsReport<'a> {
    fn of(template: &'a Template) -> Self {
        let mut report = Self::default();
        // For each node, the place in `moving` of the body that carries it.
        let mut carriers: Vec<Option<usize>> = Vec::with_capacity(template.nodes.len());
        for (index, node) in template.nodes.iter().enumerate() {
            let file_node = FileNode::of(template, index);
            let carrier = match node.body {
                Some(body) => {
                    let kind = match body.desc.kind {
                        BodyKind::Static => None,
                        _ if body.follows => Some("animated"),
                        BodyKind::Kinematic => Some("kinematic"),
                        BodyKind::Dynamic => Some("dynamic"),
                    };
                    kind.map(|kind| report.add_body(file_node, kind, body.desc.mass))
                }
                None => node.parent.and_then(|parent| carriers[parent as usize]),
            };
            carriers.push(carrier);
            report.add_colliders(file_node, node, carrier);
        }
        report
    }

    /// Returns the body's place in `moving`.
    fn add_body(&mut self, node: FileNode<'a>, kind: &'static str, mass: Option<f32>) -> usize {
        self.moving.push(BodyEntry { node, kind, mass, solid_colliders: 0 });
        self.moving.len() - 1
    }

    fn add_colliders(&mut self, file_node: FileNode<'a>, node: &SceneNode, carrier: Option<usize>) {
        for collider in &node.colliders {
            let entry = ColliderEntry {
                node: file_node,
                shape: shape_name(collider.geometry.desc()),
                body: carrier.map(|body| self.moving[body].node),
                body_is_above: node.body.is_none(),
            };
            if collider.desc.sensor {
                self.triggers.push(entry);
                continue;
            }
            self.solids.push(entry);
            if let Some(body) = carrier {
                self.moving[body].solid_colliders += 1;
            }
        }
    }
}

fn shape_name(shape: &ShapeDesc) -> &'static str {
    match shape {
        ShapeDesc::Sphere { .. } => "sphere",
        ShapeDesc::Box { .. } => "box",
        ShapeDesc::Capsule { .. } => "capsule",
        ShapeDesc::Cylinder { .. } => "cylinder",
        ShapeDesc::Hull { .. } => "hull",
        ShapeDesc::Plane => "plane",
        ShapeDesc::Mesh { .. } => "mesh",
        ShapeDesc::HeightField { .. } => "height field",
        ShapeDesc::Compound { .. } => "compound",
    }
}

/// How many of each kind of object the scene has, by the label in the report.
fn counts(template: &Template, physics: &PhysicsReport) -> [(&'static str, u64); 13] {
    let nodes_with = |has: fn(&SceneNode) -> bool| template.nodes.iter().filter(|node| has(node)).count() as u64;
    [
        ("nodes", nodes_with(|node| node.index.is_some())),
        ("meshes", template.meshes.len() as u64),
        ("triangles", template.triangles()),
        // The importer adds glTF's default material after the file's own.
        ("materials", template.materials.len().saturating_sub(1) as u64),
        ("textures", template.textures.len() as u64),
        ("skins", template.skins.len() as u64),
        ("lights", nodes_with(|node| node.light.is_some())),
        ("cameras", nodes_with(|node| node.camera.is_some())),
        ("bodies", nodes_with(|node| node.body.is_some_and(|body| !body.follows))),
        ("colliders", physics.solids.len() as u64),
        ("triggers", physics.triggers.len() as u64),
        ("joints", template.joints.len() as u64),
        ("navmeshes", template.navigation.len() as u64),
    ]
}

fn as_json(template: &Template, physics: &PhysicsReport) -> String {
    let animations: Vec<_> =
        template.clips.iter().map(|clip| json!({ "name": clip.name, "duration": clip.duration })).collect();
    let variants: Vec<_> = template.variants.iter().map(|variant| &variant.name).collect();
    let mut report = json!({
        "bounds": template.bounds(),
        "animations": animations,
        "hash": template.hash().to_string(),
        "warnings": template.warnings,
        "scenes": template.scenes,
        "variants": variants,
    });
    for (label, count) in counts(template, physics) {
        report[label] = count.into();
    }
    report["solid"] = physics.solids.iter().map(ReportEntry::json).collect();
    report["sensors"] = physics.triggers.iter().map(ReportEntry::json).collect();
    report["moving"] = physics.moving.iter().map(ReportEntry::json).collect();
    format!("{report}\n")
}

fn as_text(template: &Template, physics: &PhysicsReport) -> String {
    let mut text = String::new();
    for (label, count) in counts(template, physics) {
        if count > 0 || label == "triangles" {
            text += &line(label, count);
        }
    }
    if let Some(bounds) = template.bounds() {
        text += &line("bounds", format_args!("{} to {}", bounds.min, bounds.max));
    }
    for (index, clip) in template.clips.iter().enumerate() {
        let name = clip.name.as_deref().unwrap_or("");
        text += &line("animation", format_args!("{index} {name:?}, {} s", clip.duration));
    }
    if template.scenes.len() > 1 {
        for (index, name) in template.scenes.iter().enumerate() {
            text += &line("scene", format_args!("{index} {name:?}"));
        }
    }
    for variant in &template.variants {
        text += &line("variant", format_args!("{:?}", variant.name));
    }
    if physics.solids.is_empty() {
        text += &line("solid", "nothing");
    }
    text += &list("solid", &physics.solids);
    text += &list("sensor", &physics.triggers);
    text += &list("moves", &physics.moving);
    text
}

fn line(label: &str, value: impl std::fmt::Display) -> String {
    format!("{label:<12}{value}\n")
}

/// A line for each entry. A long list ends with a line that counts the rest by kind.
fn list(label: &str, entries: &[impl ReportEntry]) -> String {
    let shown = if entries.len() > MAX_LINES { MAX_LINES - 1 } else { entries.len() };
    let (first, rest) = entries.split_at(shown);
    let mut text: String = first.iter().map(|entry| line(label, entry.text())).collect();
    if rest.is_empty() {
        return text;
    }
    let mut counts = BTreeMap::new();
    for entry in rest {
        *counts.entry(entry.kind()).or_insert(0) += 1;
    }
    let counts: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    text += &line(label, format_args!("and {} more ({}); --json lists all", rest.len(), counts.join(", ")));
    text
}
