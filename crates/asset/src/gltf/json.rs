//! The parts of glTF 2.0 and its extensions that Ridge reads, with the specification's defaults.
//!
//! The `gltf` crate refuses some legal files and panics on others, and knows neither physics extension. These types
//! ask for no more than is used, and every index is checked where it is followed.

use std::collections::BTreeMap;

use ridge_data::{Combine, Interpolation, Quat, Vec2, Vec3, Vec4};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::list::List;
use crate::NodeData;

/// Declares structs whose fields are all optional in the file, each with its default and, if needed, its key.
macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $($key:literal)? $field:ident: $type:ty $(= $default:expr)?),* $(,)? })+) => {$(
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

pub type Index = Option<usize>;

/// Any JSON at all. It is kept as text, so no depth or number in it can keep a file from opening.
pub type Extras = Option<Box<RawValue>>;

/// `extras` that are not an object have no fields.
pub fn data(extras: &Extras, extensions: &BTreeMap<String, Value>) -> NodeData {
    let fields = extras.as_ref().and_then(|text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text.get()).ok());
    NodeData {
        extras: fields.into_iter().flatten().map(|(name, value)| (name, value.get().into())).collect(),
        extensions: extensions.iter().map(|(name, value)| (name.clone(), value.to_string())).collect(),
    }
}

objects! {
    Header { asset: Asset }
    Asset { version: String, min_version: Option<String> }
    Root {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Index,
        scenes: List<Scene>,
        nodes: List<Node>,
        meshes: List<Mesh>,
        accessors: List<Accessor>,
        buffer_views: List<BufferView>,
        buffers: List<Buffer>,
        materials: List<Material>,
        textures: List<Texture>,
        images: List<Image>,
        samplers: List<Sampler>,
        skins: List<Skin>,
        animations: List<Animation>,
        cameras: List<Camera>,
        extensions: RootExtensions,
    }
    RootExtensions {
        "KHR_lights_punctual" lights: Lights,
        "KHR_materials_variants" variants: Variants,
        "KHR_implicit_shapes" shapes: Shapes,
        "KHR_physics_rigid_bodies" physics: Physics,
    }
    Variants { variants: Vec<Named> }
    Named { name: String }
    Scene { name: Option<String>, nodes: Vec<usize>, extras: Extras }
    Node {
        name: Option<String>,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: Vec3,
        rotation: Quat,
        scale: Vec3 = Vec3::ONE,
        mesh: Index,
        skin: Index,
        camera: Index,
        weights: Option<Vec<f32>>,
        extensions: NodeExtensions,
        extras: Extras,
    }
    NodeExtensions {
        "KHR_lights_punctual" light: NodeLight,
        "EXT_mesh_gpu_instancing" instancing: Option<Instancing>,
        "KHR_physics_rigid_bodies" physics: Option<Box<NodePhysics>>,
        #[serde(flatten)] unknown: BTreeMap<String, Value>,
    }
    NodeLight { light: Index }
    Instancing { attributes: BTreeMap<String, usize> }

    Buffer { uri: Option<String>, extensions: Compression }
    BufferView { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, extensions: Compression }
    Compression { #[serde(alias = "KHR_meshopt_compression")] "EXT_meshopt_compression" meshopt: Option<Box<Meshopt>> }
    Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: String = "NONE".into(),
        fallback: bool,
    }
    Accessor {
        buffer_view: Index,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        "type" shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32 }

    Mesh { primitives: List<Primitive>, weights: Vec<f32> }
    Primitive {
        attributes: BTreeMap<String, usize>,
        indices: Index,
        material: Index,
        mode: u32 = 4,
        targets: Vec<BTreeMap<String, usize>>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions {
        "KHR_draco_mesh_compression" draco: Option<Draco>,
        "KHR_materials_variants" variants: Mappings,
    }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32> }
    Mappings { mappings: Vec<Mapping> }
    Mapping { material: usize, variants: Vec<usize> }
    Skin { inverse_bind_matrices: Index, joints: Vec<usize> }
    Animation { name: Option<String>, channels: List<Channel>, samplers: List<Curve> }
    Channel { sampler: usize, target: Target }
    Target { node: Index, path: String }
    Curve { input: usize, output: usize, interpolation: Interpolation }

    Material {
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: Vec3,
        alpha_mode: String,
        alpha_cutoff: f32 = 0.5,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    MetallicRoughness {
        base_color_factor: Vec4 = Vec4::ONE,
        base_color_texture: Option<TextureUse>,
        metallic_factor: f32 = 1.0,
        roughness_factor: f32 = 1.0,
        metallic_roughness_texture: Option<TextureUse>,
    }
    MaterialExtensions {
        "KHR_materials_unlit" unlit: Option<serde::de::IgnoredAny>,
        "KHR_materials_emissive_strength" emissive: EmissiveStrength,
        "KHR_materials_clearcoat" clearcoat: Clearcoat,
        "KHR_materials_sheen" sheen: Sheen,
        "KHR_materials_specular" specular: Specular,
        "KHR_materials_ior" ior: Ior,
        "KHR_materials_pbrSpecularGlossiness" glossy: Option<SpecularGlossiness>,
    }
    EmissiveStrength { emissive_strength: f32 = 1.0 }
    Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<TextureUse>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureUse>,
        clearcoat_normal_texture: Option<TextureUse>,
    }
    Sheen {
        sheen_color_factor: Vec3,
        sheen_color_texture: Option<TextureUse>,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Option<TextureUse>,
    }
    Specular {
        specular_factor: f32 = 1.0,
        specular_texture: Option<TextureUse>,
        specular_color_factor: Vec3 = Vec3::ONE,
        specular_color_texture: Option<TextureUse>,
    }
    Ior { ior: f32 = 1.5 }
    SpecularGlossiness {
        diffuse_factor: Vec4 = Vec4::ONE,
        diffuse_texture: Option<TextureUse>,
        specular_factor: Vec3 = Vec3::ONE,
        glossiness_factor: f32 = 1.0,
        specular_glossiness_texture: Option<TextureUse>,
    }
    TextureUse {
        index: usize, tex_coord: usize, scale: f32 = 1.0, strength: f32 = 1.0, extensions: TextureUseExtensions
    }
    TextureUseExtensions { "KHR_texture_transform" transform: TextureTransform }
    TextureTransform { offset: Vec2, rotation: f32, scale: Vec2 = Vec2::ONE, tex_coord: Index }
    Texture { source: Index, sampler: Index, extensions: TextureExtensions }
    TextureExtensions { "EXT_texture_webp" webp: TextureSource, "KHR_texture_basisu" basis: TextureSource }
    TextureSource { source: Index }
    Image { uri: Option<String>, buffer_view: Index }
    Sampler { mag_filter: u32, min_filter: u32, wrap_s: u32, wrap_t: u32 }

    Camera { perspective: Option<Lens>, orthographic: Option<Lens> }
    Lens { yfov: f32, ymag: f32, znear: f32, zfar: Option<f32> }
    Lights { lights: List<Light> }
    Light { "type" kind: String, color: Vec3 = Vec3::ONE, intensity: f32 = 1.0, range: Option<f32>, spot: Spot }
    Spot { inner_cone_angle: f32, outer_cone_angle: f32 = std::f32::consts::FRAC_PI_4 }

    Shapes { shapes: List<Shape> }
    Shape { "type" kind: String, sphere: Sphere, "box" cuboid: Cuboid, capsule: Round, cylinder: Round, plane: Plane }
    Sphere { radius: f32 = 0.5 }
    Cuboid { size: Vec3 = Vec3::ONE }
    Round { height: f32 = 0.5, radius_bottom: f32 = 0.25, radius_top: f32 = 0.25 }
    Plane { double_sided: bool, size_x: Option<f32>, size_z: Option<f32> }

    Physics {
        physics_materials: List<PhysicsMaterial>, collision_filters: List<CollisionFilter>, physics_joints: List<Joint>
    }
    PhysicsMaterial {
        dynamic_friction: f32 = 0.6,
        restitution: f32,
        friction_combine: Option<Combine>,
        restitution_combine: Option<Combine>,
    }
    CollisionFilter {
        collision_systems: Vec<String>,
        collide_with_systems: Option<Vec<String>>,
        not_collide_with_systems: Vec<String>,
    }
    Joint { limits: Vec<Limit>, drives: Vec<Drive> }
    Limit {
        min: Option<f32>, max: Option<f32>, stiffness: Option<f32>, damping: f32, linear_axes: Vec<u8>, angular_axes: Vec<u8>
    }
    Drive {
        "type" kind: String,
        mode: String,
        axis: u8,
        max_force: Option<f32>,
        position_target: Option<f32>,
        velocity_target: Option<f32>,
        stiffness: f32,
        damping: f32,
    }
    NodePhysics {
        motion: Option<Motion>, collider: Option<Collider>, trigger: Option<Collider>, joint: Option<NodeJoint>
    }
    Motion {
        is_kinematic: bool,
        mass: Option<f32>,
        center_of_mass: Option<Vec3>,
        inertia_diagonal: Option<Vec3>,
        inertia_orientation: Quat,
        linear_velocity: Vec3,
        angular_velocity: Vec3,
        gravity_factor: f32 = 1.0,
    }
    Collider { geometry: Option<Geometry>, physics_material: Index, collision_filter: Index, nodes: Vec<usize> }
    Geometry { shape: Index, node: Index, mesh: Index, convex_hull: bool }
    NodeJoint { connected_node: usize, joint: usize, enable_collision: bool }
}
