//! The parts of glTF 2.0 and its extensions that Ridge reads, with the specification's defaults.
//!
//! The `gltf` crate refuses some legal files and panics on others, and knows neither physics extension. These types
//! ask for no more than is used, and every index is checked where it is followed.

use std::collections::BTreeMap;

use ridge_data::{Combine, Interpolation, Quat, Vec2, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::list::BoundedList;
use crate::node_data::NodeData;

/// Declares structs whose fields are all optional in the file, each with its default and, if needed, its key.
macro_rules! objects {
    ($($name:ident {
        $($(#[$meta:meta])* $($key:literal)? $field:ident: $type:ty $(= $default:expr)?),* $(,)?
    })+) => {$(
        #[derive(Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$meta])* $(#[serde(rename = $key)])? pub $field: $type),* }

        #[allow(clippy::derivable_impls)]
        impl Default for $name {
            fn default() -> Self {
                Self { $($field: objects!(@default $($default)?)),* }
            }
        }
    )+};
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

/// Any JSON at all. It is kept as text, so no depth or number in it can keep a file from opening.
pub type Extras = Option<Box<RawValue>>;

/// The `extras` and unknown extensions of an object, as text. `extras` that are not an object have no fields.
pub fn node_data(extras: &Extras, extensions: &BTreeMap<String, Value>) -> NodeData {
    let mut data = NodeData::default();
    if let Some(text) = extras
        && let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(text.get())
    {
        data.extras = fields.into_iter().map(|(name, value)| (name, value.get().into())).collect();
    }
    data.extensions = extensions.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
    data
}

objects! {
    GltfHeader { asset: GltfAsset }
    GltfAsset { version: String, min_version: Option<String> }
    GltfRoot {
        asset: GltfAsset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<usize>,
        scenes: BoundedList<GltfScene>,
        nodes: BoundedList<GltfNode>,
        meshes: BoundedList<GltfMesh>,
        accessors: BoundedList<GltfAccessor>,
        buffer_views: BoundedList<GltfBufferView>,
        buffers: BoundedList<GltfBuffer>,
        materials: BoundedList<GltfMaterial>,
        textures: BoundedList<GltfTexture>,
        images: BoundedList<GltfImage>,
        samplers: BoundedList<GltfSampler>,
        skins: BoundedList<GltfSkin>,
        animations: BoundedList<GltfAnimation>,
        cameras: BoundedList<GltfCamera>,
        extensions: GltfRootExtensions,
    }
    GltfRootExtensions {
        "KHR_lights_punctual" lights: GltfLights,
        "KHR_materials_variants" variants: GltfVariants,
        "KHR_implicit_shapes" shapes: GltfShapes,
        "KHR_physics_rigid_bodies" physics: GltfPhysics,
    }
    GltfVariants { variants: Vec<GltfVariant> }
    GltfVariant { name: String }
    GltfScene { name: Option<String>, nodes: Vec<usize>, extras: Extras }
    GltfNode {
        name: Option<String>,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: Vec3,
        rotation: Quat,
        scale: Vec3 = Vec3::ONE,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extensions: GltfNodeExtensions,
        extras: Extras,
    }
    GltfNodeExtensions {
        "KHR_lights_punctual" light: GltfNodeLight,
        "EXT_mesh_gpu_instancing" instancing: Option<GltfInstancing>,
        "KHR_physics_rigid_bodies" physics: Option<Box<GltfNodePhysics>>,
        "KHR_node_visibility" visibility: GltfVisibility,
        #[serde(flatten)] unknown: BTreeMap<String, Value>,
    }
    GltfVisibility { visible: bool = true }
    GltfNodeLight { light: Option<usize> }
    GltfInstancing { attributes: BTreeMap<String, usize> }

    GltfBuffer { uri: Option<String>, extensions: GltfCompression }
    GltfBufferView {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        extensions: GltfCompression,
    }
    GltfCompression {
        #[serde(alias = "KHR_meshopt_compression")] "EXT_meshopt_compression" meshopt: Option<Box<GltfMeshopt>>,
    }
    GltfMeshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: String = "NONE".into(),
        fallback: bool,
    }
    GltfAccessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        "type" element_type: String,
        sparse: Option<GltfSparse>,
    }
    GltfSparse { count: usize, indices: GltfSparsePart, values: GltfSparsePart }
    GltfSparsePart { buffer_view: usize, byte_offset: usize, component_type: u32 }

    GltfMesh { name: Option<String>, extras: Extras, primitives: BoundedList<GltfPrimitive>, weights: Vec<f32> }
    GltfPrimitive {
        attributes: BTreeMap<String, usize>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: u32 = 4,
        targets: Vec<BTreeMap<String, usize>>,
        extensions: GltfPrimitiveExtensions,
    }
    GltfPrimitiveExtensions {
        "KHR_draco_mesh_compression" draco: Option<GltfDraco>,
        "KHR_materials_variants" variants: GltfMappings,
    }
    GltfDraco { buffer_view: usize, attributes: BTreeMap<String, u32> }
    GltfMappings { mappings: Vec<GltfMapping> }
    GltfMapping { material: usize, variants: Vec<usize> }
    GltfSkin { inverse_bind_matrices: Option<usize>, joints: Vec<usize> }
    GltfAnimation {
        name: Option<String>,
        channels: BoundedList<GltfChannel>,
        samplers: BoundedList<GltfAnimationSampler>,
    }
    GltfChannel { sampler: usize, target: GltfChannelTarget }
    GltfChannelTarget { node: Option<usize>, path: String, extensions: GltfChannelTargetExtensions }
    GltfChannelTargetExtensions { "KHR_animation_pointer" pointer: GltfPointer }
    GltfPointer { pointer: String }
    GltfAnimationSampler { input: usize, output: usize, interpolation: Interpolation }

    GltfMaterial {
        pbr_metallic_roughness: GltfMetallicRoughness,
        normal_texture: Option<GltfTextureInfo>,
        occlusion_texture: Option<GltfTextureInfo>,
        emissive_texture: Option<GltfTextureInfo>,
        emissive_factor: Vec3,
        alpha_mode: String,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: GltfMaterialExtensions,
        extras: Extras,
    }
    GltfMetallicRoughness {
        base_color_factor: Vec4 = Vec4::ONE,
        base_color_texture: Option<GltfTextureInfo>,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<GltfTextureInfo>,
    }
    GltfMaterialExtensions {
        "KHR_materials_unlit" unlit: Option<serde::de::IgnoredAny>,
        "KHR_materials_emissive_strength" emissive: GltfEmissiveStrength,
        "KHR_materials_clearcoat" clearcoat: GltfClearcoat,
        "KHR_materials_sheen" sheen: GltfSheen,
        "KHR_materials_specular" specular: GltfSpecular,
        "KHR_materials_ior" ior: GltfIor,
        "KHR_materials_pbrSpecularGlossiness" specular_glossiness: Option<GltfSpecularGlossiness>,
    }
    GltfEmissiveStrength { emissive_strength: f32 = 1.0 }
    GltfClearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<GltfTextureInfo>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<GltfTextureInfo>,
        clearcoat_normal_texture: Option<GltfTextureInfo>,
    }
    GltfSheen {
        sheen_color_factor: Vec3,
        sheen_color_texture: Option<GltfTextureInfo>,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Option<GltfTextureInfo>,
    }
    GltfSpecular {
        specular_factor: f32 = 1.0,
        specular_texture: Option<GltfTextureInfo>,
        specular_color_factor: Vec3 = Vec3::ONE,
        specular_color_texture: Option<GltfTextureInfo>,
    }
    GltfIor { ior: f32 = 1.5 }
    GltfSpecularGlossiness {
        diffuse_factor: Vec4 = Vec4::ONE,
        diffuse_texture: Option<GltfTextureInfo>,
        specular_factor: Vec3 = Vec3::ONE,
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Option<GltfTextureInfo>,
    }
    GltfTextureInfo {
        index: usize, tex_coord: usize, scale: f32 = 1.0, strength: f32 = 1.0, extensions: GltfTextureInfoExtensions
    }
    GltfTextureInfoExtensions { "KHR_texture_transform" transform: GltfTextureTransform }
    GltfTextureTransform { offset: Vec2, rotation: f32, scale: Vec2 = Vec2::ONE, tex_coord: Option<usize> }
    GltfTexture { source: Option<usize>, sampler: Option<usize>, extensions: GltfTextureExtensions }
    GltfTextureExtensions { "EXT_texture_webp" webp: GltfTextureSource, "KHR_texture_basisu" basis: GltfTextureSource }
    GltfTextureSource { source: Option<usize> }
    GltfImage { uri: Option<String>, buffer_view: Option<usize> }
    GltfSampler { mag_filter: u32, min_filter: u32, wrap_s: u32, wrap_t: u32 }

    GltfCamera { perspective: Option<GltfProjection>, orthographic: Option<GltfProjection>, extras: Extras }
    GltfProjection { yfov: f32, aspect_ratio: Option<f32>, xmag: f32, ymag: f32, znear: f32, zfar: Option<f32> }
    GltfLights { lights: BoundedList<GltfLight> }
    GltfLight {
        "type" kind: String,
        color: Vec3 = Vec3::ONE,
        intensity: f32 = 1.0,
        range: Option<f32>,
        spot: GltfSpot,
        extras: Extras,
    }
    GltfSpot { inner_cone_angle: f32, outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4 }

    GltfShapes { shapes: BoundedList<GltfShape> }
    GltfShape {
        "type" kind: String,
        sphere: GltfSphere,
        "box" cuboid: GltfCuboid,
        capsule: GltfRoundShape,
        cylinder: GltfRoundShape,
        plane: GltfPlane,
    }
    GltfSphere { radius: f32 = 0.5 }
    GltfCuboid { size: Vec3 = Vec3::ONE }
    GltfRoundShape { height: f32 = 0.5, radius_bottom: f32 = 0.25, radius_top: f32 = 0.25 }
    GltfPlane { double_sided: bool, size_x: Option<f32>, size_z: Option<f32> }

    GltfPhysics {
        physics_materials: BoundedList<GltfPhysicsMaterial>,
        collision_filters: BoundedList<GltfCollisionFilter>,
        physics_joints: BoundedList<GltfJoint>,
    }
    GltfPhysicsMaterial {
        static_friction: Option<f32>,
        dynamic_friction: f32 = 0.6,
        restitution: f32,
        friction_combine: Option<Combine>,
        restitution_combine: Option<Combine>,
    }
    GltfCollisionFilter {
        collision_systems: Vec<String>,
        collide_with_systems: Option<Vec<String>>,
        not_collide_with_systems: Vec<String>,
    }
    GltfJoint { limits: Vec<GltfLimit>, drives: Vec<GltfDrive> }
    GltfLimit {
        min: Option<f32>,
        max: Option<f32>,
        stiffness: Option<f32>,
        damping: f32,
        linear_axes: Vec<u8>,
        angular_axes: Vec<u8>,
    }
    GltfDrive {
        "type" kind: String,
        mode: String,
        axis: u8,
        max_force: Option<f32>,
        position_target: Option<f32>,
        velocity_target: Option<f32>,
        stiffness: f32,
        damping: f32,
    }
    GltfNodePhysics {
        motion: Option<GltfMotion>,
        collider: Option<GltfCollider>,
        trigger: Option<GltfCollider>,
        joint: Option<GltfNodeJoint>,
    }
    GltfMotion {
        is_kinematic: bool,
        mass: Option<f32>,
        center_of_mass: Option<Vec3>,
        inertia_diagonal: Option<Vec3>,
        inertia_orientation: Quat,
        linear_velocity: Vec3,
        angular_velocity: Vec3,
        gravity_factor: f32 = 1.0,
    }
    GltfCollider {
        geometry: Option<GltfGeometry>,
        physics_material: Option<usize>,
        collision_filter: Option<usize>,
        nodes: Vec<usize>,
    }
    GltfGeometry { shape: Option<usize>, node: Option<usize>, mesh: Option<usize>, convex_hull: bool }
    GltfNodeJoint { connected_node: usize, joint: usize, enable_collision: bool }
}
