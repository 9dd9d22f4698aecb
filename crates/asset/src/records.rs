//! The frozen records that stored scenes are made of, beyond the descriptions that saves also hold.
//!
//! No layout here may change. A field that a type in memory gains is listed after `except`, and is stored in a new
//! section of the compiled scene.

use std::sync::Arc;

use bytemuck::cast_slice;
use ridge_data::stored::Record;
use ridge_data::stored::descriptions::{BodyDescRecord, InterpolationRecord, JointDescRecord};
use ridge_data::stored::descriptions::{PoseRecord, TransformRecord};
use ridge_data::{Affine2, Affine3A, AlphaMode, CameraDesc, ColorSpace, LightDesc, LightKind, Map, MapKind};
use ridge_data::{LookChannel, LookProperty, LookSubject};
use ridge_data::{MaterialDesc, MeshDesc, MorphTarget, Projection, Sampler, Topology, Vec3, Vec4, Wrap, records};
use serde::{Deserialize, Serialize};

use crate::node_data::NodeData;
use crate::scene::{SceneBody, SceneJoint, SceneNode, SceneStage, Skin, Sky, Variant};

// What is simulated.
records! {
    pub(crate) struct SceneNodeRecord for SceneNode {
        name: Option<Arc<str>>,
        parent: Option<u32>,
        transform: TransformRecord,
        body: Option<SceneBodyRecord>,
    } except { colliders, data, hidden, index, mesh, skin, weights, light, camera };
    pub(crate) struct SceneBodyRecord for SceneBody {
        desc: BodyDescRecord,
        linear_velocity: Vec3,
        angular_velocity: Vec3,
        follows: bool,
    };
    pub(crate) struct SceneJointRecord for SceneJoint { nodes: [u32; 2], desc: JointDescRecord };
    pub(crate) struct NodeDataRecord for NodeData { extras: Vec<(String, String)>, extensions: Vec<(String, String)> };
}

// What is drawn.
records! {
    pub(crate) struct NodeLookRecord for SceneNode {
        index: Option<u32>,
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Vec<f32>,
        light: Option<LightRecord>,
        camera: Option<CameraRecord>,
    } except { name, parent, transform, body, colliders, data, hidden };

    pub(crate) enum LightKindRecord for LightKind { Directional, Point, Spot { inner: f32, outer: f32 } };
    pub(crate) struct LightRecord for LightDesc {
        kind: LightKindRecord,
        pose: PoseRecord,
        color: Vec3,
        intensity: f32,
        range: Option<f32>,
        shadows: bool,
    };
    pub(crate) enum ProjectionRecord for Projection { Perspective { fov: f32 }, Orthographic { height: f32 } };
    pub(crate) struct CameraRecord for CameraDesc {
        pose: PoseRecord,
        projection: ProjectionRecord,
        near: f32,
        far: f32,
    } except { aspect };

    pub(crate) enum TopologyRecord for Topology { Points, Lines, Triangles };
    pub(crate) enum ColorSpaceRecord for ColorSpace { Srgb, Linear };
    pub(crate) enum WrapRecord for Wrap { Repeat, Mirror, Clamp };
    pub(crate) struct SamplerRecord for Sampler {
        wrap: [WrapRecord; 2],
        nearest_magnified: bool,
        nearest_minified: bool,
        without_mipmaps: bool,
    } except { nearest_mipmap };
    pub(crate) enum MapKindRecord for MapKind {
        BaseColor,
        MetallicRoughness,
        Normal,
        Occlusion,
        Emissive,
        Clearcoat,
        ClearcoatRoughness,
        ClearcoatNormal,
        SheenColor,
        SheenRoughness,
        Specular,
        SpecularColor,
    };
    pub(crate) struct MapRecord for Map<usize> {
        texture: usize,
        sampler: SamplerRecord,
        uv_set: u8,
        transform: Affine2,
    };
    pub(crate) enum AlphaModeRecord for AlphaMode { Opaque, Mask(cutoff: f32), Blend };
    pub(crate) struct MaterialRecord for MaterialDesc<usize> {
        base_color: Vec4,
        metallic: f32,
        roughness: f32,
        emissive: Vec3,
        normal_scale: f32,
        occlusion_strength: f32,
        clearcoat: f32,
        clearcoat_roughness: f32,
        clearcoat_normal_scale: f32,
        sheen_color: Vec3,
        sheen_roughness: f32,
        specular: f32,
        specular_color: Vec3,
        ior: f32,
        glossiness: Option<f32>,
        alpha: AlphaModeRecord,
        double_sided: bool,
        unlit: bool,
        maps: Vec<(MapKindRecord, MapRecord)>,
    } except { shader, parameters };

    pub(crate) struct SkinRecord for Skin { joints: Vec<(u32, Affine3A)> };
    pub(crate) struct VariantRecord for Variant { name: String, materials: Vec<((usize, usize), usize)> };
    pub(crate) enum SkyRecord for Sky { Environment, Color(color: Vec3), Transparent };
    pub(crate) struct StageRecord for SceneStage {
        environment_intensity: Option<f32>,
        sky: Option<SkyRecord>,
        exposure: Option<f32>,
        camera: Option<u32>,
    } except { environment };

    pub(crate) enum LookSubjectRecord for LookSubject { Node(node: u32), Material(material: usize) };
    // A variant can be added at the end, since that changes no stored byte.
    pub(crate) enum LookPropertyRecord for LookProperty {
        Visible,
        MorphWeight(target: u32),
        BaseColor,
        Metallic,
        Roughness,
        Emissive,
        EmissiveStrength,
        AlphaCutoff,
        NormalScale,
        OcclusionStrength,
        Clearcoat,
        ClearcoatRoughness,
        ClearcoatNormalScale,
        SheenColor,
        SheenRoughness,
        Specular,
        SpecularColor,
        Ior,
        Glossiness,
        MapScale(kind: MapKindRecord),
        MapRotation(kind: MapKindRecord),
        MapOffset(kind: MapKindRecord),
        LightColor,
        LightIntensity,
        LightRange,
        InnerConeAngle,
        OuterConeAngle,
        FieldOfView,
        HalfHeight,
        HalfWidth,
        Aspect,
        Near,
        Far,
    };
    pub(crate) struct LookChannelRecord for LookChannel {
        clip: usize,
        subject: LookSubjectRecord,
        property: LookPropertyRecord,
        interpolation: InterpolationRecord,
        times: Vec<f32>,
        values: Vec<f32>,
    };
}

/// A mesh with an `A`, such as a position in a file or a hash, in place of each of its arrays.
#[derive(Serialize, Deserialize)]
pub(crate) struct MeshRecord<A> {
    pub topology: TopologyRecord,
    pub positions: A,
    pub normals: A,
    pub tangents: A,
    pub uvs: [A; 2],
    pub colors: A,
    pub joints: A,
    pub weights: A,
    pub indices: Option<A>,
    pub targets: Vec<MorphTargetRecord<A>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MorphTargetRecord<A> {
    pub positions: A,
    pub normals: A,
}

impl<A> MeshRecord<A> {
    /// Calls `store` with the bytes of each array, in the order of the fields.
    pub fn new(mesh: &MeshDesc, mut store: impl FnMut(&[u8]) -> A) -> Self {
        // The fields that are left out here are in a `DeformationRecord`.
        let MeshDesc {
            topology,
            positions,
            normals,
            tangents,
            uvs,
            colors,
            joints,
            weights,
            indices,
            targets,
            second_joints: _,
            second_weights: _,
        } = mesh;
        let mut record = Self {
            topology: Record::freeze(topology),
            positions: store(cast_slice(positions)),
            normals: store(cast_slice(normals)),
            tangents: store(cast_slice(tangents)),
            uvs: [store(cast_slice(&uvs[0])), store(cast_slice(&uvs[1]))],
            colors: store(cast_slice(colors)),
            joints: store(cast_slice(joints)),
            weights: store(cast_slice(weights)),
            indices: indices.as_ref().map(|indices| store(cast_slice(indices))),
            targets: Vec::new(),
        };
        for MorphTarget { positions, normals, tangents: _ } in targets {
            let positions = store(cast_slice(positions));
            let normals = store(cast_slice(normals));
            record.targets.push(MorphTargetRecord { positions, normals });
        }
        record
    }
}

/// The arrays of a mesh that a [`MeshRecord`] has no place for.
#[derive(Serialize, Deserialize)]
pub(crate) struct DeformationRecord<A> {
    pub second_joints: A,
    pub second_weights: A,
    /// One for each morph target.
    pub morph_tangents: Vec<A>,
}

impl<A> DeformationRecord<A> {
    /// `None` for a mesh that has none of these arrays.
    pub fn new(mesh: &MeshDesc, mut store: impl FnMut(&[u8]) -> A) -> Option<Self> {
        if mesh.second_joints.is_empty() && mesh.targets.iter().all(|target| target.tangents.is_empty()) {
            return None;
        }
        Some(Self {
            second_joints: store(cast_slice(&mesh.second_joints)),
            second_weights: store(cast_slice(&mesh.second_weights)),
            morph_tangents: mesh.targets.iter().map(|target| store(cast_slice(&target.tangents))).collect(),
        })
    }
}
