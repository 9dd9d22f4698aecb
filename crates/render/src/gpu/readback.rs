use ridge_data::{Invalid, MeshDesc, MeshHandle, TextureHandle};

use super::Gpu;
use super::upload::Upload;
use crate::mesh::INDICES;
use crate::{Image, RenderError, Result};

impl Gpu {
    pub fn read_image(&mut self, handle: TextureHandle) -> Result<Image> {
        let source = self.scene.textures.views.get(handle).ok_or_else(|| unseen(handle))?.texture();
        let rgba = texture(source, Upload::begin(&self.device, &mut self.ring))?;
        Ok(Image { width: source.width(), height: source.height(), rgba })
    }

    pub fn read_mesh(&mut self, handle: MeshHandle) -> Result<MeshDesc> {
        let mesh = self.scene.meshes.table.get(handle).ok_or_else(|| unseen(handle))?;
        let copy = |encoder: &mut wgpu::CommandEncoder, to: &wgpu::Buffer| {
            encoder.copy_buffer_to_buffer(&mesh.buffer, 0, to, 0, None)
        };
        let bytes = fetch(mesh.buffer.size(), Upload::begin(&self.device, &mut self.ring), copy, <[u8]>::to_vec)?;
        let stream = |stream: usize| &bytes[mesh.place(stream).start as usize..mesh.place(stream).end as usize];
        fn list<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
            bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
        }
        Ok(MeshDesc {
            topology: mesh.topology,
            positions: list(stream(0)),
            normals: list(stream(1)),
            tangents: list(stream(2)),
            uvs: [list(stream(3)), list(stream(4))],
            colors: list(stream(5)),
            joints: list(stream(6)),
            weights: list(stream(7)),
            indices: mesh.has(INDICES).then(|| list(stream(INDICES))),
            targets: Vec::new(),
        })
    }
}

fn unseen(handle: impl std::fmt::Debug) -> RenderError {
    Invalid(format!("{handle:?} is not on the GPU yet: render a frame first")).into()
}

/// The first level of a texture, with no padding between its rows.
pub(super) fn texture(source: &wgpu::Texture, upload: Upload) -> Result<Vec<u8>> {
    let row = source.width() * source.format().block_copy_size(None).unwrap_or(4);
    let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
    let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
        encoder.copy_texture_to_buffer(
            source.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            source.size(),
        );
    };
    fetch(u64::from(stride) * u64::from(source.height()), upload, copy, |bytes| {
        bytes.chunks(stride as usize).map(|padded| &padded[..row as usize]).collect::<Vec<_>>().concat()
    })
}

fn fetch(
    size: u64,
    mut upload: Upload,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    take: impl FnOnce(&[u8]) -> Vec<u8>,
) -> Result<Vec<u8>> {
    let (device, buffer) = (upload.device, upload.buffer(size, wgpu::BufferUsages::MAP_READ));
    copy(&mut upload.encoder, &buffer);
    upload.submit();
    // If the mapping fails, so does the reading below.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
    Ok(take(&buffer.get_mapped_range(..).map_err(RenderError::device)?))
}
