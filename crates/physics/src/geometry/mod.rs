//! A shape's description, built into the structures that collision detection needs.

mod collider_shape;
mod cores;
mod forwarding;
mod hull;
mod hull_shape;
mod indexed_triangles;
mod pieces;
mod polyhedron;
mod quickhull;
mod structure;
mod symmetry;
mod terrain;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::shape::{Shape, SharedShape, TriMeshFlags, TypedShape};
use ridge_data::stored::Record;
use ridge_data::stored::descriptions::ShapeDescRecord;
use ridge_data::{Bounds, ContentHash, Invalid, MeshDesc, Pose, ShapeDesc, Vec3};
use serde::{Serialize, Serializer};

pub(crate) use self::collider_shape::ColliderShape;
use self::cores::TRIANGLE_CORE_RADIUS;
pub(crate) use self::cores::{Core, cores, inner_point, inner_radius};
pub(crate) use self::hull_shape::HullShape;
pub(crate) use self::indexed_triangles::edges;
pub(crate) use self::pieces::{Piece, everywhere, for_each_piece};
pub(crate) use self::symmetry::Symmetry;
pub(crate) use self::terrain::{HalfCell, Terrain};
use crate::{inertia, native};

/// A shape made ready to collide with: immutable, cheap to clone, and named by the hash of its description.
///
/// Building one is the slow part of making a large shape, and can be done on any thread.
#[derive(Clone)]
pub struct Geometry(Arc<GeometryData>);

struct GeometryData {
    /// Only a height field that has taken another's place is without one, until it is asked for.
    desc: OnceLock<ShapeDesc>,
    hash: ContentHash,
    native: SharedShape,
    /// The mass properties at a density of 1.
    mass: MassProperties,
    radius: f32,
    /// Only the shapes of dynamic bodies are asked for it.
    symmetry: OnceLock<Option<Symmetry>>,
}

impl Geometry {
    /// Checks a description and builds it.
    pub fn new(desc: ShapeDesc) -> Result<Self, Invalid> {
        desc.check()?;
        let native = build(&desc)?;
        Ok(Self::from_native(desc, native))
    }

    /// The slow part of building it, to store beside its description under this [`SOLVER_TAG`](crate::SOLVER_TAG).
    /// It is empty for shapes that are quick to build.
    pub fn structure(&self) -> Vec<u8> {
        structure::store(&self.to_desc(), self.native())
    }

    /// The geometry that gave this [structure](Geometry::structure), bit for bit. With an empty one, it is built.
    ///
    /// The structure is checked, so wrong bytes can give wrong collisions but cannot crash or hang a query.
    pub fn with_structure(desc: ShapeDesc, structure: &[u8]) -> Result<Self, Invalid> {
        if structure.is_empty() {
            return Self::new(desc);
        }
        desc.check()?;
        let native =
            structure::load(&desc, structure).ok_or_else(|| Invalid::bad_file("its collision structure is damaged"))?;
        Ok(Self::from_native(desc, native))
    }

    fn from_native(desc: ShapeDesc, native: SharedShape) -> Self {
        // Saves name geometry by this hash, so it is taken of the frozen record.
        let hash = ContentHash::of(&<ShapeDescRecord as Record<ShapeDesc>>::freeze(&desc));
        let bounds = native::from_aabb(native.compute_local_aabb());
        let mass = unit_mass_properties(&desc, &native, bounds);
        let radius = bounds.min.abs().max(bounds.max.abs()).length();
        Self(Arc::new(GeometryData { desc: desc.into(), hash, native, mass, radius, symmetry: OnceLock::new() }))
    }

    /// What it was built from. A height field that has been dug makes a whole copy of its heights for this, and keeps it.
    pub fn desc(&self) -> &ShapeDesc {
        self.0.desc.get_or_init(|| self.to_desc().into_owned())
    }

    /// The same, but such a copy is yours, so that history does not keep one for each version.
    pub fn to_desc(&self) -> Cow<'_, ShapeDesc> {
        match self.0.desc.get() {
            Some(desc) => Cow::Borrowed(desc),
            None => Cow::Owned(self.terrain().expect("any other shape has its description").to_desc()),
        }
    }

    /// Whether it is a height field.
    pub fn is_height_field(&self) -> bool {
        self.terrain().is_some()
    }

    /// An equal geometry. If both are height fields, it takes no memory for the heights that they have in common.
    pub(crate) fn sharing_with(self, earlier: &Self) -> Self {
        let Some((own, earlier)) = self.terrain().zip(earlier.terrain()) else { return self };
        let native = SharedShape::new(own.sharing_with(earlier));
        Self(Arc::new(GeometryData { desc: OnceLock::new(), native, symmetry: OnceLock::new(), ..*self.0 }))
    }

    fn terrain(&self) -> Option<&Terrain> {
        self.0.native.as_shape()
    }

    /// Its name in checksums and stored snapshots.
    pub fn hash(&self) -> ContentHash {
        self.0.hash
    }

    /// The box round it in a pose.
    #[inline]
    pub fn bounds(&self, pose: Pose) -> Bounds {
        native::from_aabb(self.0.native.compute_aabb(&native::pose(pose)))
    }

    /// A mesh that looks like it, for prototypes. Hulls, meshes and compounds are shaded flat.
    pub fn mesh(&self) -> MeshDesc {
        if let Some(field) = self.to_desc().height_field() {
            return field.mesh();
        }
        match *self.desc() {
            ShapeDesc::Sphere { radius } => MeshDesc::sphere(radius),
            ShapeDesc::Box { size } => MeshDesc::cuboid(size),
            ShapeDesc::Capsule { height, bottom_radius, top_radius } if bottom_radius == top_radius => {
                MeshDesc::capsule(height, top_radius)
            }
            ShapeDesc::Cylinder { height, bottom_radius, top_radius } => {
                MeshDesc::cylinder(height, bottom_radius, top_radius)
            }
            _ => {
                let mut positions = Vec::new();
                add_triangles(&*self.0.native, Pose::IDENTITY, &mut positions);
                MeshDesc { positions, ..MeshDesc::default() }
            }
        }
    }

    /// No point of it is farther than this from its origin.
    pub(crate) fn radius(&self) -> f32 {
        self.0.radius
    }

    /// How deep it can sink into something and still be pushed back the way it came.
    pub(crate) fn core_radius(&self) -> f32 {
        cores(&*self.0.native).iter().map(|core| core.radius).reduce(f32::min).unwrap_or(TRIANGLE_CORE_RADIUS)
    }

    pub(crate) fn symmetry(&self) -> Option<Symmetry> {
        *self.0.symmetry.get_or_init(|| Symmetry::of(&*self.0.native))
    }

    pub(crate) fn native(&self) -> &SharedShape {
        &self.0.native
    }

    pub(crate) fn mass(&self) -> MassProperties {
        self.0.mass
    }
}

fn build(desc: &ShapeDesc) -> Result<SharedShape, Invalid> {
    Ok(match *desc {
        ShapeDesc::Sphere { radius } => SharedShape::ball(radius),
        ShapeDesc::Box { size } => SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
        ShapeDesc::Capsule { height, bottom_radius, top_radius } if bottom_radius == top_radius => {
            SharedShape::capsule_y(height / 2.0, top_radius)
        }
        ShapeDesc::Cylinder { height, bottom_radius, top_radius } if bottom_radius == top_radius => {
            SharedShape::cylinder(height / 2.0, top_radius)
        }
        ShapeDesc::Cylinder { height, bottom_radius, top_radius: 0.0 } => {
            SharedShape::cone(height / 2.0, bottom_radius)
        }
        ShapeDesc::Capsule { .. } | ShapeDesc::Cylinder { .. } | ShapeDesc::Hull { .. } => {
            hull::build(&desc.outline())?
        }
        ShapeDesc::Plane => plane(),
        ShapeDesc::Mesh { ref vertices, ref triangles } => {
            let has_area = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
                (b - a).cross(c - a).try_normalize().is_some()
            };
            let triangles = triangles.iter().copied().filter(has_area).collect();
            // Without the flag, a body that slides over a flat mesh trips on the edges between its triangles.
            SharedShape::trimesh_with_flags(vertices.clone(), triangles, TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED)
                .map_err(|_| Invalid("a mesh shape has no triangle with an area".into()))?
        }
        ShapeDesc::HeightField { columns, ref heights, size } => {
            SharedShape::new(Terrain::new(columns as usize, heights, size))
        }
        ShapeDesc::Compound { ref parts } => {
            let part = |(pose, part): &(Pose, ShapeDesc)| Ok((native::pose(pose.checked()?), build(part)?));
            SharedShape::compound(parts.iter().map(part).collect::<Result<_, Invalid>>()?)
        }
    })
}

/// Rapier's own half-space stops no fast body and lets a hull with large faces sink. So a plane is a mesh of square
/// rings, each four times the size of the last: its triangles are as fine as floats are, at any distance.
fn plane() -> SharedShape {
    const RINGS: u32 = 7;
    let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(x, z)| Vec3::new(x, 0.0, z));
    let vertices = (0..RINGS).flat_map(|ring| corners.map(|corner| corner * (16 << (2 * ring)) as f32)).collect();
    let mut triangles = vec![[0, 1, 2], [0, 2, 3]];
    for ring in 0..RINGS - 1 {
        for side in 0..4 {
            // Two triangles join this side to the same side of the next ring, whose vertices are four further on.
            let start = 4 * ring + side;
            let end = 4 * ring + (side + 1) % 4;
            triangles.extend([[start, start + 4, end + 4], [start, end + 4, end]]);
        }
    }
    SharedShape::trimesh_with_flags(vertices, triangles, TriMeshFlags::FIX_INTERNAL_EDGES).expect("there are triangles")
}

fn add_triangles(shape: &dyn Shape, pose: Pose, corners: &mut Vec<Vec3>) {
    const SEGMENTS: u32 = 24;
    let (points, triangles) = match shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.to_trimesh(SEGMENTS, SEGMENTS / 2),
        TypedShape::Cuboid(cuboid) => cuboid.to_trimesh(),
        TypedShape::Capsule(capsule) => capsule.to_trimesh(SEGMENTS, SEGMENTS / 2),
        TypedShape::Cylinder(cylinder) => cylinder.to_trimesh(SEGMENTS),
        TypedShape::Cone(cone) => cone.to_trimesh(SEGMENTS),
        _ if let Some(hull) = HullShape::polyhedron(shape) => (hull.vertices.clone(), hull.triangles.clone()),
        TypedShape::TriMesh(mesh) => (mesh.vertices().into(), mesh.indices().into()),
        TypedShape::Compound(compound) => {
            for (part_pose, part) in compound.shapes() {
                add_triangles(&**part, pose * native::from_pose(part_pose), corners);
            }
            return;
        }
        _ => return,
    };
    corners.extend(triangles.as_flattened().iter().map(|&corner| pose * points[corner as usize]));
}

fn unit_mass_properties(desc: &ShapeDesc, native: &SharedShape, bounds: Bounds) -> MassProperties {
    let exact = if *desc == ShapeDesc::Plane { MassProperties::default() } else { inertia::of_shape(&**native) };
    if !matches!(desc, ShapeDesc::Mesh { .. }) {
        return exact;
    }
    // The integrals mean nothing for a mesh that is not closed. Such a mesh gets the mass of its bounding box.
    let half_size = bounds.size().max(Vec3::splat(bounds.size().max_element() / 100.0)) / 2.0;
    let of_box = MassProperties::from_cuboid(1.0, half_size).transform_by(&native::pose(bounds.center().into()));
    let is_plausible = (of_box.mass() / 1000.0..=of_box.mass() * 1.01).contains(&exact.mass())
        && bounds.distance_to(exact.local_com) == 0.0
        && exact.principal_inertia().min_element() > 0.0;
    if is_plausible { exact } else { of_box }
}

impl PartialEq for Geometry {
    fn eq(&self, other: &Self) -> bool {
        self.hash() == other.hash()
    }
}

impl fmt::Debug for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Geometry({})", self.hash())
    }
}

/// Geometry is serialised as its hash.
impl Serialize for Geometry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.hash().serialize(serializer)
    }
}
