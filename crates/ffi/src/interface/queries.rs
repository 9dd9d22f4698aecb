//! The calls for ray casts, shape casts and overlaps.

use ridge3d::physics::{Geometry, Party, Queries, QueryFilter};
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

impl Query {
    /// The moment that the query asks about.
    fn scene(self, ridge: &Runtime) -> Result<Queries<'_>> {
        Ok(match self.snapshot.optional()? {
            Some(snapshot) => ridge.snapshots.get(snapshot)?.queries(),
            None => ridge.world.physics().queries(),
        })
    }

    fn filter(self) -> Result<QueryFilter<'static>> {
        Ok(QueryFilter { mask: self.mask, sensors: self.sensors.get(), except: self.except.optional()?, accept: None })
    }
}

impl Hit {
    /// A hit that has only its handles.
    fn on(world: &World, party: Party) -> Self {
        Self {
            collider: party.collider.into(),
            body: party.body.into(),
            node: world.node_of(party).into(),
            ..Self::default()
        }
    }

    fn new(world: &World, hit: Option<ridge3d::physics::Hit>) -> Self {
        let Some(hit) = hit else { return Self::default() };
        Self { distance: hit.distance, point: hit.point, normal: hit.normal, ..Self::on(world, hit.on) }
    }
}

functions! {
    /// The first thing along a ray, within `reach` metres.
    fn cast_ray(ridge, origin: Vec3, direction: Vec3, reach: f32, query: Query) -> Hit {
        Hit::new(&ridge.world, query.scene(ridge)?.cast_ray(origin, direction, reach, query.filter()?)?)
    }

    /// The first thing that a shape meets as it moves.
    fn cast_shape(ridge, shape: ShapeDesc, from: Pose, direction: Vec3, reach: f32, query: Query) -> Hit {
        let shape = Geometry::new(shape.try_into()?)?;
        Hit::new(&ridge.world, query.scene(ridge)?.cast_shape(&shape, from, direction, reach, query.filter()?)?)
    }

    /// The nearest point of any collider, within `reach` metres.
    fn closest_point(ridge, point: Vec3, reach: f32, query: Query) -> Hit {
        Hit::new(&ridge.world, query.scene(ridge)?.closest_point(point, reach, query.filter()?)?)
    }

    /// All that a shape overlaps. The hits have only their handles.
    fn overlaps(ridge, shape: ShapeDesc, pose: Pose, query: Query) -> Vec<Hit> {
        let shape = Geometry::new(shape.try_into()?)?;
        let overlaps = query.scene(ridge)?.overlaps(&shape, pose, query.filter()?)?;
        overlaps.into_iter().map(|party| Hit::on(&ridge.world, party)).collect()
    }
}
