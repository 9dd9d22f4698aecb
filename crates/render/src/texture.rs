//! A texture as the server keeps it: an image with the rectangles that the GPU has yet to see, or a render target.

use std::ops::Range;

use ridge_data::{Invalid, TextureDesc};

/// Some columns and some rows, as [`TextureDesc`] takes them.
pub(crate) type PixelRect = [Range<usize>; 2];

/// More dirty rectangles than this become the one that holds them all.
const MAX_DIRTY_RECTS: usize = 32;

pub(crate) enum TextureContent {
    Image(EditableImage),
    /// A render target of this width and height.
    Target([u32; 2]),
}

pub(crate) struct EditableImage {
    pub desc: TextureDesc,
    /// This is `None` if the whole image is dirty.
    dirty_rects: Option<Vec<PixelRect>>,
}

impl EditableImage {
    pub fn new(desc: TextureDesc) -> Result<Self, Invalid> {
        desc.check()?;
        Ok(Self { desc, dirty_rects: None })
    }

    pub fn write(&mut self, rect: PixelRect, rgba: &[u8]) -> Result<(), Invalid> {
        self.desc.write(&rect, rgba)?;
        let Some(rects) = &mut self.dirty_rects else { return Ok(()) };
        if rects.contains(&rect) {
            return Ok(());
        }
        let rect = if rects.len() < MAX_DIRTY_RECTS { rect } else { rects.drain(..).fold(rect, enclosing_rect) };
        rects.push(rect);
        Ok(())
    }

    pub fn mark_all_dirty(&mut self) {
        self.dirty_rects = None;
    }

    pub fn take_dirty_rects(&mut self) -> Vec<PixelRect> {
        let whole = [0..self.desc.width as usize, 0..self.desc.height as usize];
        self.dirty_rects.replace(Vec::new()).unwrap_or_else(|| vec![whole])
    }
}

fn enclosing_rect(a: PixelRect, b: PixelRect) -> PixelRect {
    [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end))
}
