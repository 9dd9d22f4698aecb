//! Suffixes and `ridge_` properties, in documents that are laid out as Blender's exporter lays them out.

use ridge_asset::{AssetError, Assets, Fit, SceneNode, Template};
use ridge_data::{Bounds, ErrorKind, Quat, ShapeDesc, Vec3};
use serde_json::{Value, json};

use crate::documents::assert_refused;

/// A file whose mesh 0 is the tetrahedron between the origin and the three unit points.
struct Export {
    json: Value,
    buffer: Vec<u8>,
}

impl Export {
    /// The scene lists every node, and the importer finds the roots.
    fn new(nodes: Value) -> Self {
        let all: Vec<usize> = (0..nodes.as_array().unwrap().len()).collect();
        let json = json!({
            "asset": { "version": "2.0" }, "scenes": [{ "nodes": all }], "nodes": nodes,
            "accessors": [], "bufferViews": [],
        });
        let mut export = Self { json, buffer: Vec::new() };
        let positions = export.floats("VEC3", 4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let indices = export.accessor("SCALAR", 5121, 12, &[0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]);
        let primitive = json!({ "attributes": { "POSITION": positions }, "indices": indices });
        export.json["meshes"] = json!([{ "name": "Cube.001", "primitives": [primitive] }]);
        export
    }

    fn object(name: &str, extras: Value) -> Self {
        Self::new(json!([{ "name": name, "mesh": 0, "extras": extras }]))
    }

    fn accessor(&mut self, element: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let views = self.json["bufferViews"].as_array_mut().unwrap();
        let index = views.len();
        views.push(json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() }));
        let accessor = json!({ "bufferView": index, "componentType": component, "count": count, "type": element });
        self.json["accessors"].as_array_mut().unwrap().push(accessor);
        self.buffer.extend(bytes);
        index
    }

    fn floats(&mut self, element: &str, count: usize, values: &[f32]) -> usize {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.accessor(element, 5126, count, &bytes)
    }

    /// Binds the mesh to joints, with the same weights at each vertex and the same inverse bind matrix for each joint.
    fn skinned(mut self, joints: &[usize], weights: [f32; 4], inverse_bind: Vec3) -> Self {
        let joint_indices = self.accessor("VEC4", 5121, 4, &[0, 1, 0, 0].repeat(4));
        let weights = self.floats("VEC4", 4, &weights.repeat(4));
        let matrix = ridge_data::Mat4::from_translation(inverse_bind).to_cols_array();
        let matrices = self.floats("MAT4", joints.len(), &matrix.repeat(joints.len()));
        let attributes = &mut self.json["meshes"][0]["primitives"][0]["attributes"];
        attributes["JOINTS_0"] = joint_indices.into();
        attributes["WEIGHTS_0"] = weights.into();
        self.json["skins"] = json!([{ "joints": joints, "inverseBindMatrices": matrices }]);
        self
    }

    fn with_mesh(mut self, field: &str, value: Value) -> Self {
        self.json["meshes"][0][field] = value;
        self
    }

    fn try_load(mut self) -> Result<Template, AssetError> {
        self.json["buffers"] = json!([{ "uri": "level.bin", "byteLength": self.buffer.len() }]);
        let files = [("level.gltf", self.json.to_string().into_bytes()), ("level.bin", self.buffer)];
        Assets::from_memory(files).without_threads().load("level.gltf").wait()
    }

    #[track_caller]
    fn load_with_no_warning(self) -> Template {
        let template = self.try_load().unwrap();
        assert_eq!(template.warnings, [""; 0]);
        template
    }

    /// The only warning must have all of these words.
    #[track_caller]
    fn load_with_warning(self, words: &[&str]) -> Template {
        let template = self.try_load().unwrap();
        let warnings = &template.warnings;
        assert!(warnings.len() == 1 && words.iter().all(|word| warnings[0].contains(word)), "{warnings:?}");
        template
    }
}

/// What became of a node, in words.
fn summary(node: &SceneNode) -> String {
    let mut words = Vec::new();
    if node.mesh.is_some() {
        words.push("drawn".into());
    }
    for collider in &node.colliders {
        words.push(if collider.geometry.desc().is_convex() { "hull".into() } else { "mesh".into() });
    }
    if let Some(body) = node.body {
        words.push(body.desc.mass.map_or("body".into(), |mass| format!("{mass}kg")));
    }
    words.join(" ")
}

/// In the order of the file.
fn summaries(template: &Template) -> Vec<String> {
    let mut nodes: Vec<_> = template.nodes.iter().collect();
    nodes.sort_by_key(|node| node.index);
    nodes.into_iter().map(summary).collect()
}

/// The scene's only collider must fill this box of the scene's space.
#[track_caller]
fn assert_collider_fills(template: &Template, min: [f32; 3], max: [f32; 3]) {
    let node = template.nodes.iter().position(|node| !node.colliders.is_empty()).unwrap();
    let pose = template.placements()[node].pose().matrix();
    let points = match template.nodes[node].colliders[0].geometry.desc() {
        ShapeDesc::Hull { points } | ShapeDesc::Mesh { vertices: points, .. } => points,
        other => panic!("{other:?} is not from a mesh"),
    };
    let bounds = Bounds::of(points.iter().map(|&point| pose.transform_point3(point))).unwrap();
    assert!(bounds.min.abs_diff_eq(min.into(), 1e-4) && bounds.max.abs_diff_eq(max.into(), 1e-4), "{bounds:?}");
}

#[test]
fn every_suffix_is_read_in_every_spelling_on_a_node_or_on_its_mesh() {
    for (word, expected) in [
        ("col", "drawn mesh"),
        ("ConvCol", "drawn hull"),
        ("colonly", "mesh"),
        ("CONVCOLONLY", "hull"),
        ("rigid", "drawn hull body"),
        ("navmesh", ""),
        ("occonly", ""),
        ("noimp", ""),
        ("occ", "drawn"),
        ("column", "drawn"),
    ] {
        for pattern in ["A-#", "A_#", "A$#", "A-# ", "A-#.001", "A-# .001", "A_#_2", "A$#_left", "Ä-b_#\u{a0}"] {
            let name = pattern.replace('#', word);
            let on_node = Export::object(&name, json!({}));
            let on_mesh = Export::object("A", json!({})).with_mesh("name", json!(name));
            for export in [on_node, on_mesh] {
                assert_eq!(summaries(&export.load_with_no_warning()), [expected], "{name:?}");
            }
        }
    }
    for name in ["col", "Protocol", "A-col-left", "A col", "", "-", "$", "001"] {
        assert_eq!(summaries(&Export::object(name, json!({})).load_with_no_warning()), ["drawn"], "{name:?}");
    }
}

#[test]
fn a_node_outranks_its_mesh_and_a_property_outranks_a_suffix() {
    let nodes = json!([
        { "name": "A", "mesh": 0 },
        { "name": "B-convcol", "mesh": 0 },
        { "name": "C-rigid", "mesh": 0, "extras": { "ridge_mass": 3, "ridge_collider": "none" }, "children": [3] },
        { "name": "D-convcolonly", "mesh": 0 },
    ]);
    let named = Export::new(nodes).with_mesh("name", json!("Cube-col"));
    assert_eq!(summaries(&named.load_with_no_warning()), ["drawn mesh", "drawn hull", "drawn 3kg", "hull"]);

    let nodes = json!([{ "mesh": 0 }, { "name": "B-rigid", "mesh": 0 }, { "mesh": 0, "extras": { "ridge_mass": 3 } }]);
    let heavy = Export::new(nodes).with_mesh("extras", json!({ "ridge_mass": 12.5, "ridge_region": "mud" }));
    let template = heavy.load_with_no_warning();
    assert_eq!(summaries(&template), ["drawn hull 12.5kg", "drawn hull 12.5kg", "drawn hull 3kg"]);
    assert_eq!(template.nodes[0].data.as_ref().unwrap().extra("ridge_region"), Ok(Some("mud".to_string())));
}

#[test]
fn nothing_at_or_below_a_noimp_node_is_imported() {
    let motion = json!({ "motion": {}, "collider": { "geometry": { "mesh": 0 } } });
    let joint = json!({ "joint": { "connectedNode": 1, "joint": 0 } });
    let mut export = Export::new(json!([
        { "name": "Reference-noimp", "mesh": 0, "camera": 0, "children": [1, 2], "extras": { "ridge_mass": [] } },
        { "mesh": 0, "extensions": { "KHR_physics_rigid_bodies": motion, "KHR_lights_punctual": { "light": 0 } } },
        { "name": "Crate-rigid", "mesh": 0, "extras": { "health": 3 } },
        { "name": "Eye", "camera": 0, "extensions": { "KHR_physics_rigid_bodies": joint } },
    ]));
    export.json["cameras"] = json!([{ "perspective": { "yfov": 1, "znear": 0.1 } }]);
    export.json["extensions"] = json!({
        "KHR_lights_punctual": { "lights": [{ "type": "point" }] },
        "KHR_physics_rigid_bodies": { "physicsJoints": [{}] },
    });
    let template = export.load_with_no_warning();
    assert_eq!(summaries(&template), [""; 4]);
    assert!(
        template.nodes[..3].iter().all(|node| node.light.is_none() && node.camera.is_none() && node.data.is_none())
    );
    assert_eq!((template.joints.len(), template.stage.camera), (0, Some(3)));
    assert!(!template.with_colliders(Fit::Mesh).unwrap().is_physical());
}

#[test]
fn a_hint_on_a_collection_instance_reaches_its_meshes() {
    for (name, extras, expected) in [
        ("Rock-rigid.001", json!({}), ["drawn hull", "drawn hull", "body"]),
        ("Rock", json!({ "ridge_mass": 50 }), ["drawn hull", "drawn hull", "50kg"]),
        ("Rock-rigid", json!({ "ridge_collider": "mesh" }), ["drawn mesh", "drawn mesh", "body"]),
        ("Rock-col", json!({}), ["drawn mesh", "drawn mesh", ""]),
        ("Rock-convcolonly", json!({}), ["hull", "hull", ""]),
        ("Rock-navmesh", json!({}), ["", "", ""]),
    ] {
        let export = Export::new(json!([
            { "name": "Chip", "mesh": 0, "translation": [1, 0, 0] },
            { "name": "Stone", "mesh": 0, "children": [0] },
            { "name": name, "children": [1], "translation": [-3, 3, 0], "extras": extras },
        ]));
        assert_eq!(summaries(&export.load_with_no_warning()), expected, "{name}");
    }
}

#[test]
fn a_group_leaves_alone_what_has_a_hint_of_its_own() {
    let level = Export::new(json!([
        { "name": "Level-col", "children": [1, 2, 3, 5, 6, 7] },
        { "name": "Floor", "mesh": 0 },
        { "name": "Pillar-convcol", "mesh": 0 },
        { "name": "Crate-rigid", "mesh": 0, "children": [4] },
        { "name": "Label", "mesh": 0 },
        { "name": "Grass", "mesh": 0, "extras": { "ridge_collider": "None" } },
        { "name": "Mud", "mesh": 0, "extras": { "ridge_region": "mud" } },
        { "name": "Flag", "mesh": 0, "extensions": { "KHR_physics_rigid_bodies": {} } },
    ]));
    let expected = ["", "drawn mesh", "drawn hull", "drawn hull body", "drawn", "drawn", "drawn", "drawn"];
    assert_eq!(summaries(&level.load_with_no_warning()), expected);

    let table = Export::new(json!([
        { "name": "Table-rigid", "children": [1, 2] },
        { "name": "Carving", "mesh": 0 },
        { "name": "Top-convcolonly", "mesh": 0 },
    ]));
    assert_eq!(summaries(&table.load_with_no_warning()), ["body", "drawn", "hull"]);
}

#[test]
fn a_hint_that_finds_no_mesh_is_a_warning() {
    Export::new(json!([{ "name": "Rock-rigid" }])).load_with_warning(&["\"Rock-rigid\"", "fall through"]);
    Export::new(json!([{ "name": "Wall-colonly" }])).load_with_warning(&["\"Wall-colonly\"", "gets none"]);
    let mut wire = Export::object("Wire-col", json!({}));
    wire.json["meshes"][0]["primitives"][0]["mode"] = json!(1);
    wire.load_with_warning(&["\"Wire-col\"", "gets none"]);
}

/// Blender writes a skinned mesh's vertices in the scene's space, and yet puts its node under the moved armature. So
/// the mesh is drawn between the origin and the unit points, wherever the armature is.
fn character(mut mesh_node: Value) -> Export {
    mesh_node["mesh"] = json!(0);
    mesh_node["skin"] = json!(0);
    let armature = json!({ "name": "Armature", "children": [1, 0], "translation": [3, 0, 0] });
    Export::new(json!([{ "name": "Bone" }, mesh_node, armature])).skinned(&[0], [1.0, 0.0, 0.0, 0.0], Vec3::X * -3.0)
}

#[test]
fn a_skinned_mesh_collides_where_it_is_drawn() {
    let own_mesh = json!({ "KHR_physics_rigid_bodies": { "collider": { "geometry": { "node": 1 } } } });
    let turned = Quat::from_rotation_y(0.7);
    for mesh_node in [
        json!({ "name": "Guy-convcol" }),
        json!({ "name": "Guy-col", "translation": [5, 6, 7], "rotation": turned, "scale": [2, -3, 0.5] }),
        json!({ "name": "Guy-col", "scale": [0, 0, 0] }),
        json!({ "extensions": own_mesh }),
        json!({}),
    ] {
        let template = character(mesh_node).load_with_no_warning().with_colliders(Fit::Hull).unwrap();
        assert_collider_fills(&template, [0.0; 3], [1.0; 3]);
    }
}

#[test]
fn a_collider_takes_the_morph_weights_and_then_the_blend_of_joints() {
    let nodes = json!([
        { "name": "Blob-convcol", "mesh": 0, "skin": 0, "weights": [0.5] },
        { "scale": [2, 2, 2] },
        { "scale": [2, 2, 2], "translation": [8, 0, 0] },
    ]);
    let mut export = Export::new(nodes).skinned(&[1, 2], [0.75, 0.25, 0.0, 0.0], Vec3::ZERO);
    let up = export.floats("VEC3", 4, &[0.0, 4.0, 0.0].repeat(4));
    export.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": up }]);
    // Half of the target lifts it by 2. The joints double that, and a quarter of one's offset moves it by 2.
    assert_collider_fills(&export.load_with_no_warning(), [2.0, 4.0, 0.0], [4.0, 6.0, 2.0]);
}

#[test]
fn the_body_of_a_skinned_mesh_carries_its_armature() {
    let doll = || character(json!({ "name": "Doll-rigid", "extras": { "ridge_mass": 9 } }));
    assert_eq!(summaries(&doll().load_with_no_warning()), ["", "drawn hull", "9kg"]);

    // A parent that holds other things too is no armature, and must not be made to fall.
    let mut crowded = doll();
    crowded.json["nodes"].as_array_mut().unwrap().push(json!({ "name": "Floor-col", "mesh": 0 }));
    crowded.json["nodes"][2]["children"] = json!([1, 0, 3]);
    let template = crowded.load_with_warning(&["\"Doll-rigid\"", "without its skin"]);
    assert_eq!(summaries(&template), ["", "drawn hull 9kg", "", "drawn mesh"]);
}

#[test]
fn a_property_is_read_as_it_was_plainly_meant() {
    for (extras, expected) in [
        (json!({ "ridge_collider": "Mesh" }), "drawn mesh"),
        (json!({ "Ridge_Collider ": " HULL " }), "drawn hull"),
        (json!({ "ridge-mass": "8" }), "drawn hull 8kg"),
        (json!({ "ridgeMass": "2.5 kg" }), "drawn hull 2.5kg"),
        (json!({ "ridge_mass": null }), "drawn"),
        (json!({ "bridge_mass": 3, "ridges": 4, "ridge": 1, "rigid_body": 1, "mass": 2 }), "drawn"),
    ] {
        assert_eq!(summaries(&Export::object("A", extras.clone()).load_with_no_warning()), [expected], "{extras}");
    }
    let mud = Export::object("A", json!({ "Ridge Region": "mud" })).load_with_no_warning();
    assert_eq!(mud.nodes[0].data.as_ref().unwrap().extra("ridge_region"), Ok(Some("mud".to_string())));
}

#[test]
fn a_property_that_is_passed_over_is_a_warning_with_the_fix() {
    for (extras, fix, expected) in [
        (json!({ "ridge_mas": 4 }), "rename it ridge_mass", "drawn"),
        (json!({ "rigde_collider": "mesh" }), "rename it ridge_collider", "drawn"),
        (json!({ "ridge_weight": 4 }), "ridge_collider, ridge_mass, ridge_region", "drawn"),
        (json!({ "ridge_exposure": 2 }), "move it to the scene", "drawn"),
        (json!({ "ridge_region": 1 }), "not text", "drawn"),
        (json!({ "Ridge_Mass": 2, "ridge_mass": 3 }), "remove one", "drawn hull 3kg"),
        (json!({ "ridge_mass": 0 }), "above 0", "drawn hull body"),
    ] {
        let on_node = Export::object("Barrel", extras.clone()).load_with_warning(&["node 0 \"Barrel\"", fix]);
        let on_mesh = Export::object("Barrel", json!({})).with_mesh("extras", extras);
        let on_mesh = on_mesh.load_with_warning(&["mesh 0 \"Cube.001\"", fix]);
        assert_eq!([summaries(&on_node), summaries(&on_mesh)], [[expected]; 2]);
    }
    for mass in [json!(3), json!("heavy")] {
        let mut both = Export::object("Barrel", json!({ "ridge_mass": mass }));
        both.json["nodes"][0]["extensions"] = json!({ "KHR_physics_rigid_bodies": {} });
        assert_eq!(summaries(&both.load_with_warning(&["Barrel", "KHR_physics_rigid_bodies"])), ["drawn"]);
    }
}

#[test]
fn a_property_on_the_wrong_kind_of_object_is_a_warning() {
    for (object, pointer, key, fix) in [
        ("scene 0", "/scenes/0", "ridge_exposur", "rename it ridge_exposure"),
        ("scene 0", "/scenes/0", "Ridge_Sky", "rename it ridge_sky"),
        ("scene 0", "/scenes/0", "ridge_mass", "move it to an object"),
        ("material 0", "/materials/0", "ridge_collider", "move it to an object"),
        ("camera 0", "/cameras/0", "ridge_exposure", "move it to the scene"),
        ("light 0", "/extensions/KHR_lights_punctual/lights/0", "ridge_exposure", "move it to the scene"),
    ] {
        let mut export = Export::object("A", json!({}));
        export.json["materials"] = json!([{}]);
        export.json["cameras"] = json!([{}]);
        export.json["extensions"] = json!({ "KHR_lights_punctual": { "lights": [{ "type": "point" }] } });
        export.json.pointer_mut(pointer).unwrap()["extras"] = json!({ key: 1 });
        export.load_with_warning(&[object, key, fix]);
    }
}

#[test]
fn a_value_that_cannot_be_used_is_an_error_that_names_the_node() {
    for (extras, words) in [
        (json!({ "ridge_collider": 1 }), r#"ridge_collider: it is 1, and must be "mesh", "hull" or "none""#),
        (json!({ "ridge_mass": "heavy" }), "must be a number of kilograms"),
        (json!({ "ridge_mass": "NaN" }), "ridge_mass"),
        (json!({ "ridge_mass": -1 }), "ridge_mass"),
        (json!({ "ridge_mass": 1e60 }), "ridge_mass"),
    ] {
        let on_mesh = Export::object("Barrel", json!({})).with_mesh("extras", extras.clone());
        for export in [Export::object("Barrel", extras), on_mesh] {
            let error = export.try_load().unwrap_err();
            assert!(error.kind == ErrorKind::BadFile && error.cause.starts_with("node 0 \"Barrel\""), "{error}");
            assert_refused(Err::<(), _>(error), words);
        }
    }
}

#[test]
fn many_mistakes_make_few_warnings() {
    let copies = vec![json!({ "name": "Crate", "extras": { "ridge_mas": 4 } }); 5000];
    Export::new(copies.into()).load_with_warning(&["node 0 \"Crate\" and 4999 more"]);
    let distinct = (0..5000).map(|index| json!({ "extras": { format!("ridge_{index}"): 4 } })).collect();
    let warnings = &Export::new(distinct).try_load().unwrap().warnings;
    assert!(warnings.len() == 101 && warnings[100].starts_with("4900 more"), "{:?}", warnings.last());
}
