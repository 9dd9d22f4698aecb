use ridge3d::physics::{Geometry, Party, Queries};
use ridge3d::{Pose, Vec3, World, kind};

use super::physics::ShapeDesc;
use crate::abi::{Flag, Token};
use crate::{Result, Runtime, functions, structs};

structs! {
    /// What a query looks at.
    Query {
        /// Asks about a past moment, as for lag compensation. With zero, about the present.
        snapshot: Token<kind::Snapshot>,
        /// A body to leave out, or zero.
        except: Token<kind::Body>,
        /// The layers that count.
        mask: u32 = u32::MAX,
        /// Sensors count too.
        sensors: Flag,
    }
    /// What a query found.
    Hit {
        /// Zero if it found nothing.
        collider: Token<kind::Collider>,
        /// Zero for a static collider.
        body: Token<kind::Body>,
        /// Zero for a collider with no node.
        node: Token<kind::Node>,
        distance: f32,
        point: Vec3,
        normal: Vec3,
    }
}

impl Runtime {
    fn ask(&self, query: Query) -> Result<(Queries<'_>, ridge3d::physics::QueryFilter<'static>)> {
        let past = query.snapshot.optional()?.map(|snapshot| self.snapshots.get(snapshot)).transpose()?;
        let (mask, sensors, except) = (query.mask, query.sensors.get(), query.except.optional()?);
        let queries = past.map_or_else(|| self.world.physics().queries(), ridge3d::Snapshot::queries);
        Ok((queries, ridge3d::physics::QueryFilter { mask, sensors, except, accept: None }))
    }
}

fn on(world: &World, party: Party) -> Hit {
    Hit {
        collider: party.collider.into(),
        body: party.body.into(),
        node: world.node_of(party).into(),
        ..Hit::default()
    }
}

fn convert(world: &World, hit: Option<ridge3d::physics::Hit>) -> Hit {
    hit.map_or_else(Hit::default, |hit| Hit {
        distance: hit.distance,
        point: hit.point,
        normal: hit.normal,
        ..on(world, hit.on)
    })
}

functions! {
    /// The first thing along a ray, within `reach` metres.
    fn cast_ray(ridge, origin: Vec3, direction: Vec3, reach: f32, query: Query) -> Hit {
        let (queries, filter) = ridge.ask(query)?;
        convert(&ridge.world, queries.cast_ray(origin, direction, reach, filter)?)
    }

    /// The first thing that a shape meets as it moves.
    fn cast_shape(ridge, shape: ShapeDesc, from: Pose, direction: Vec3, reach: f32, query: Query) -> Hit {
        let ((queries, filter), shape) = (ridge.ask(query)?, Geometry::new(shape.try_into()?)?);
        convert(&ridge.world, queries.cast_shape(&shape, from, direction, reach, filter)?)
    }

    /// The nearest point of any collider, within `reach` metres.
    fn closest_point(ridge, point: Vec3, reach: f32, query: Query) -> Hit {
        let (queries, filter) = ridge.ask(query)?;
        convert(&ridge.world, queries.closest_point(point, reach, filter)?)
    }

    /// All that a shape overlaps. The hits have only their handles.
    fn overlaps(ridge, shape: ShapeDesc, pose: Pose, query: Query) -> Vec<Hit> {
        let ((queries, filter), shape) = (ridge.ask(query)?, Geometry::new(shape.try_into()?)?);
        queries.overlaps(&shape, pose, filter)?.into_iter().map(|party| on(&ridge.world, party)).collect()
    }
}
