//! Scenes that are loaded, cancelled, dropped, saved over and broken.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ridge3d::asset::Memory;
use ridge3d::{Assets, BodyDesc, MaterialDesc, MeshDesc, Request, SceneBuilder, Template, Vec3, Watcher};
use serde_json::json;

use crate::random::Dice;

const NAMES: [&str; 4] = ["a.gltf", "b.gltf", "c.gltf", "d.gltf"];

#[derive(Default)]
struct SceneFile {
    /// What is stored under its name has been cut short.
    broken: bool,
    request: Option<Request<Template>>,
    template: Option<Template>,
}

pub struct FileSoak {
    memory: Arc<Memory>,
    assets: Assets,
    watcher: Watcher,
    files: [Option<SceneFile>; NAMES.len()],
}

/// A glTF file with a clip and a tree of nodes that have bodies, colliders, triggers, joints and lights. Every version
/// names its nodes alike.
fn random_scene(dice: &mut Dice) -> Vec<u8> {
    let count = 1 + dice.below(6);
    let mut nodes: Vec<_> = (0..count).map(|index| json!({ "name": format!("N{index}"), "children": [] })).collect();
    for index in 0..count {
        let mut physics = json!({});
        let geometry =
            if dice.one_in(4) { json!({ "mesh": 0, "convexHull": true }) } else { json!({ "shape": dice.below(2) }) };
        for (field, odds, value) in [
            ("motion", 2, json!({ "isKinematic": dice.one_in(5) })),
            ("collider", 1 + index % 2, json!({ "geometry": geometry })),
            ("trigger", 8, json!({ "geometry": geometry })),
            ("joint", 6, json!({ "connectedNode": dice.below(count), "joint": 0 })),
        ] {
            if dice.one_in(odds) {
                physics[field] = value;
            }
        }
        nodes[index]["extensions"] = json!({ "KHR_physics_rigid_bodies": physics });
        nodes[index]["translation"] =
            json!([dice.in_range(-1.5, 1.5), dice.in_range(0.0, 1.5), dice.in_range(-1.5, 1.5)]);
        match dice.below(8) {
            0 => nodes[index]["extensions"]["KHR_lights_punctual"] = json!({ "light": 0 }),
            1 => {}
            _ => nodes[index]["mesh"] = json!(0),
        }
        if index > 0 {
            nodes[dice.below(index)]["children"].as_array_mut().unwrap().push(index.into());
        }
    }
    let floats = |offset: usize, count: usize, shape: &str| {
        // 5126 is glTF's number for floats.
        json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": shape })
    };
    let surface = json!({ "baseColorTexture": { "index": 0 }, "roughnessFactor": dice.in_range(0.0, 1.0) });
    let file = json!({
        "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": nodes,
        "buffers": [{ "uri": "cube.bin", "byteLength": 440 }], "bufferViews": [{ "buffer": 0, "byteLength": 440 }],
        "accessors": [floats(8, 36, "VEC3"), floats(8, 36, "VEC2"), floats(0, 2, "SCALAR"), floats(8, 2, "VEC3")],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": surface }],
        "textures": [{ "source": 0 }], "images": [{ "uri": "paint.png" }],
        "animations": [{
            "samplers": [{ "input": 2, "output": 3 }],
            "channels": [{ "sampler": 0, "target": { "node": dice.below(count), "path": "translation" } }],
        }],
        "extensions": {
            "KHR_lights_punctual": { "lights": [{ "type": "point" }] },
            "KHR_implicit_shapes": { "shapes": [{ "type": "box" }, { "type": "sphere" }] },
            "KHR_physics_rigid_bodies": { "physicsJoints": [{ "limits": [{ "linearAxes": [0, 1, 2], "max": 1 }] }] },
        },
    });
    file.to_string().into()
}

impl FileSoak {
    pub fn new() -> Self {
        let memory = Arc::new(Memory::default());
        let cube = MeshDesc::cuboid(Vec3::ONE);
        let corners = cube.triangles().flatten().flat_map(|corner| cube.positions[corner as usize].to_array());
        let numbers: Vec<f32> = [0.0, 1.0].into_iter().chain(corners).collect();
        memory.insert("cube.bin", bytemuck::cast_slice::<_, u8>(&numbers).to_vec());
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbaImage::from_pixel(64, 64, [200; 4].into()).write_to(&mut png, image::ImageFormat::Png).unwrap();
        memory.insert("paint.png", png.into_inner());
        let assets = Assets::from_source(memory.clone());
        Self { memory, watcher: assets.watch(), assets, files: Default::default() }
    }

    /// A template that has been loaded, or else one made in code.
    pub fn template(&self, dice: &mut Dice) -> Template {
        let loaded = self.files[dice.below(NAMES.len())].as_ref().and_then(|file| file.template.clone());
        loaded.unwrap_or_else(|| {
            let mut scene = SceneBuilder::new("prop");
            let paint = MaterialDesc::color(dice.in_range(0.0, 1.0), 0.5, 0.5);
            let built = scene.node("N0", Vec3::ZERO).solid(dice.shape(), paint).body(BodyDesc::DYNAMIC).build();
            // A shape that is refused leaves the builder empty, which makes an empty template.
            built.or_else(|_| scene.build()).unwrap()
        })
    }

    pub fn loaded_templates(&self) -> Vec<Template> {
        self.files.iter().flatten().filter_map(|file| file.template.clone()).collect()
    }

    /// Returns the new version of a scene, if it makes one.
    pub fn call(&mut self, dice: &mut Dice) -> Option<Template> {
        let index = dice.below(NAMES.len());
        let file = self.files[index].get_or_insert_with(|| {
            self.memory.insert(NAMES[index], random_scene(dice));
            SceneFile::default()
        });
        match dice.below(10) {
            0..2 => file.request = Some(self.assets.load(NAMES[index])),
            2 => file.request = None,
            3 => file.template = None,
            4..8 => {
                let loaded = file.request.take().unwrap_or_else(|| self.assets.load(NAMES[index])).wait();
                assert_eq!(loaded.is_err(), file.broken, "{loaded:?}");
                file.template = loaded.ok().or(file.template.take());
            }
            _ => return self.save_over(index, dice),
        }
        None
    }

    fn save_over(&mut self, index: usize, dice: &mut Dice) -> Option<Template> {
        let file = self.files[index].as_mut()?;
        let mut contents = random_scene(dice);
        // The watcher has to learn of the version that is there now.
        self.watcher.poll(Duration::ZERO);
        file.request = None;
        file.broken = dice.one_in(4);
        if file.broken {
            contents.truncate(dice.below(contents.len()));
        }
        self.memory.insert(NAMES[index], contents);
        file.template.as_ref()?;
        let started = Instant::now();
        let name = std::path::Path::new(NAMES[index]);
        while started.elapsed() < Duration::from_secs(60) {
            for news in self.watcher.poll(Duration::from_secs(1)) {
                match news {
                    Ok(newer) if newer.file() == name && !file.broken => {
                        file.template = newer.template();
                        return newer.template();
                    }
                    Err(error) if error.file == name && file.broken => return None,
                    _ => {}
                }
            }
            std::thread::yield_now();
        }
        panic!("the watcher has not told of {name:?}");
    }

    pub fn clear(&mut self) {
        self.files = Default::default();
        // A load that was cancelled lets go at its next step, and a reload at the next poll.
        let started = Instant::now();
        while !self.assets.held().is_empty() && started.elapsed() < Duration::from_secs(60) {
            self.watcher.poll(Duration::from_secs(1));
            std::thread::yield_now();
        }
        assert_eq!(self.assets.held(), [""; 0], "the cache still holds files");
    }
}
