//! Copying textures and meshes back from the GPU.

use ridge_data::{ErrorKind, Invalid, MeshDesc, MeshHandle, TextureHandle};

use super::frame::Gpu;
use super::upload::Upload;
use crate::error::{RenderError, Result};
use crate::image::Image;
use crate::streams::MeshStream;

impl Gpu {
    pub fn read_image(&mut self, handle: TextureHandle) -> Result<Image> {
        let texture = self.scene.textures.views.get(handle).ok_or_else(|| not_uploaded(handle))?.texture();
        let rgba = read_texture(texture, Upload::begin(&self.device, &mut self.staging))?;
        Ok(Image { width: texture.width(), height: texture.height(), rgba })
    }

    pub fn read_mesh(&mut self, handle: MeshHandle) -> Result<MeshDesc> {
        let mesh = self.scene.meshes.table.get(handle).ok_or_else(|| not_uploaded(handle))?;
        let mut upload = Upload::begin(&self.device, &mut self.staging);
        let buffer = upload.create_buffer(mesh.buffer.size(), wgpu::BufferUsages::MAP_READ);
        upload.encoder.copy_buffer_to_buffer(&mesh.buffer, 0, &buffer, 0, None);
        let bytes = submit_and_map(upload, &buffer)?;
        let bytes_of = |stream| {
            let range = mesh.byte_range(stream);
            &bytes[range.start as usize..range.end as usize]
        };
        Ok(MeshDesc {
            topology: mesh.topology,
            positions: elements(bytes_of(MeshStream::Positions)),
            normals: elements(bytes_of(MeshStream::Normals)),
            tangents: elements(bytes_of(MeshStream::Tangents)),
            uvs: [elements(bytes_of(MeshStream::Uvs)), elements(bytes_of(MeshStream::SecondUvs))],
            colors: elements(bytes_of(MeshStream::Colors)),
            joints: elements(bytes_of(MeshStream::Joints)),
            weights: elements(bytes_of(MeshStream::Weights)),
            indices: mesh.is_indexed().then(|| elements(bytes_of(MeshStream::Indices))),
            ..MeshDesc::default()
        })
    }
}

fn elements<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

fn not_uploaded(handle: impl std::fmt::Debug) -> Invalid {
    Invalid::new(ErrorKind::Unavailable, format!("{handle:?} is not on the GPU yet: render a frame first"))
}

/// Submits the upload, and returns the first level of a texture with no padding between its rows.
pub(super) fn read_texture(texture: &wgpu::Texture, mut upload: Upload) -> Result<Vec<u8>> {
    let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
    let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = upload.create_buffer(u64::from(stride) * u64::from(texture.height()), wgpu::BufferUsages::MAP_READ);
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    upload.encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());

    let mut pixels = Vec::with_capacity(row_bytes as usize * texture.height() as usize);
    for padded_row in submit_and_map(upload, &buffer)?.chunks(stride as usize) {
        pixels.extend_from_slice(&padded_row[..row_bytes as usize]);
    }
    Ok(pixels)
}

fn submit_and_map(upload: Upload, buffer: &wgpu::Buffer) -> Result<wgpu::BufferView> {
    let device = upload.device;
    upload.submit();
    // If the mapping fails, so does `get_mapped_range`.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
    buffer.get_mapped_range(..).map_err(RenderError::device)
}
