//! The glTF files that every interface is timed on.

use std::path::Path;

use ridge3d::{MeshDesc, Vec2, Vec3};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Gltf {
    json: Value,
    bytes: Vec<u8>,
    roots: Vec<usize>,
}

impl Gltf {
    /// As `in.gltf` and `in.bin`.
    pub fn write(mut self, folder: &Path) -> std::io::Result<()> {
        self.json["asset"] = json!({ "version": "2.0" });
        self.json["scenes"] = json!([{ "nodes": self.roots }]);
        self.json["buffers"] = json!([{ "uri": "in.bin", "byteLength": self.bytes.len() }]);
        std::fs::write(folder.join("in.bin"), self.bytes)?;
        std::fs::write(folder.join("in.gltf"), self.json.to_string())
    }

    fn add(&mut self, list: &str, item: Value) -> usize {
        let list = list.split('/').fold(&mut self.json, |within, name| &mut within[name]);
        if list.is_null() {
            *list = json!([]);
        }
        list.as_array_mut().map_or(0, |list| (list.len(), list.push(item)).0)
    }

    fn root(&mut self, node: Value) {
        let node = self.add("nodes", node);
        self.roots.push(node);
    }

    fn accessor<T: bytemuck::Pod>(&mut self, items: &[T], shape: &str, component: u32) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": size_of_val(items) });
        self.bytes.extend(bytemuck::cast_slice(items));
        let view = self.add("bufferViews", view);
        self.add(
            "accessors",
            json!({ "bufferView": view, "count": items.len(), "type": shape, "componentType": component }),
        )
    }

    /// In a material of its own.
    fn mesh(&mut self, mesh: &MeshDesc) -> usize {
        let mut attributes = json!({
            "POSITION": self.accessor(&mesh.positions, "VEC3", FLOAT),
            "NORMAL": self.accessor(&mesh.normals, "VEC3", FLOAT),
        });
        if !mesh.joints.is_empty() {
            attributes["JOINTS_0"] = self.accessor(&mesh.joints, "VEC4", 5123).into();
            attributes["WEIGHTS_0"] = self.accessor(&mesh.weights, "VEC4", FLOAT).into();
        }
        let indices = self.accessor(mesh.indices.as_deref().unwrap_or_default(), "SCALAR", 5125);
        let color = [(self.bytes.len() % 9973) as f32 / 9973.0, 0.5, 0.3, 1.0];
        let material = self.add("materials", json!({ "pbrMetallicRoughness": { "baseColorFactor": color } }));
        self.add(
            "meshes",
            json!({ "primitives": [{ "attributes": attributes, "indices": indices, "material": material }] }),
        )
    }

    fn shape(&mut self, shape: Value) -> Value {
        json!({ "shape": self.add("extensions/KHR_implicit_shapes/shapes", shape) })
    }

    fn cuboid(&mut self, size: [f32; 3]) -> Value {
        self.shape(json!({ "type": "box", "box": { "size": size } }))
    }

    fn solid(&mut self, place: [f32; 3], geometry: &Value, moves: bool) {
        let mut physics = json!({ "collider": { "geometry": geometry } });
        if moves {
            physics["motion"] = json!({ "mass": 1 });
        }
        self.root(json!({ "translation": place, "extensions": { "KHR_physics_rigid_bodies": physics } }));
    }
}

const FLOAT: u32 = 5126;

/// One of `count` places in a square, 3 m apart, round the origin.
pub fn plot(at: usize, count: usize, height: f32) -> [f32; 3] {
    let side = count.isqrt() + 1;
    let along = |at: usize| (at as f32 - side as f32 / 2.0) * 3.0;
    [along(at % side), height, along(at / side)]
}

/// A chain of cubes, each the parent of the next.
pub fn deep(count: usize) -> Gltf {
    let mut file = Gltf { roots: vec![0], ..Gltf::default() };
    let mesh = file.mesh(&MeshDesc::cuboid(Vec3::ONE));
    for at in 1..=count {
        let children = if at < count { vec![at] } else { Vec::new() };
        let node = json!({ "mesh": mesh, "translation": [2, 0.01, 0], "rotation": [0, 0.0499792, 0, 0.9987503], "children": children });
        file.add("nodes", node);
    }
    file
}

pub fn wide(count: usize) -> Gltf {
    let mut file = Gltf::default();
    let mesh = file.mesh(&MeshDesc::cuboid(Vec3::ONE));
    (0..count).for_each(|at| {
        file.root(json!({ "name": format!("Cube {at}"), "mesh": mesh, "translation": plot(at, count, 0.0) }))
    });
    file
}

/// Boxes of which no two share a mesh or a material.
pub fn meshes(count: usize) -> Gltf {
    let mut file = Gltf::default();
    for at in 0..count {
        let mesh = file.mesh(&MeshDesc::cuboid(Vec3::new(1.0, 1.0 + at as f32 / count as f32, 1.0)));
        file.root(json!({ "mesh": mesh, "translation": plot(at, count, 0.0) }));
    }
    file
}

/// Point lights over a floor.
pub fn lights(count: usize) -> Gltf {
    let mut file = Gltf::default();
    let mesh = file.mesh(&MeshDesc::grid(Vec2::splat(3.0 * (count.isqrt() + 2) as f32), 8, 8));
    file.root(json!({ "mesh": mesh }));
    let light =
        file.add("extensions/KHR_lights_punctual/lights", json!({ "type": "point", "intensity": 2, "range": 4 }));
    for at in 0..count {
        file.root(
            json!({ "translation": plot(at, count, 1.0), "extensions": { "KHR_lights_punctual": { "light": light } } }),
        );
    }
    file
}

/// A skinned box with five limbs of ten joints, all of which a clip turns.
pub fn character() -> Gltf {
    let (mut file, mut mesh) = (Gltf::default(), MeshDesc::cuboid(Vec3::new(0.5, 1.8, 0.3)));
    mesh.joints = (0..mesh.positions.len() as u16).map(|at| [at, at + 26, 0, 0]).collect();
    mesh.weights = vec![[0.5, 0.5, 0.0, 0.0].into(); mesh.positions.len()];
    let times = file.accessor(&(0..31).map(|key| key as f32 / 30.0).collect::<Vec<_>>(), "SCALAR", FLOAT);
    let (mut samplers, mut channels) = (Vec::new(), Vec::new());
    for joint in 0..50 {
        let children = if joint % 10 < 9 { vec![joint + 1] } else { Vec::new() };
        file.add("nodes", json!({ "translation": [0, 0.02, 0], "children": children }));
        let turn = |key: usize| ridge3d::Quat::from_rotation_x(((key + joint) % 30) as f32 / 300.0);
        let turns = file.accessor(&(0..31).map(turn).collect::<Vec<_>>(), "VEC4", FLOAT);
        samplers.push(json!({ "input": times, "output": turns }));
        channels.push(json!({ "sampler": joint, "target": { "node": joint, "path": "rotation" } }));
    }
    file.roots.extend((0..50).step_by(10));
    file.add("animations", json!({ "name": "Walk", "samplers": samplers, "channels": channels }));
    let (mesh, skin) = (file.mesh(&mesh), file.add("skins", json!({ "joints": (0..50).collect::<Vec<_>>() })));
    file.root(json!({ "mesh": mesh, "skin": skin }));
    file
}

pub fn ball() -> Gltf {
    let mut file = Gltf::default();
    file.mesh(&MeshDesc::cuboid(Vec3::ONE));
    let ball = file.shape(json!({ "type": "sphere", "sphere": { "radius": 0.5 } }));
    file.solid([0.0; 3], &ball, true);
    file
}

/// Static boxes, with two crates for each five of them, on a terrain of twenty triangles for each. With 50,000 this
/// has the counts of `rollback/city`.
pub fn city(count: usize) -> Gltf {
    let (mut file, cells) = (Gltf::default(), (10 * count).isqrt() as u32);
    let terrain = file.mesh(&MeshDesc::grid(Vec2::splat(3.0 * (count.isqrt() + 4) as f32), cells, cells));
    let (terrain, cube) = (json!({ "mesh": terrain }), file.cuboid([1.0; 3]));
    file.solid([0.0; 3], &terrain, false);
    (0..count).for_each(|at| file.solid(plot(at, count, 0.5), &cube, false));
    for at in 0..count * 2 / 5 {
        let [x, y, z] = plot(at / 2 * 5, count, 0.5 + (at % 2) as f32);
        file.solid([x + 1.5, y, z + 1.5], &cube, true);
    }
    file
}

/// Houses 9 m apart, on a slab.
pub fn town(count: usize) -> Gltf {
    let (mut file, side) = (Gltf::default(), 9.0 * (count.isqrt() + 3) as f32);
    file.mesh(&MeshDesc::cuboid(Vec3::ONE));
    let ground = file.cuboid([side, 1.0, side]);
    file.solid([0.0, -0.5, 0.0], &ground, false);
    for at in 0..count {
        let house = file.cuboid([2.0 + (at * 7 % 30) as f32 / 10.0, 6.0, 2.0 + (at * 11 % 30) as f32 / 10.0]);
        file.solid(plot(at, count, 1.0).map(|along| along * 3.0), &house, false);
    }
    file
}
