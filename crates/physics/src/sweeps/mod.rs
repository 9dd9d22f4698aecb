//! Continuous collision detection: what a body met on its way through a step. Nothing here changes the state.

mod cores;
mod path;

use ridge_data::{Bounds, ColliderHandle, Vec3};

pub(crate) use self::path::{BodyPath, swing_between};
use crate::contacts::{Impact, Sweep};
use crate::native;
use crate::objects::Objects;
use crate::pair_tests::PosedGeometry;
use crate::touches::ColliderPair;

pub(crate) struct Sweeper<'a, Touching> {
    pub objects: &'a Objects,
    /// Whether a pair had a contact in the step.
    pub is_touching: Touching,
}

impl<Touching: Fn(ColliderPair) -> bool> Sweeper<'_, Touching> {
    /// The fraction of the step after which a body met a static collider or, if it is a bullet, a sleeping body.
    pub fn first_impact_on_parked(&self, path: BodyPath) -> Option<f32> {
        let objects = self.objects;
        let mut fractions = Vec::new();
        for (own, region) in self.swept_colliders(path) {
            let mut others = objects.index.statics_in(region);
            if path.is_bullet {
                let movables = objects.index.movables_in(region).into_iter();
                others.extend(movables.filter(|&other| objects.sleeping_body(other).is_some()));
            }
            fractions.extend(others.into_iter().filter_map(|other| self.time_of_impact(path, own, None, other)));
        }
        fractions.into_iter().min_by(f32::total_cmp)
    }

    /// The solid colliders of a body, each with the box round its whole way.
    pub fn swept_colliders(&self, path: BodyPath) -> impl Iterator<Item = (ColliderHandle, Bounds)> {
        self.objects.solids_of(path.body).map(move |own| {
            let [start, end] = [path.start, path.end].map(|pose| self.objects.geometry_on(own, pose).bounds());
            (own, start.union(end).grown(path.bulge()))
        })
    }

    /// The fraction of the step after which `own` met `other`. With no path, that stood still.
    pub fn time_of_impact(
        &self,
        path: BodyPath,
        own: ColliderHandle,
        other_path: Option<BodyPath>,
        other: ColliderHandle,
    ) -> Option<f32> {
        let objects = self.objects;
        let moving = objects.geometry_on(own, path.start);
        if !objects.may_touch(own, other) {
            return None;
        }
        let obstacle = objects.posed_geometry(other);
        let obstacle_at =
            |fraction| other_path.map_or(obstacle, |path| objects.geometry_on(other, path.pose_at(fraction)));
        let offset = objects.colliders[own].desc.pose;
        let travel = path.travel() - other_path.map_or(Vec3::ZERO, |path| path.travel());
        let other_turn = other_path.map_or(0.0, |path| path.turn());
        let span =
            moving.pose.translation.distance(obstacle.pose.translation) + travel.length() + moving.geometry.radius();
        let sweep = Sweep {
            moving: moving.native_shape(),
            obstacle: obstacle.native_shape(),
            pose_at: &|fraction| native::pose(obstacle_at(fraction).pose.inverse() * (path.pose_at(fraction) * offset)),
            turn: path.turn() + other_turn,
            bulge: path.bulge() + span * other_turn.min(2.0) / 2.0,
            is_rolling: moving.native_shape().as_ball().is_some()
                && objects.is_static(other)
                && (self.is_touching)([own, other]),
        };
        let Impact { fraction, normal } = sweep.first_impact()?;

        let normal = obstacle_at(fraction).pose.rotation * normal;
        let is_solid = objects.is_solid_towards(other, normal) && objects.is_solid_towards(own, -normal);
        let is_let_through = other_path.is_none() && self.is_let_through(own, moving, travel, other);
        (is_solid && !is_let_through).then_some(fraction)
    }

    /// Whether `other` is one-sided, and lets `own` pass. `start` is the shape of `own` where it was before the step.
    fn is_let_through(&self, own: ColliderHandle, start: PosedGeometry, travel: Vec3, other: ColliderHandle) -> bool {
        self.objects.passes_through(start, |_| travel, other) && !(self.is_touching)([own, other])
    }
}
