//! Any shape as convex pieces: the triangles of a mesh or a height field, the parts of a compound, or the shape itself.

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::shape::{Shape, SupportMap};
use ridge_data::Vec3;

use super::terrain::Terrain;

#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub shape: &'a dyn Shape,
    /// Of a compound's part, in the space of the whole.
    pub pose: Option<&'a Pose>,
    /// The directions in which a triangle's neighbours let it push.
    pub constraints: Option<&'a dyn NormalConstraints>,
}

impl Piece<'_> {
    #[inline]
    pub fn convex(&self) -> &dyn SupportMap {
        self.shape.as_support_map().expect("a piece is convex")
    }

    /// Its own pose, given that of the whole shape.
    #[inline]
    pub fn placed(&self, whole: &Pose) -> Pose {
        self.pose.map_or(*whole, |pose| whole * pose)
    }

    /// A pose in the space of the whole shape, in the piece's own.
    #[inline]
    pub fn localize(&self, other: &Pose) -> Pose {
        self.pose.map_or(*other, |pose| pose.inv_mul(other))
    }
}

/// The region that has every piece.
pub(crate) fn everywhere() -> Aabb {
    Aabb::new(Vec3::MIN, Vec3::MAX)
}

/// Visits the pieces whose boxes meet a region of the shape's space. A convex shape is visited whatever the region.
pub(crate) fn for_each_piece(shape: &dyn Shape, region: impl FnOnce() -> Aabb, visit: &mut dyn FnMut(Piece)) {
    if shape.is_convex() {
        visit(Piece { shape, pose: None, constraints: None });
    } else if let Some(whole) = shape.as_composite_shape() {
        for index in whole.bvh().intersect_aabb(&region()) {
            whole.map_part_at(index, &mut |pose, shape, constraints| visit(Piece { shape, pose, constraints }));
        }
    } else if let Some(field) = shape.as_shape::<Terrain>() {
        field.for_each_triangle(&region(), |half, triangle| {
            let constraints = field.pseudo_normals(half);
            visit(Piece { shape: triangle, pose: None, constraints: constraints.as_ref().map(|normals| normals as _) });
        });
    }
}
