//! A host's window, by the numbers that its system knows it by.

use std::ffi::c_void;
use std::ptr::NonNull;

use ridge_data::Invalid;
use ridge3d::render::wgpu::rwh::{self, HandleError, RawDisplayHandle, RawWindowHandle};

use crate::{Result, enums, structs};

enums! {
    /// A window system.
    WindowSystem { Xlib, Wayland, Win32, AppKit }
}

structs! {
    /// A window of the host's. Ridge cannot check these: they must stay valid until the view is closed.
    Window {
        /// The address of the `Display` or `wl_display`. The others need none.
        display: u64,
        /// The `Window`, or the address of the `wl_surface`, the `HWND` or the `NSView`.
        window: u64,
        system: WindowSystem,
    }
}

pub struct HostWindow {
    display: RawDisplayHandle,
    window: RawWindowHandle,
}

// SAFETY: the handles are only numbers here. wgpu follows them on the thread that makes the call, which is the host's.
unsafe impl Send for HostWindow {}
// SAFETY: as for `Send`, and nothing changes them.
unsafe impl Sync for HostWindow {}

impl HostWindow {
    pub fn new(Window { display, window, system }: Window) -> Result<Self> {
        let window_pointer = pointer(window, "window")?;
        let constructors = [Self::xlib, Self::wayland, Self::win32, Self::app_kit];
        system.pick(constructors)?(display, window_pointer)
    }

    fn xlib(display: u64, window: NonNull<c_void>) -> Result<Self> {
        let display = rwh::XlibDisplayHandle::new(Some(pointer(display, "display")?), 0);
        Ok(Self { display: display.into(), window: rwh::XlibWindowHandle::new(window.addr().get() as _).into() })
    }

    fn wayland(display: u64, window: NonNull<c_void>) -> Result<Self> {
        let display = rwh::WaylandDisplayHandle::new(pointer(display, "display")?);
        Ok(Self { display: display.into(), window: rwh::WaylandWindowHandle::new(window).into() })
    }

    fn win32(_display: u64, window: NonNull<c_void>) -> Result<Self> {
        let window = rwh::Win32WindowHandle::new(window.addr().cast_signed());
        Ok(Self { display: rwh::WindowsDisplayHandle::new().into(), window: window.into() })
    }

    fn app_kit(_display: u64, window: NonNull<c_void>) -> Result<Self> {
        Ok(Self {
            display: rwh::AppKitDisplayHandle::new().into(),
            window: rwh::AppKitWindowHandle::new(window).into(),
        })
    }
}

fn pointer(address: u64, what: &str) -> Result<NonNull<c_void>> {
    let pointer = NonNull::new(std::ptr::with_exposed_provenance_mut(address as usize));
    Ok(pointer.ok_or_else(|| Invalid(format!("the {what} is zero")))?)
}

impl rwh::HasDisplayHandle for HostWindow {
    fn display_handle(&self) -> std::result::Result<rwh::DisplayHandle<'_>, HandleError> {
        // SAFETY: the host promises that it is valid until the view, which owns this, is closed.
        Ok(unsafe { rwh::DisplayHandle::borrow_raw(self.display) })
    }
}

impl rwh::HasWindowHandle for HostWindow {
    fn window_handle(&self) -> std::result::Result<rwh::WindowHandle<'_>, HandleError> {
        // SAFETY: as for the display.
        Ok(unsafe { rwh::WindowHandle::borrow_raw(self.window) })
    }
}
