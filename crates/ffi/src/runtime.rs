//! The one object that other languages hold a pointer to, and the few functions that are not generated.

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_handle::Table;
use ridge3d::nav::Bake;
use ridge3d::{Feed, NodeHandle, PatchedScene, Payload, Snapshot, Template, TemplateHandle, World, kind};

use crate::Result;
use crate::abi::Output;
use crate::blobs::{Blobs, ResourceBlobs};
use crate::error::ErrorKind;
use crate::host_assets::HostAssets;

/// A world, with all that a host keeps beside it. Everything in it is reached by handle, and goes when it does.
pub struct Runtime {
    /// The simulation.
    pub world: World,
    pub(crate) library: HostAssets,
    pub(crate) snapshots: Table<Snapshot, kind::Snapshot>,
    pub(crate) bakes: Table<Bake, kind::Bake>,
    pub(crate) feed: Feed,
    /// The nodes that the feed's last poll found moved.
    pub(crate) moved: Vec<NodeHandle>,
    /// The names of signals, which events refer to by index.
    pub(crate) signal_names: Vec<String>,
    /// The payload of each entry in the last list of events, and in the last list of news.
    pub(crate) event_payloads: Vec<Payload>,
    pub(crate) news_payloads: Vec<Payload>,
    /// The scenes that the last load of a save found changed.
    pub(crate) patched_scenes: Vec<PatchedScene>,
    #[cfg(feature = "native")]
    pub(crate) view: Option<ridge3d::View>,
    #[cfg(feature = "native")]
    pub(crate) audio: Option<crate::host_audio::HostAudio>,
    /// This goes into the handles of its own tables, so that runtimes refuse each other's.
    pub(crate) salt: u64,
    /// What the last result points into.
    last_result: Box<dyn Any>,
    /// The message of the last error, with a zero at its end.
    error_message: String,
    error_kind: ErrorKind,
    /// A call has panicked, and may have left the rest half-changed.
    poisoned: bool,
}

impl Default for Runtime {
    fn default() -> Self {
        let mut world = World::new();
        world.register::<Blobs>("bytes").expect("the world is new");
        world.register_resource::<ResourceBlobs>("resources").expect("the world is new");
        Self {
            world,
            library: HostAssets::new(),
            snapshots: Table::new(),
            bakes: Table::new(),
            feed: Feed::default(),
            moved: Vec::new(),
            signal_names: Vec::new(),
            event_payloads: Vec::new(),
            news_payloads: Vec::new(),
            patched_scenes: Vec::new(),
            #[cfg(feature = "native")]
            view: None,
            #[cfg(feature = "native")]
            audio: None,
            salt: salt(),
            last_result: Box::new(()),
            error_message: "\0".into(),
            error_kind: ErrorKind::BadArgument,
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
        let Some(this) = (unsafe { this.as_mut() }) else { return false };
        if this.poisoned {
            return false;
        }
        match catch_unwind(AssertUnwindSafe(|| call(this))) {
            Ok(Ok(result)) => {
                if !out.is_null() {
                    // SAFETY: it is not null, and the caller promises the rest.
                    unsafe { out.write_unaligned(result.lower(&mut this.last_result)) };
                }
                return true;
            }
            Ok(Err(error)) => this.set_error(ErrorKind::of(&*error), &error.to_string()),
            Err(panic) => {
                this.poisoned = true;
                let cause = panic_message(&*panic);
                let message = format!("a call panicked, and this runtime can now only be destroyed: {cause}");
                this.set_error(ErrorKind::Panic, &message);
            }
        }
        false
    }

    fn set_error(&mut self, kind: ErrorKind, message: &str) {
        self.error_kind = kind;
        self.error_message = message.replace('\0', "\\0") + "\0";
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    if let Some(message) = panic.downcast_ref::<String>() {
        return message;
    }
    panic.downcast_ref().copied().unwrap_or("no message")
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
    return ridge_data::digest(&random());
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
    if runtime.is_null() {
        return;
    }
    // SAFETY: as the caller promises.
    let runtime = unsafe { Box::from_raw(runtime) };
    // A panic must not cross into the host. The panic hook has printed it, and no runtime is left to hold the error.
    drop(catch_unwind(AssertUnwindSafe(|| drop(runtime))));
}

/// # Safety
///
/// `runtime` is null, or is from [`ridge_create`] and is not in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ridge_error(runtime: *const Runtime) -> *const c_char {
    // SAFETY: as the caller promises.
    match unsafe { runtime.as_ref() } {
        Some(runtime) => runtime.error_message.as_ptr().cast(),
        None => c"the runtime is null".as_ptr(),
    }
}

/// # Safety
///
/// As for [`ridge_error`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ridge_error_kind(runtime: *const Runtime) -> ErrorKind {
    // SAFETY: as the caller promises.
    unsafe { runtime.as_ref() }.map_or(ErrorKind::BadArgument, |runtime| runtime.error_kind)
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
    if let Some(layout) = layout(size) {
        // SAFETY: as the caller promises.
        unsafe { std::alloc::dealloc(memory, layout) };
    }
}
