//! Warm starting. A pair's *loads* are the forces in its contacts, from which the solver starts when it makes those
//! anew. Without them a stack sags while the solver finds them again.

use rapier3d::geometry::{Contact, ContactManifold, NEW_CONTACT_BIT};
use rapier3d::math::Pose;
use rapier3d::parry::shape::{PackedFeatureId, Shape};
use ridge_data::Vec3;
use serde::Serialize;
use smallvec::SmallVec;

use super::patches::{MAX_POINTS, SAME_POINT, spanning_points};

/// A patch takes over the load of one whose normal is within thirty degrees of its own.
const SIMILAR_NORMALS: f32 = 0.866;

/// In newtons: the weight of the heaviest body under the greatest gravity is less.
const MAX_FORCE: f32 = 1e30;

/// What one manifold bore, in newtons. Its places and its normal are in the space of the pair's moving collider, which
/// they stay with as that slides.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct PatchLoad {
    pub normal: Vec3,
    /// On that collider, in world space.
    pub friction: Vec3,
    /// The torque of friction about the normal.
    pub twist: f32,
    /// Each point, with the force along the normal there.
    pub points: SmallVec<(Vec3, f32), MAX_POINTS>,
}

pub(crate) type PatchLoads = SmallVec<PatchLoad, 1>;

/// How Rapier's manifolds of a pair are turned into loads and back.
#[derive(Clone, Copy)]
pub(crate) struct LoadFrame {
    pub is_first_carried: bool,
    /// Rapier keeps the impulses of one substep.
    pub substep_length: f32,
}

impl LoadFrame {
    fn side<T>(self, first: T, second: T) -> T {
        if self.is_first_carried { first } else { second }
    }

    /// The loads on the manifolds that the last step solved.
    pub fn read(self, manifolds: &[ContactManifold]) -> PatchLoads {
        let mut loads = PatchLoads::new();
        for manifold in manifolds {
            let indices = manifold.data.solver_contacts.iter().map(|contact| contact.contact_id[0] & !NEW_CONTACT_BIT);
            let solved = indices.map(|index| &manifold.points[index as usize]);
            let Some(bearing) = solved.clone().find(|point| point.data.impulse > 0.0) else { continue };
            let force = |point: &Contact| point.data.warmstart_impulse / self.substep_length;
            loads.push(PatchLoad {
                normal: self.side(manifold.local_n1, manifold.local_n2),
                friction: bearing.data.warmstart_tangent_world * self.side(1.0, -1.0) / self.substep_length,
                twist: bearing.data.warmstart_twist_impulse / self.substep_length,
                points: solved.map(|point| (self.place(point), force(point))).collect(),
            });
        }
        loads
    }

    fn place(self, point: &Contact) -> Vec3 {
        self.side(point.local_p1, point.local_p2)
    }

    fn manifold_for<'a>(self, load: &PatchLoad, all: &'a mut [ContactManifold]) -> Option<&'a mut ContactManifold> {
        let likeness = |manifold: &ContactManifold| self.side(manifold.local_n1, manifold.local_n2).dot(load.normal);
        let similar = all.iter_mut().filter(|new| !new.points.is_empty() && likeness(new) > SIMILAR_NORMALS);
        similar.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    }

    /// Puts the points of new manifolds back where the loads were, if the shapes still meet there. Any four points of
    /// the end of a barrel will do for it, but a stack that is given other ones has to find its balance again.
    pub fn restore_points(
        self,
        loads: &[PatchLoad],
        [first, second]: [&dyn Shape; 2],
        pos12: &Pose,
        manifolds: &mut [ContactManifold],
    ) {
        let (carrier, other, pose) = self.side((first, second, pos12.inverse()), (second, first, *pos12));
        for load in loads {
            let Some(manifold) = self.manifold_for(load, manifolds) else { continue };
            let has_point_at =
                |place: Vec3| manifold.points.iter().any(|new| self.place(new).distance(place) < SAME_POINT);
            if manifold.points.len() <= MAX_POINTS && load.points.iter().all(|&(place, _)| has_point_at(place)) {
                continue;
            }
            let normal = self.side(manifold.local_n2, manifold.local_n1);
            let on_plane = self.side(manifold.points[0].local_p2, manifold.points[0].local_p1);
            let contact_at = |&(place, _): &(Vec3, f32)| {
                let separation = normal.dot(pose * place - on_plane);
                let on_other = pose * place - normal * separation;
                let is_on = |shape: &dyn Shape, point| shape.distance_to_local_point(point, true) < SAME_POINT;
                let unknown = PackedFeatureId::UNKNOWN;
                (is_on(carrier, place) && is_on(other, on_other))
                    .then(|| Contact::flipped(on_other, place, unknown, unknown, separation, self.is_first_carried))
            };
            let depth = |points: &[Contact]| points.iter().map(|point| -point.dist).fold(f32::MIN, f32::max);
            if let Some(points) = load.points.iter().map(contact_at).collect::<Option<Vec<_>>>()
                && (depth(&points) - depth(&manifold.points)).abs() < SAME_POINT
            {
                manifold.points = points;
            }
        }
    }

    /// Moves each load to the nearest point of new manifolds, if there is one within `reach`.
    pub fn write(self, loads: &[PatchLoad], reach: f32, manifolds: &mut [ContactManifold]) {
        for load in loads {
            let Some(manifold) = self.manifold_for(load, manifolds) else { continue };
            if manifold.points.len() > MAX_POINTS {
                // A load must not go to a point that Rapier leaves out.
                let kept = spanning_points(&manifold.points, manifold.local_n1, |point| (point.local_p1, point.dist));
                manifold.points = kept.to_vec();
            }

            let mut has_taken_any = false;
            for &(place, force) in load.points.iter().filter(|point| point.1 > 0.0) {
                let distance = |point: &Contact| self.place(point).distance(place);
                let nearest = manifold.points.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)));
                if let Some(point) = nearest.filter(|point| distance(point) < reach) {
                    point.data.warmstart_impulse += force * self.substep_length;
                    // Rapier takes a point with no impulse for a new one, which bounces.
                    point.data.impulse = point.data.warmstart_impulse;
                    has_taken_any = true;
                }
            }
            if has_taken_any {
                // Each point has a copy of the whole manifold's friction.
                for point in &mut manifold.points {
                    point.data.warmstart_tangent_world += load.friction * self.side(1.0, -1.0) * self.substep_length;
                    point.data.warmstart_twist_impulse += load.twist * self.substep_length;
                }
            }
        }
    }
}

impl PatchLoad {
    /// Whether a solver could have given it.
    pub fn is_plausible(&self) -> bool {
        (self.normal.length() - 1.0).abs() < 0.01
            && self.friction.abs().cmplt(Vec3::splat(MAX_FORCE)).all()
            && self.twist.abs() < MAX_FORCE
            && self.points.len() <= MAX_POINTS
            && self.points.iter().all(|(place, force)| place.is_finite() && (0.0..MAX_FORCE).contains(force))
    }

    pub fn scaled(mut self, factor: f32) -> Self {
        self.friction *= factor;
        self.twist *= factor;
        for (_, force) in &mut self.points {
            *force *= factor;
        }
        self
    }
}
