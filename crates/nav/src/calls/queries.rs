//! The calls that ask about a map: closest points, regions, rays and paths.

use ridge_data::{LinkHandle, NavMapHandle, Number, Vec3};

use crate::error::{NavError, Result};
use crate::mesh::REACH;
use crate::planar::xz;
use crate::server::NavServer;

/// A path over a map, pulled taut.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// Its start, each point at which it turns as seen from above, and its end. All are on the mesh.
    pub points: Vec<Vec3>,
    /// Each link that it takes, with the index of the point where the link begins. The link lands on the next point.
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

/// # Queries
///
/// Each sees every call made before it, and changes nothing.
impl NavServer {
    /// The nearest walkable point within `reach` metres. Over a slope it is the one straight below or above.
    pub fn closest_point(&self, map: NavMapHandle, point: Vec3, reach: f32) -> Result<Vec3> {
        Ok(self.query(map)?.locate(point, reach)?.point)
    }

    /// The name of the region at a point, if it is in one, switched on or not.
    pub fn region_at(&self, map: NavMapHandle, point: Vec3) -> Result<Option<&str>> {
        let mesh = self.query(map)?.mesh;
        point.finite("a point")?;
        let closest = mesh.closest(point).ok_or(NavError::OffMesh { point, reach: REACH })?;
        let region = mesh.polygon(closest.polygon).region;
        Ok(region.map(|region| mesh.desc().regions[usize::from(region)].as_str()))
    }

    /// Walks straight from one point towards another, on whichever floor the first is. The height of `to` is not used.
    pub fn cast_ray(&self, map: NavMapHandle, from: Vec3, to: Vec3) -> Result<Ray> {
        let query = self.query(map)?;
        to.finite("a point")?;
        let start = query.locate(from, REACH)?;
        let end = query.raycast(start.polygon, xz(start.point), xz(to), |_| {});
        let point = query.mesh.closest_on_polygon(end.polygon, end.point).point;
        let wall = end.wall.map(|along| Vec3::new(-along.y, 0.0, along.x));
        Ok(Ray { point, wall })
    }

    /// A short, cheap path. It may be a little longer than the best there is.
    pub fn find_path(&self, map: NavMapHandle, from: Vec3, to: Vec3) -> Result<Path> {
        let query = self.query(map)?;
        let mut start = query.locate(from, REACH)?;
        let goal = query.locate(to, REACH)?;
        let mut path = Path { points: Vec::new(), links: Vec::new() };
        for corridor in query.find_corridors(start, goal)? {
            path.points.push(start.point);
            for waypoint in query.pull_taut(start.point, &corridor.portals, corridor.end.point) {
                path.points.push(waypoint.point);
            }
            if let Some(traversal) = corridor.link {
                path.links.push((path.points.len() - 1, traversal.link));
                start = traversal.landing;
            }
        }
        Ok(path)
    }
}
