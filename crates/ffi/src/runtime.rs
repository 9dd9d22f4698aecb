//! The one object that other languages hold a pointer to, and the few functions that are not generated.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_handle::Table;
use ridge3d::nav::Bake;
use ridge3d::{Feed, NodeHandle, Snapshot, Template, TemplateHandle, World, kind};

use crate::abi::Output;
use crate::interface::assets::Library;
use crate::{Blobs, Result};

/// A world, with all that a host keeps beside it. Everything in it is reached by handle, and goes when it does.
pub struct Runtime {
    /// The simulation.
    pub world: World,
    pub(crate) library: Library,
    pub(crate) snapshots: Table<Snapshot, kind::Snapshot>,
    pub(crate) bakes: Table<Bake, kind::Bake>,
    pub(crate) feed: Feed,
    /// By the feed's last poll.
    pub(crate) moved: Vec<NodeHandle>,
    /// The names of signals, which events refer to by index.
    pub(crate) signals: Vec<String>,
    #[cfg(feature = "native")]
    pub(crate) view: Option<ridge3d::View>,
    #[cfg(feature = "native")]
    pub(crate) audio: Option<crate::interface::audio::Audio>,
    /// Goes into the handles of its own tables, so that runtimes refuse each other's.
    pub(crate) salt: u64,
    /// What the last result points into.
    kept: Box<dyn Any>,
    /// With a zero at its end.
    error: String,
    /// A call has panicked, and may have left the rest half-changed.
    poisoned: bool,
}

impl Default for Runtime {
    fn default() -> Self {
        let mut world = World::new();
        world.register::<Blobs>("bytes").expect("the world is new");
        world.register_resource::<crate::interface::components::Resources>("resources").expect("the world is new");
        let (library, snapshots, bakes, feed, moved, signals) = Default::default();
        Self {
            world,
            library,
            snapshots,
            bakes,
            feed,
            moved,
            signals,
            #[cfg(feature = "native")]
            view: None,
            #[cfg(feature = "native")]
            audio: None,
            salt: salt(),
            kept: Box::new(()),
            error: "\0".into(),
            poisoned: false,
        }
    }
}

impl Runtime {
    /// A template that the host has loaded.
    pub fn template(&self, template: TemplateHandle) -> Result<&Template> {
        Ok(self.library.templates.get(template)?)
    }

    /// Makes a call from another language, and returns whether it succeeded. If not, `ridge_error` says why.
    ///
    /// # Safety
    ///
    /// `this` is null, or is from `ridge_create` and is not in use. `out` is null, or can be written.
    #[doc(hidden)]
    pub unsafe fn call<T: Output>(
        this: *mut Self,
        call: impl FnOnce(&mut Self) -> Result<T>,
        out: *mut T::Raw,
    ) -> bool {
        // SAFETY: as the caller promises.
        let Some(this) = unsafe { this.as_mut() }.filter(|this| !this.poisoned) else { return false };
        let cause = match catch_unwind(AssertUnwindSafe(|| call(this))) {
            Ok(Ok(_)) if out.is_null() => return true,
            Ok(Ok(result)) => {
                // SAFETY: it is not null, and the caller promises the rest.
                unsafe { out.write_unaligned(result.lower(&mut this.kept)) };
                return true;
            }
            Ok(Err(cause)) => cause.to_string(),
            Err(panic) => {
                this.poisoned = true;
                let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                format!(
                    "a call panicked, and this runtime can now only be destroyed: {}",
                    message.unwrap_or("no message")
                )
            }
        };
        this.error = cause.replace('\0', "\\0") + "\0";
        false
    }
}

// What the JavaScript binding provides.
#[cfg(target_family = "wasm")]
#[link(wasm_import_module = "ridge")]
unsafe extern "C" {
    safe fn panicked(text: *const u8, length: usize);
    safe fn random() -> f64;
}

/// On the web the standard library has no entropy, and every instance would draw the same number.
fn salt() -> u64 {
    #[cfg(target_family = "wasm")]
    return ridge3d::digest(&random());
    #[cfg(not(target_family = "wasm"))]
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0)
}

/// Makes a runtime with an empty world.
#[unsafe(no_mangle)]
pub extern "C" fn ridge_create() -> *mut Runtime {
    // WebAssembly cannot unwind. It traps after this, and the binding throws the message.
    #[cfg(target_family = "wasm")]
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        panicked(message.as_ptr(), message.len());
    }));
    Box::into_raw(Box::default())
}

/// # Safety
///
/// `runtime` is null, or is from [`ridge_create`] and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ridge_destroy(runtime: *mut Runtime) {
    if !runtime.is_null() {
        // SAFETY: as the caller promises.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(unsafe { Box::from_raw(runtime) })));
    }
}

/// # Safety
///
/// `runtime` is null, or is from [`ridge_create`] and is not in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ridge_error(runtime: *const Runtime) -> *const c_char {
    // SAFETY: as the caller promises.
    unsafe { runtime.as_ref() }.map_or(c"the runtime is null".as_ptr(), |runtime| runtime.error.as_ptr().cast())
}

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.max(1), 8).ok()
}

/// Zeroed memory for the arguments of a language that has no allocator of its own to share. Null if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn ridge_allocate(size: usize) -> *mut u8 {
    // SAFETY: the size is not zero.
    layout(size).map_or(std::ptr::null_mut(), |layout| unsafe { std::alloc::alloc_zeroed(layout) })
}

/// # Safety
///
/// `memory` is from [`ridge_allocate`] with this size, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ridge_deallocate(memory: *mut u8, size: usize) {
    // SAFETY: as the caller promises.
    layout(size).into_iter().for_each(|layout| unsafe { std::alloc::dealloc(memory, layout) });
}
