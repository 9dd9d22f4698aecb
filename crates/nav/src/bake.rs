use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use ridge_data::{Affine3A, Bounds, Invalid, MeshDesc, NavMeshDesc, Number, Vec3, require};

use crate::NavMesh;
use crate::tile::{Layout, TILE};

/// The most tiles of 128 × 128 cells in a bake: 19 km² for the default agent.
const MOST_TILES: usize = 65_536;

/// A named part of a mesh, which has a cost and can be switched off. Its edges become the edges of polygons.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionDesc {
    /// Several volumes may have one name.
    pub name: String,
    /// It covers the hull of these as seen from above, between the lowest and the highest of them.
    pub points: Vec<Vec3>,
}

/// What a mesh is baked for.
#[derive(Clone, Debug, PartialEq)]
pub struct BakeDesc {
    /// How far the mesh keeps from walls and ledges; by default 0.4 m. Detail is about a third of this.
    pub radius: f32,
    /// The least headroom; by default 1.8 m.
    pub height: f32,
    /// The highest step that is walked up; by default 0.4 m.
    pub step: f32,
    /// The steepest ground, in radians; by default 45°.
    pub slope: f32,
    /// What to bake; by default all the ground.
    pub bounds: Option<Bounds>,
    /// A later one covers an earlier. There may be 250 names.
    pub regions: Vec<RegionDesc>,
}

impl Default for BakeDesc {
    fn default() -> Self {
        Self {
            radius: 0.4,
            height: 1.8,
            step: 0.4,
            slope: std::f32::consts::FRAC_PI_4,
            bounds: None,
            regions: Vec::new(),
        }
    }
}

impl BakeDesc {
    /// The regions' names, each once.
    pub(crate) fn names(&self) -> Vec<String> {
        self.regions.iter().map(|region| region.name.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Refuses what no bake could use.
    pub fn check(&self) -> Result<(), Invalid> {
        [self.radius, self.height].within(0.01..=100.0, "the radius or height to bake for")?;
        self.step.within(0.0..=self.height, "the step to bake for")?;
        self.slope.within(0.0..=1.5, "the slope to bake for, in radians,")?;
        self.bounds.map_or(Ok(()), |bounds| {
            [bounds.min, bounds.max].finite("a bound").and(bounds.size().not_negative("the bounds' size"))
        })?;
        require!(self.names().len() <= 250, "there are {} regions, and the limit is 250", self.names().len());
        self.regions.iter().try_for_each(|region| region.points.finite("a region's coordinate"))
    }
}

/// The triangles that a mesh is baked from.
#[derive(Clone, Default)]
pub struct Ground {
    pub(crate) triangles: Vec<[Vec3; 3]>,
    /// The triangles of each convex solid.
    pub(crate) solids: Vec<Range<usize>>,
}

impl Ground {
    /// Adds a mesh in a place. Either side of a triangle can be stood on. A mesh that is `convex` is solid: otherwise
    /// a floor that runs through it is walkable inside it.
    pub fn add(&mut self, mesh: &MeshDesc, transform: Affine3A, convex: bool) {
        let first = self.triangles.len();
        let corner = |index: u32| transform.transform_point3(*mesh.positions.get(index as usize).unwrap_or(&Vec3::NAN));
        self.triangles.extend(mesh.triangles().map(|triangle| triangle.map(corner)));
        self.solids.extend((convex && self.triangles.len() > first).then_some(first..self.triangles.len()));
    }

    /// The box round all of it.
    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::of(self.triangles.as_flattened().iter().copied())
    }

    /// Starts baking on every core. The same ground and description always give the same mesh.
    pub fn bake(self, desc: BakeDesc) -> Bake {
        let job = Job::new(self, desc).map(Arc::new);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let start = |job: &Arc<Job>| {
            let job = job.clone();
            std::thread::Builder::new().name("ridge bake".into()).spawn(move || while job.bake_next() {}).ok()
        };
        let threads = job.iter().flat_map(|job| (0..cores.min(job.tiles.len())).filter_map(|_| start(job))).collect();
        Bake { job, threads }
    }
}

/// What lies in a tile or its border, as indices into the ground's lists.
#[derive(Default)]
pub(crate) struct Contents {
    pub triangles: Vec<u32>,
    pub solids: Vec<u32>,
}

struct Job {
    ground: Ground,
    layout: Layout,
    tiles: Vec<([i32; 2], Contents)>,
    next: AtomicUsize,
    stopped: AtomicBool,
    baked: Mutex<BTreeMap<usize, Result<NavMeshDesc, Invalid>>>,
}

impl Job {
    fn new(ground: Ground, desc: BakeDesc) -> Result<Self, Invalid> {
        desc.check().and(ground.triangles.as_flattened().finite("a coordinate of the ground"))?;
        let bounds = desc.bounds.or(ground.bounds()).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO));
        [bounds.min, bounds.max]
            .within(-NavMeshDesc::EXTENT + 500.0..=NavMeshDesc::EXTENT - 500.0, "a coordinate of what is baked")?;
        let (layout, mut tiles) = (Layout::new(desc, bounds)?, BTreeMap::<_, Contents>::new());
        let mut file = |corners: &[[Vec3; 3]], put: &dyn Fn(&mut Contents)| {
            for tile in layout.tiles_meeting(Bounds::of(corners.as_flattened().iter().copied()).unwrap_or(bounds)) {
                put(tiles.entry(tile).or_default());
                let size = TILE as f32 * layout.cell;
                require!(
                    tiles.len() <= MOST_TILES,
                    "the ground covers more than {MOST_TILES} tiles of {size} m: set bounds, or a larger radius"
                );
            }
            Ok::<_, Invalid>(())
        };
        for (triangle, at) in ground.triangles.iter().zip(0..) {
            file(&[*triangle], &|tile| tile.triangles.push(at))?;
        }
        for (solid, at) in ground.solids.iter().zip(0..) {
            file(&ground.triangles[solid.clone()], &|tile| tile.solids.push(at))?;
        }
        let (next, stopped, baked) = Default::default();
        Ok(Self { ground, layout, tiles: tiles.into_iter().collect(), next, stopped, baked })
    }

    /// Returns false if no tile is left to begin.
    fn bake_next(&self) -> bool {
        let at = self.next.fetch_add(1, Relaxed);
        let Some((tile, contents)) = self.tiles.get(at).filter(|_| !self.stopped.load(Relaxed)) else { return false };
        let baked = catch_unwind(AssertUnwindSafe(|| self.layout.bake(*tile, contents, &self.ground)));
        let baked = baked.unwrap_or_else(|_| Err("baking it panicked".into()));
        let baked = baked.map_err(|cause| Invalid(format!("the ground near {}: {cause}", self.layout.center(*tile))));
        self.stopped.fetch_or(baked.is_err(), Relaxed);
        self.baked.lock().unwrap_or_else(PoisonError::into_inner).insert(at, baked);
        true
    }
}

/// A bake in progress. Dropping it cancels it.
#[must_use = "dropping a bake cancels it"]
pub struct Bake {
    job: Result<Arc<Job>, Invalid>,
    threads: Vec<JoinHandle<()>>,
}

impl Bake {
    /// How far it has got, in tiles.
    pub fn progress(&self) -> ridge_data::Progress {
        let done = |job: &Job| job.baked.lock().unwrap_or_else(PoisonError::into_inner).len();
        self.job
            .as_ref()
            .map(|job| ridge_data::Progress { done: done(job), total: job.tiles.len() })
            .unwrap_or_default()
    }

    /// Whether every tile is finished. Where no thread can be started, as on the web, each call bakes one.
    pub fn is_finished(&self) -> bool {
        match &self.job {
            Ok(job) if self.threads.is_empty() => !job.bake_next(),
            _ => self.threads.iter().all(JoinHandle::is_finished),
        }
    }

    /// Blocks until it is finished, and joins the tiles up.
    pub fn wait(mut self) -> Result<NavMesh, Invalid> {
        let job = self.job.clone()?;
        while self.threads.is_empty() && job.bake_next() {}
        self.threads.drain(..).for_each(|thread| _ = thread.join());
        let mut whole = job.layout.blank_mesh();
        for tile in std::mem::take(&mut *job.baked.lock().unwrap_or_else(PoisonError::into_inner)).into_values() {
            let (mut tile, first) = (tile?, whole.vertices.len() as u32);
            for polygon in &mut tile.polygons {
                polygon
                    .corners
                    .iter_mut()
                    .chain(polygon.surface.as_flattened_mut())
                    .for_each(|vertex| *vertex += first);
            }
            whole.vertices.append(&mut tile.vertices);
            whole.polygons.append(&mut tile.polygons);
        }
        NavMesh::new(whole)
    }
}

impl Drop for Bake {
    fn drop(&mut self) {
        self.job.iter().for_each(|job| job.stopped.store(true, Relaxed));
    }
}
