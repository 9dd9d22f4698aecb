//! Ray casts, shape casts, overlaps and nearest points, on the present state or on a snapshot.

use std::cell::Cell;

use rapier3d::parry::query::Ray;
use ridge_data::{BodyHandle, Bounds, BoundsTree, ColliderHandle, Invalid, Motion, Number, Pose, Vec3, kind};
use ridge_handle::Rows;

use crate::error::Result;
use crate::events::Party;
use crate::geometry::Geometry;
use crate::groups::Groups;
use crate::index::ColliderIndexView;
use crate::objects::Objects;
use crate::pair_tests::{self, PosedGeometry};
use crate::ray_casts;
use crate::rows::{Body, Collider, CollisionShape};

/// Which colliders a query may find. The default is every solid one.
#[derive(Clone, Copy)]
pub struct QueryFilter<'a> {
    /// A bit for each layer to look in.
    pub mask: u32,
    /// Whether sensors are found too.
    pub sensors: bool,
    /// A body to leave out, such as the one that shoots, with those that it [tows](crate::Host::set_leader).
    pub except: Option<BodyHandle>,
    /// A final test of each collider.
    pub accept: Option<&'a dyn Fn(ColliderHandle) -> bool>,
}

impl<'a> QueryFilter<'a> {
    /// Every solid collider but those of one body.
    pub fn except(body: BodyHandle) -> Self {
        Self { except: Some(body), ..Self::default() }
    }

    /// The solid colliders that a function accepts.
    pub fn accepting(accept: &'a dyn Fn(ColliderHandle) -> bool) -> Self {
        Self { accept: Some(accept), ..Self::default() }
    }
}

impl Default for QueryFilter<'_> {
    fn default() -> Self {
        Self { mask: u32::MAX, sensors: false, except: None, accept: None }
    }
}

/// What a query found, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The collider.
    pub on: Party,
    /// How far the cast went, or how far away the point is. Zero from inside.
    pub distance: f32,
    /// On the collider.
    pub point: Vec3,
    /// Out of the collider, at that point; from inside, against the cast, or zero for a point.
    pub normal: Vec3,
}

/// Where a query meets one shape.
struct ShapeHit {
    distance: f32,
    point: Vec3,
    normal: Vec3,
}

/// Questions about a simulation now, or about a snapshot of it. They see every call made so far and change nothing.
///
/// Of equally near colliders the one in the lowest slot is given, so answers do not depend on what is asleep.
#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub(crate) shapes: Rows<'a, CollisionShape, kind::Shape>,
    pub(crate) bodies: Rows<'a, Body, kind::Body>,
    pub(crate) motions: Rows<'a, Motion, kind::Body>,
    pub(crate) colliders: Rows<'a, Collider, kind::Collider>,
    pub(crate) index: ColliderIndexView<'a>,
    pub(crate) awake: AwakeColliders<'a>,
}

/// Where the colliders are found that the index does not have.
#[derive(Clone, Copy)]
pub(crate) enum AwakeColliders<'a> {
    InSolvers(&'a Groups),
    InTree(&'a BoundsTree<kind::Collider>),
}

impl<'a> Queries<'a> {
    pub(crate) fn present(objects: &'a Objects, groups: &'a Groups) -> Self {
        Self {
            shapes: Rows::Table(&objects.shapes),
            bodies: Rows::Table(&objects.bodies),
            motions: Rows::Table(&objects.motions),
            colliders: Rows::Table(&objects.colliders),
            index: objects.index.view(),
            awake: AwakeColliders::InSolvers(groups),
        }
    }

    /// Where a body is, and how it moves.
    pub fn motion(&self, body: BodyHandle) -> Result<Motion> {
        Ok(*self.motions.get(body)?)
    }

    /// The first collider along a ray, within a distance. `direction` need not be unit, and `reach` may be infinite.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, reach: f32, filter: QueryFilter) -> Result<Option<Hit>> {
        origin.finite("a ray's origin")?;
        let reach = checked_reach(reach)?;
        let direction = unit_direction(direction)?;
        let ray = Ray::new(origin, direction);
        let test = |target: PosedGeometry| {
            let hit = ray_casts::cast(&ray, reach, target)?;
            let normal = if hit.time_of_impact > 0.0 { hit.normal } else { -direction };
            Some(ShapeHit { distance: hit.time_of_impact, point: ray.point_at(hit.time_of_impact), normal })
        };
        Ok(self.nearest(reach, filter, |bounds| bounds.ray_entry(origin, direction), test))
    }

    /// The first collider that a shape meets as it moves without turning. One that it starts in and is leaving does
    /// not count.
    pub fn cast_shape(
        &self,
        shape: &Geometry,
        from: Pose,
        direction: Vec3,
        reach: f32,
        filter: QueryFilter,
    ) -> Result<Option<Hit>> {
        let start = PosedGeometry { geometry: shape, pose: from.checked()? };
        let reach = checked_reach(reach)?;
        Ok(self.cast_shape_with_gap(start, unit_direction(direction)?, reach, 0.0, filter))
    }

    /// A shape cast along a unit direction that stops `gap` short of touching.
    pub(crate) fn cast_shape_with_gap(
        &self,
        start: PosedGeometry,
        direction: Vec3,
        reach: f32,
        gap: f32,
        filter: QueryFilter,
    ) -> Option<Hit> {
        let start_bounds = start.bounds().grown(gap);
        let origin = start_bounds.center();
        let half_size = start_bounds.size() / 2.0;
        let box_distance = |bounds: Bounds| {
            Bounds { min: bounds.min - half_size, max: bounds.max + half_size }.ray_entry(origin, direction)
        };
        self.nearest(reach, filter, box_distance, |target| {
            let hit = pair_tests::sweep(start, direction, reach, gap, target)?;
            let normal = target.pose.rotation * hit.normal2;
            Some(ShapeHit { distance: hit.time_of_impact, point: target.pose * hit.witness2, normal })
        })
    }

    /// The point on any collider that is nearest to `point`, within a distance.
    pub fn closest_point(&self, point: Vec3, reach: f32, filter: QueryFilter) -> Result<Option<Hit>> {
        point.finite("a point")?;
        let test = |target: PosedGeometry| {
            let projection = target.native_shape().project_point(&target.native_pose(), point, true);
            let nearest = if projection.is_inside { point } else { projection.point };
            Some(ShapeHit {
                distance: nearest.distance(point),
                point: nearest,
                normal: (point - nearest).normalize_or_zero(),
            })
        };
        Ok(self.nearest(checked_reach(reach)?, filter, |bounds| Some(bounds.distance_to(point)), test))
    }

    /// The colliders that a shape overlaps, in slot order.
    pub fn overlaps(&self, shape: &Geometry, pose: Pose, filter: QueryFilter) -> Result<Vec<Party>> {
        let probe = PosedGeometry { geometry: shape, pose: pose.checked()? };
        let mut found = self.near(probe.bounds(), filter);
        found.retain(|&other| pair_tests::are_within(probe, self.posed_geometry(other), 0.0));
        Ok(found.into_iter().map(|other| self.party(other)).collect())
    }

    /// The colliders whose boxes meet a region, in slot order.
    pub fn near(&self, region: Bounds, filter: QueryFilter) -> Vec<ColliderHandle> {
        self.near_except(region, |_| false, filter)
    }

    /// The same, without the indexed colliders inside any box that is skipped.
    pub(crate) fn near_except(
        &self,
        region: Bounds,
        is_skipped: impl Fn(Bounds) -> bool,
        filter: QueryFilter,
    ) -> Vec<ColliderHandle> {
        let mut found = Vec::new();
        for tree in self.trees(filter) {
            tree.search(|bounds| bounds.meets(region) && !is_skipped(bounds), |handle| found.push(handle));
        }
        let keep_if_near = |handle| {
            if self.posed_geometry(handle).bounds().meets(region) {
                found.push(handle);
            }
        };
        self.search_simulated(|bounds| bounds.meets(region), keep_if_near);
        found.retain(|&handle| self.passes(handle, filter));
        found.sort_unstable();
        found
    }

    pub(crate) fn posed_geometry(&self, handle: ColliderHandle) -> PosedGeometry<'a> {
        let collider = self.colliders.at(handle);
        let pose = collider.body.map_or(collider.desc.pose, |body| self.motions.at(body).pose * collider.desc.pose);
        PosedGeometry { geometry: &self.shapes.at(collider.shape).geometry, pose }
    }

    fn party(&self, handle: ColliderHandle) -> Party {
        self.colliders.at(handle).party(handle, |body| self.bodies.at(body).owner)
    }

    fn trees(&self, filter: QueryFilter) -> impl Iterator<Item = &'a BoundsTree<kind::Collider>> + use<'a> {
        let count = if filter.sensors { 3 } else { 2 };
        [&self.index.trees.statics, &self.index.trees.movables, &self.index.trees.sensors].into_iter().take(count)
    }

    /// Finds the enabled colliders that the index does not have, and whose padded boxes pass a test.
    pub(crate) fn search_simulated(&self, test: impl Fn(Bounds) -> bool, mut found: impl FnMut(ColliderHandle)) {
        let is_enabled = |collider: &Collider| {
            collider.desc.enabled && collider.body.is_none_or(|body| self.bodies.at(body).desc.enabled)
        };
        let keep = |handle| {
            if self.index.proxies.find(handle).is_none() && self.colliders.find(handle).is_some_and(is_enabled) {
                found(handle);
            }
        };
        match self.awake {
            AwakeColliders::InSolvers(groups) => groups.search(&test, keep),
            AwakeColliders::InTree(tree) => tree.search(test, keep),
        }
    }

    fn passes(&self, handle: ColliderHandle, filter: QueryFilter) -> bool {
        let collider = self.colliders.at(handle);
        let is_excepted = |(except, body)| body == except || self.bodies.at(body).leader == Some(except);
        collider.desc.filter.layers & filter.mask != 0
            && !filter.except.zip(collider.body).is_some_and(is_excepted)
            && filter.accept.is_none_or(|accept| accept(handle))
    }

    /// The nearest hit that `test` finds. `box_distance` is a lower bound on the distance to anything in a box.
    fn nearest(
        &self,
        reach: f32,
        filter: QueryFilter,
        box_distance: impl Fn(Bounds) -> Option<f32>,
        test: impl Fn(PosedGeometry) -> Option<ShapeHit>,
    ) -> Option<Hit> {
        // The two kinds of distance round differently; the slack lets every tie be tested.
        let lower_bound = |bounds| box_distance(bounds).map_or(f32::INFINITY, |distance| distance * 0.9999 - 1e-4);
        let limit = Cell::new(reach);
        let mut best: Option<Hit> = None;
        // Tests one collider, and returns the distance beyond which the search can stop.
        let mut visit = |handle| {
            if self.passes(handle, filter)
                && let Some(ShapeHit { distance, point, normal }) = test(self.posed_geometry(handle))
            {
                let wins_tie = distance == limit.get() && best.is_none_or(|best| handle < best.on.collider);
                if distance < limit.get() || wins_tie {
                    limit.set(distance);
                    best = Some(Hit { on: self.party(handle), distance, point, normal });
                }
            }
            limit.get()
        };
        for tree in self.trees(filter) {
            tree.nearest(limit.get(), lower_bound, &mut visit);
        }
        self.search_simulated(|bounds| lower_bound(bounds) <= limit.get(), |handle| _ = visit(handle));
        best
    }
}

/// An infinite reach becomes one that is longer than any distance in range.
fn checked_reach(reach: f32) -> Result<f32, Invalid> {
    reach.within(0.0..=f32::INFINITY, "a query's reach")?;
    Ok(reach.min(1e12))
}

fn unit_direction(direction: Vec3) -> Result<Vec3, Invalid> {
    direction.try_normalize().ok_or_else(|| Invalid(format!("{direction} is not a direction")))
}
