use std::cell::Cell;

use rapier3d::parry::query::Ray;
use ridge_data::{BodyHandle, Bounds, ColliderHandle, Invalid, Motion, Number, Pose, Vec3, kind};
use ridge_handle::Rows;

use crate::index::{Entry, Trees};
use crate::objects::{Body, Collider, Objects, Shape};
use crate::pairs::{Placed, are_within, sweep};
use crate::solver::Solver;
use crate::{Geometry, Party, Result, native};

/// Which colliders a query may find. The default is every solid one.
#[derive(Clone, Copy)]
pub struct QueryFilter<'a> {
    /// A bit for each layer to look in.
    pub mask: u32,
    /// Whether sensors are found too.
    pub sensors: bool,
    /// A body to leave out, such as the one that shoots.
    pub except: Option<BodyHandle>,
    /// A last word on each collider.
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

/// Questions about a simulation now, or about a snapshot of it. They see every call made so far and change nothing.
///
/// Of equally near colliders the one in the lowest slot is given, so answers do not depend on what is asleep.
#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub(crate) shapes: Rows<'a, Shape, kind::Shape>,
    pub(crate) bodies: Rows<'a, Body, kind::Body>,
    pub(crate) motions: Rows<'a, Motion, kind::Body>,
    pub(crate) colliders: Rows<'a, Collider, kind::Collider>,
    pub(crate) trees: &'a Trees,
    pub(crate) filed: Rows<'a, Entry, kind::Collider>,
    pub(crate) solver: &'a Solver,
}

impl<'a> Queries<'a> {
    pub(crate) fn present(objects: &'a Objects, solver: &'a Solver) -> Self {
        let (trees, filed) = objects.index.view();
        Self {
            shapes: Rows::Table(&objects.shapes),
            bodies: Rows::Table(&objects.bodies),
            motions: Rows::Table(&objects.motions),
            colliders: Rows::Table(&objects.colliders),
            trees,
            filed,
            solver,
        }
    }

    /// Where a body is, and how it moves.
    pub fn motion(&self, body: BodyHandle) -> Result<Motion> {
        Ok(*self.motions.get(body)?)
    }

    /// The first collider along a ray, within a distance. `direction` need not be unit, and `reach` may be infinite.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, reach: f32, filter: QueryFilter) -> Result<Option<Hit>> {
        origin.finite("a ray's origin")?;
        let (direction, reach) = course(direction, reach)?;
        let ray = Ray::new(origin, direction);
        Ok(self.nearest(
            reach,
            filter,
            |bounds| bounds.ray_entry(origin, direction),
            |(geometry, pose)| {
                let hit = geometry.native().cast_ray_and_get_normal(&native::pose(pose), &ray, reach, true)?;
                let normal = if hit.time_of_impact > 0.0 { hit.normal } else { -direction };
                Some((hit.time_of_impact, ray.point_at(hit.time_of_impact), normal))
            },
        ))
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
        let (from, (direction, reach)) = (from.checked()?, course(direction, reach)?);
        Ok(self.approach((shape, from), direction, reach, 0.0, filter))
    }

    /// A shape cast along a unit direction that stops `gap` short of touching.
    pub(crate) fn approach(
        &self,
        (shape, from): Placed,
        direction: Vec3,
        reach: f32,
        gap: f32,
        filter: QueryFilter,
    ) -> Option<Hit> {
        let own = shape.bounds(from).grown(gap);
        let (origin, half_size) = (own.center(), own.size() / 2.0);
        let entry = |bounds: Bounds| {
            Bounds { min: bounds.min - half_size, max: bounds.max + half_size }.ray_entry(origin, direction)
        };
        self.nearest(reach, filter, entry, |other| {
            let hit = sweep((shape, from), direction, reach, gap, other)?;
            Some((hit.time_of_impact, other.1 * hit.witness2, other.1.rotation * hit.normal2))
        })
    }

    /// The point on any collider that is nearest to `point`, within a distance.
    pub fn closest_point(&self, point: Vec3, reach: f32, filter: QueryFilter) -> Result<Option<Hit>> {
        point.finite("a point")?;
        let (_, reach) = course(Vec3::X, reach)?;
        Ok(self.nearest(
            reach,
            filter,
            |bounds| Some(bounds.distance_to(point)),
            |(geometry, pose)| {
                let nearest = geometry.native().project_point(&native::pose(pose), point, true);
                let at = if nearest.is_inside { point } else { nearest.point };
                Some((at.distance(point), at, (point - at).normalize_or_zero()))
            },
        ))
    }

    /// The colliders that a shape overlaps, in slot order.
    pub fn overlaps(&self, shape: &Geometry, pose: Pose, filter: QueryFilter) -> Result<Vec<Party>> {
        let pose = pose.checked()?;
        let near = self.near(shape.bounds(pose), filter).into_iter();
        Ok(near
            .filter(|&other| are_within((shape, pose), self.placed(other), 0.0))
            .map(|other| self.party(other))
            .collect())
    }

    /// The colliders whose boxes meet a region, in slot order.
    pub fn near(&self, region: Bounds, filter: QueryFilter) -> Vec<ColliderHandle> {
        let mut found = Vec::new();
        self.trees(filter).for_each(|tree| tree.search(|bounds| bounds.meets(region), |handle| found.push(handle)));
        found.extend(self.awake(|bounds| bounds.meets(region)).filter(|&handle| {
            let (geometry, pose) = self.placed(handle);
            geometry.bounds(pose).meets(region)
        }));
        found.retain(|&handle| self.passes(handle, filter));
        found.sort_unstable();
        found
    }

    pub(crate) fn placed(&self, handle: ColliderHandle) -> Placed<'a> {
        let collider = self.colliders.at(handle);
        let pose = collider.body.map_or(collider.desc.pose, |body| self.motions.at(body).pose * collider.desc.pose);
        (&self.shapes.at(collider.shape).geometry, pose)
    }

    fn party(&self, handle: ColliderHandle) -> Party {
        Party::new(handle, self.colliders.at(handle), |body| self.bodies.at(body).owner)
    }

    fn trees(&self, filter: QueryFilter) -> impl Iterator<Item = &'a ridge_data::BoundsTree<kind::Collider>> + use<'a> {
        [&self.trees.solids, &self.trees.sensors].into_iter().take(1 + usize::from(filter.sensors))
    }

    /// The active colliders that are not filed, whose padded boxes in the solver are `wanted`.
    fn awake(&self, wanted: impl Fn(Bounds) -> bool) -> impl Iterator<Item = ColliderHandle> {
        self.solver.moving_colliders(wanted).filter(|&handle| {
            let active = |collider: &Collider| {
                collider.desc.enabled && collider.body.is_none_or(|body| self.bodies.at(body).desc.enabled)
            };
            self.filed.find(handle).is_none() && self.colliders.find(handle).is_some_and(active)
        })
    }

    fn passes(&self, handle: ColliderHandle, filter: QueryFilter) -> bool {
        let collider = self.colliders.at(handle);
        collider.desc.filter.layers & filter.mask != 0
            && (filter.except.is_none() || collider.body != filter.except)
            && filter.accept.is_none_or(|accept| accept(handle))
    }

    /// `entry` is a lower bound on the distance to what is in a box. `test` gives a distance, a point and a normal.
    fn nearest(
        &self,
        reach: f32,
        filter: QueryFilter,
        entry: impl Fn(Bounds) -> Option<f32>,
        test: impl Fn(Placed) -> Option<(f32, Vec3, Vec3)>,
    ) -> Option<Hit> {
        // The two kinds of distance round differently; the slack lets every tie be tested.
        let entry = |bounds| entry(bounds).map_or(f32::INFINITY, |distance| distance * 0.9999 - 1e-4);
        let (limit, mut best) = (Cell::new(reach), None::<Hit>);
        let mut consider = |handle| {
            if let Some((distance, point, normal)) =
                self.passes(handle, filter).then(|| test(self.placed(handle))).flatten()
                && (distance < limit.get()
                    || (distance == limit.get() && best.is_none_or(|best| handle < best.on.collider)))
            {
                limit.set(distance);
                best = Some(Hit { on: self.party(handle), distance, point, normal });
            }
            limit.get()
        };
        self.trees(filter).for_each(|tree| tree.nearest(limit.get(), entry, &mut consider));
        self.awake(|bounds| entry(bounds) <= limit.get()).for_each(|handle| _ = consider(handle));
        best
    }
}

fn course(direction: Vec3, reach: f32) -> Result<(Vec3, f32), Invalid> {
    reach.within(0.0..=f32::INFINITY, "a query's reach")?;
    let unit = direction.try_normalize().ok_or_else(|| Invalid(format!("{direction} is not a direction")))?;
    Ok((unit, reach.min(1e12)))
}
