use ridge_data::{LinkHandle, NavMapHandle, Number, Vec3};

use crate::flat::flat;
use crate::mesh::Spot;
use crate::search::Leg;
use crate::terrain::Terrain;
use crate::{NavError, NavServer, Result};

/// How far from the mesh, in metres, a point that is given to a path, a ray, a link or an agent may be. For one that is
/// farther, use [`NavServer::closest_point`] first.
pub const REACH: f32 = 2.0;

/// A way over a map, pulled taut.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// Its start, each point at which it turns as seen from above, and its end. All are on the mesh.
    pub points: Vec<Vec3>,
    /// Each link that it takes, with the index of the point where that begins. It lands on the next.
    pub links: Vec<(usize, LinkHandle)>,
}

impl Path {
    /// The sum of the distances between its points.
    pub fn length(&self) -> f32 {
        self.points.array_windows().map(|[from, to]| from.distance(*to)).sum()
    }
}

/// How far a straight walk gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it ends, on the ground.
    pub point: Vec3,
    /// The normal of the edge that stopped it, if one did.
    pub wall: Option<Vec3>,
}

impl Terrain<'_> {
    pub fn locate(&self, point: Vec3, reach: f32) -> Result<Spot> {
        point.finite("a point").and(reach.not_negative("a reach"))?;
        let nearest = self.mesh.nearest(point, reach, |polygon| self.region_of(polygon).enabled);
        nearest.ok_or(NavError::OffMesh { point, reach })
    }

    pub fn legs(&self, from: Spot, to: Spot) -> Result<Vec<Leg>> {
        self.search(from, to).ok_or(NavError::Unreachable { from: from.point, to: to.point })
    }
}

/// # Queries
///
/// Each sees every call made before it, and changes nothing.
impl NavServer {
    /// The nearest walkable point within `reach` metres. Over a slope it is the one straight below or above.
    pub fn closest_point(&self, map: NavMapHandle, point: Vec3, reach: f32) -> Result<Vec3> {
        Ok(self.terrain(map)?.locate(point, reach)?.point)
    }

    /// The name of the region at a point, if it is in one, switched on or not.
    pub fn region_at(&self, map: NavMapHandle, point: Vec3) -> Result<Option<&str>> {
        let (mesh, ()) = (self.terrain(map)?.mesh, point.finite("a point")?);
        let spot = mesh.nearest(point, REACH, |_| true).ok_or(NavError::OffMesh { point, reach: REACH })?;
        Ok(mesh.polygon(spot.polygon).region.map(|region| &*mesh.desc().regions[usize::from(region)]))
    }

    /// Walks straight from one point towards another, on whichever floor the first is. The height of `to` is not used.
    pub fn cast_ray(&self, map: NavMapHandle, from: Vec3, to: Vec3) -> Result<Ray> {
        let (terrain, ()) = (self.terrain(map)?, to.finite("a point")?);
        let start = terrain.locate(from, REACH)?;
        let end = terrain.walk(start.polygon, flat(start.point), flat(to), |_| {});
        let wall = end.wall.map(|along| Vec3::new(-along.y, 0.0, along.x));
        Ok(Ray { point: terrain.mesh.settle(end.polygon, end.place).point, wall })
    }

    /// A short, cheap path. It may be a little longer than the best there is.
    pub fn find_path(&self, map: NavMapHandle, from: Vec3, to: Vec3) -> Result<Path> {
        let terrain = self.terrain(map)?;
        let (mut start, end) = (terrain.locate(from, REACH)?, terrain.locate(to, REACH)?);
        let mut path = Path { points: Vec::new(), links: Vec::new() };
        for Leg { portals, end, link } in terrain.legs(start, end)? {
            path.points.push(start.point);
            path.points.extend(terrain.corners(start.point, &portals, end.point).into_iter().map(|corner| corner.0));
            if let Some((link, landing)) = link {
                path.links.push((path.points.len() - 1, link));
                start = landing;
            }
        }
        Ok(path)
    }
}
