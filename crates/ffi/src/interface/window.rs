//! A host's window, by the numbers that its system knows it by.

use std::ptr::NonNull;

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

pub struct HostWindow(RawDisplayHandle, RawWindowHandle);

// SAFETY: the handles are only numbers here. wgpu follows them on the thread that makes the call, which is the host's.
unsafe impl Send for HostWindow {}
// SAFETY: as for `Send`, and nothing changes them.
unsafe impl Sync for HostWindow {}

impl HostWindow {
    pub fn new(Window { display, window, system }: Window) -> Result<Self> {
        let [display, address] =
            [display, window].map(|address| NonNull::new(std::ptr::with_exposed_provenance_mut(address as usize)));
        let (address, number) =
            address.map(|address| (address, address.addr().cast_signed())).ok_or("the window is zero")?;
        let xlib = display.map(|display| {
            Self(rwh::XlibDisplayHandle::new(Some(display), 0).into(), rwh::XlibWindowHandle::new(window as _).into())
        });
        let wayland = display.map(|display| {
            Self(rwh::WaylandDisplayHandle::new(display).into(), rwh::WaylandWindowHandle::new(address).into())
        });
        let win32 = Self(rwh::WindowsDisplayHandle::new().into(), rwh::Win32WindowHandle::new(number).into());
        let app_kit = Self(rwh::AppKitDisplayHandle::new().into(), rwh::AppKitWindowHandle::new(address).into());
        Ok(system.pick([xlib, wayland, Some(win32), Some(app_kit)])?.ok_or("the display is zero")?)
    }
}

impl rwh::HasDisplayHandle for HostWindow {
    fn display_handle(&self) -> std::result::Result<rwh::DisplayHandle<'_>, HandleError> {
        // SAFETY: the host promises that it is valid until the view, which owns this, is closed.
        Ok(unsafe { rwh::DisplayHandle::borrow_raw(self.0) })
    }
}

impl rwh::HasWindowHandle for HostWindow {
    fn window_handle(&self) -> std::result::Result<rwh::WindowHandle<'_>, HandleError> {
        // SAFETY: as for the display.
        Ok(unsafe { rwh::WindowHandle::borrow_raw(self.1) })
    }
}
