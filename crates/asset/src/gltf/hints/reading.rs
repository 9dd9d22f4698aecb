//! What each node asks for by its own name and properties, and by those of its mesh.

use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::BodyDesc;

use super::properties::{self, ColliderProperty, NodeProperties, REGION};
use super::suffixes::NameSuffix;
use super::warnings::HintWarnings;
use crate::error::{Context, Result};
use crate::fitting::Fit;
use crate::gltf::document::GltfDocument;
use crate::gltf::json::GltfNode;
use crate::scene::{Scene, SceneNode};

/// What becomes of a mesh.
#[derive(Clone, Copy)]
pub(super) struct MeshTreatment {
    /// Its collider, if it gets one.
    pub fit: Option<Fit>,
    pub drawn: bool,
}

impl MeshTreatment {
    pub const DRAWN_ONLY: Self = Self { fit: None, drawn: true };
    pub const DRAWN_HULL: Self = Self { fit: Some(Fit::Hull), drawn: true };

    fn from_suffix(suffix: NameSuffix) -> Option<Self> {
        match suffix {
            NameSuffix::Col => Some(Self { fit: Some(Fit::Mesh), drawn: true }),
            NameSuffix::ColOnly => Some(Self { fit: Some(Fit::Mesh), drawn: false }),
            NameSuffix::ConvCol => Some(Self::DRAWN_HULL),
            NameSuffix::ConvColOnly => Some(Self { fit: Some(Fit::Hull), drawn: false }),
            NameSuffix::NavMesh | NameSuffix::OccOnly => Some(Self { fit: None, drawn: false }),
            NameSuffix::Rigid | NameSuffix::NoImp => None,
        }
    }
}

/// What one node of the scene asks for.
#[derive(Clone, Copy, Default)]
pub(super) struct NodeHint {
    /// For its own mesh or, if it is a group, for the meshes below it.
    pub treatment: Option<MeshTreatment>,
    pub body: Option<BodyDesc>,
    /// It has no mesh in the file, like a collection instance or an armature.
    pub is_group: bool,
    /// It has `KHR_physics_rigid_bodies` data, which says all about its physics.
    pub has_extension: bool,
    /// It is at or below a node that is marked `-noimp`.
    pub left_out: bool,
}

/// What a mesh asks for, on behalf of every node that has it.
#[derive(Default)]
struct MeshHint {
    suffix: Option<NameSuffix>,
    properties: NodeProperties,
}

struct HintReader<'a> {
    document: &'a GltfDocument<'a>,
    warnings: &'a mut HintWarnings,
    /// By index in the file, for the meshes that have been needed.
    meshes: BTreeMap<usize, MeshHint>,
}

/// One hint for each node of the scene.
pub(super) fn read_hints(
    document: &GltfDocument,
    scene: &mut Scene,
    warnings: &mut HintWarnings,
) -> Result<Vec<NodeHint>> {
    let mut reader = HintReader { document, warnings, meshes: BTreeMap::new() };
    let mut hints: Vec<NodeHint> = Vec::with_capacity(scene.nodes.len());
    while hints.len() < scene.nodes.len() {
        let node = hints.len();
        let SceneNode { parent, index, .. } = scene.nodes[node];
        let hint = match index {
            _ if parent.is_some_and(|parent| hints[parent as usize].left_out) => {
                NodeHint { left_out: true, ..NodeHint::default() }
            }
            Some(index) => {
                reader.read_node(&document.json.nodes[index as usize], scene, node).within(|| scene.describe(node))?
            }
            None => NodeHint::default(),
        };
        // An instanced node has no mesh itself. Its instances come straight after it, and the hint applies to each.
        let instances = scene.instance_count(node);
        if instances == 0 {
            hints.push(hint);
        } else {
            hints.push(NodeHint { treatment: None, body: None, ..hint });
            hints.extend(std::iter::repeat_n(hint, instances));
        }
    }
    Ok(hints)
}

impl HintReader<'_> {
    /// A property outranks a suffix. Of two properties or two suffixes, the node's outranks its mesh's.
    fn read_node(&mut self, source: &GltfNode, scene: &mut Scene, node: usize) -> Result<NodeHint> {
        let own_suffix = source.name.as_deref().and_then(NameSuffix::of);
        if own_suffix == Some(NameSuffix::NoImp) {
            return Ok(NodeHint { left_out: true, ..NodeHint::default() });
        }
        let own = match &scene.nodes[node].data {
            Some(data) => {
                NodeProperties::read(&data.extras, |problem| self.warnings.add(|| scene.describe(node), problem))
            }
            None => Ok(NodeProperties::default()),
        };
        let has_extension = source.extensions.physics.is_some();
        // Beside the extension, a wrong value is ignored like a right one.
        let has_wrong_value = own.is_err();
        let own = if has_extension { own.unwrap_or_default() } else { own? };
        if let Some(mesh) = source.mesh {
            self.read_mesh(mesh)?;
        }
        let no_mesh = MeshHint::default();
        let mesh = source.mesh.and_then(|mesh| self.meshes.get(&mesh)).unwrap_or(&no_mesh);

        let region = own.region.as_ref().or(mesh.properties.region.as_ref());
        if let Some(region) = region {
            self.document.budget.reserve_words(region.len() / 4)?;
            // Baking looks for the region in the node's own data, under its exact name.
            let data = Arc::make_mut(scene.nodes[node].data.get_or_insert_default());
            data.extras.insert(REGION.into(), region.clone());
        }

        let suffix = own_suffix.or(mesh.suffix);
        let collider = own.collider.or(mesh.properties.collider);
        let body = own.body.or(mesh.properties.body);
        let mut hint = NodeHint {
            treatment: suffix.and_then(MeshTreatment::from_suffix),
            body: None,
            is_group: source.mesh.is_none(),
            has_extension,
            left_out: false,
        };
        if suffix == Some(NameSuffix::NoImp) {
            // The mark is on the mesh, so the node and its children stay.
            hint.treatment = Some(MeshTreatment { fit: None, drawn: false });
        }
        if has_extension {
            if has_wrong_value || collider.is_some() || body.is_some() {
                let problem = "its ridge_collider and ridge_mass are ignored, as it has KHR_physics_rigid_bodies \
                               data; remove one or the other";
                self.warnings.add(|| scene.describe(node), problem);
            }
            hint.treatment = hint.treatment.filter(|treatment| treatment.fit.is_none());
            return Ok(hint);
        }
        hint.body = body.or((suffix == Some(NameSuffix::Rigid)).then_some(BodyDesc::DYNAMIC));
        if let Some(collider) = collider {
            hint.treatment.get_or_insert(MeshTreatment::DRAWN_ONLY).fit = match collider {
                ColliderProperty::Fitted(fit) => Some(fit),
                ColliderProperty::None => None,
            };
        }
        if !hint.is_group && hint.body.is_some() {
            hint.treatment.get_or_insert(MeshTreatment::DRAWN_HULL);
        }
        // The mesh of a navigation region is a volume to walk in, so no group makes it solid.
        if !hint.is_group && region.is_some() {
            hint.treatment.get_or_insert(MeshTreatment::DRAWN_ONLY);
        }
        Ok(hint)
    }

    fn read_mesh(&mut self, index: usize) -> Result<()> {
        // The mesh of a node that is imported only as a joint has not been checked, and may not exist.
        let Some(mesh) = self.document.json.meshes.get(index) else { return Ok(()) };
        if self.meshes.contains_key(&index) {
            return Ok(());
        }
        let describe = || match &mesh.name {
            Some(name) => format!("mesh {index} {name:?}"),
            None => format!("mesh {index}"),
        };
        let fields = properties::fields(&mesh.extras);
        let properties =
            NodeProperties::read(&fields, |problem| self.warnings.add(describe, problem)).within(describe)?;
        self.meshes.insert(index, MeshHint { suffix: mesh.name.as_deref().and_then(NameSuffix::of), properties });
        Ok(())
    }
}
