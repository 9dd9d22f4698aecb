//! A bake in progress: its queue of tiles, its threads, and joining the tiles into one mesh.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use ridge_data::{Bounds, Invalid, NavMeshDesc, Number, Progress, Vec3};

use super::input::{BakeDesc, Ground};
use super::tile::bake_tile;
use super::tile_grid::{TileCoords, TileGrid, TileInput};
use crate::mesh::NavMesh;

/// The farthest that baked ground may be from the origin. It leaves room for the cells round it.
const MAX_COORDINATE: f32 = NavMeshDesc::EXTENT - 500.0;

/// The outcome of each finished tile, by its place in the queue.
type BakedTiles = BTreeMap<usize, Result<NavMeshDesc, Invalid>>;

struct BakeJob {
    ground: Ground,
    grid: TileGrid,
    tiles: Vec<(TileCoords, TileInput)>,
    next_tile: AtomicUsize,
    /// No more tiles are begun once the bake is cancelled or a tile has failed.
    stopped: AtomicBool,
    baked: Mutex<BakedTiles>,
}

impl BakeJob {
    fn new(ground: Ground, desc: BakeDesc) -> Result<Self, Invalid> {
        desc.check()?;
        ground.triangles.as_flattened().finite("a coordinate of the ground")?;
        let bounds = desc.bounds.or_else(|| ground.bounds()).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO));
        [bounds.min, bounds.max].within(-MAX_COORDINATE..=MAX_COORDINATE, "a coordinate of what is baked")?;
        let grid = TileGrid::new(desc, bounds)?;
        let tiles = grid.sort_into_tiles(&ground)?.into_iter().collect();
        Ok(Self {
            ground,
            grid,
            tiles,
            next_tile: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
            baked: Mutex::default(),
        })
    }

    fn baked(&self) -> MutexGuard<'_, BakedTiles> {
        self.baked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns false if no tile is left to begin.
    fn bake_next_tile(&self) -> bool {
        let index = self.next_tile.fetch_add(1, Relaxed);
        if index >= self.tiles.len() || self.stopped.load(Relaxed) {
            return false;
        }
        let (tile, input) = &self.tiles[index];
        let outcome = catch_unwind(AssertUnwindSafe(|| bake_tile(&self.grid, *tile, input, &self.ground)))
            .unwrap_or_else(|_| Err("baking it panicked".into()))
            .map_err(|cause| Invalid(format!("the ground near {}: {cause}", self.grid.tile_center(*tile))));
        if outcome.is_err() {
            self.stopped.store(true, Relaxed);
        }
        self.baked().insert(index, outcome);
        true
    }

    fn bake_remaining_tiles(&self) {
        while self.bake_next_tile() {}
    }
}

impl Ground {
    /// Starts baking on every core. The same ground and description always give the same mesh.
    pub fn bake(self, desc: BakeDesc) -> Bake {
        let job = BakeJob::new(self, desc).map(Arc::new);
        let threads = job.as_ref().map(start_threads).unwrap_or_default();
        Bake { job, threads }
    }
}

/// Starts as many threads as are of use and can be had. With none, the caller's thread does the work.
fn start_threads(job: &Arc<BakeJob>) -> Vec<JoinHandle<()>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut threads = Vec::new();
    for _ in 0..cores.min(job.tiles.len()) {
        let job = job.clone();
        let builder = std::thread::Builder::new().name("ridge bake".into());
        if let Ok(thread) = builder.spawn(move || job.bake_remaining_tiles()) {
            threads.push(thread);
        }
    }
    threads
}

/// A bake in progress. Dropping it cancels it.
#[must_use = "dropping a bake cancels it"]
pub struct Bake {
    job: Result<Arc<BakeJob>, Invalid>,
    threads: Vec<JoinHandle<()>>,
}

impl Bake {
    /// How far it has got, in tiles.
    pub fn progress(&self) -> Progress {
        match &self.job {
            Ok(job) => Progress { done: job.baked().len(), total: job.tiles.len() },
            Err(_) => Progress::default(),
        }
    }

    /// Whether every tile is finished. Where no thread can be started, as on the web, each call bakes one.
    pub fn is_finished(&self) -> bool {
        match &self.job {
            Ok(job) if self.threads.is_empty() => !job.bake_next_tile(),
            _ => self.threads.iter().all(JoinHandle::is_finished),
        }
    }

    /// Blocks until it is finished, and joins the tiles up.
    pub fn wait(mut self) -> Result<NavMesh, Invalid> {
        let job = self.job.clone()?;
        if self.threads.is_empty() {
            job.bake_remaining_tiles();
        }
        for thread in self.threads.drain(..) {
            thread.join().expect("a tile's panic is caught on its thread");
        }
        let mut mesh = job.grid.empty_mesh();
        let tiles = std::mem::take(&mut *job.baked());
        for tile in tiles.into_values() {
            append_tile(&mut mesh, tile?);
        }
        NavMesh::new(mesh)
    }
}

fn append_tile(mesh: &mut NavMeshDesc, tile: NavMeshDesc) {
    let first_vertex = mesh.vertices.len() as u32;
    mesh.vertices.extend(tile.vertices);
    for mut polygon in tile.polygons {
        for vertex in polygon.corners.iter_mut().chain(polygon.surface.as_flattened_mut()) {
            *vertex += first_vertex;
        }
        mesh.polygons.push(polygon);
    }
}

impl Drop for Bake {
    fn drop(&mut self) {
        if let Ok(job) = &self.job {
            job.stopped.store(true, Relaxed);
        }
    }
}
