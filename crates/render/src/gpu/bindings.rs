//! The shaders' bind group layouts, and short ways to make layouts and groups whose bindings are numbered in order.

use ridge_data::MapKind;
use wgpu::{BindingResource, BindingType, BufferBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

pub(super) const GEOMETRY_GROUP: u32 = 0;
pub(super) const MATERIAL_GROUP: u32 = 1;
pub(super) const DEFORMATION_GROUP: u32 = 2;
pub(super) const LIGHTING_GROUP: u32 = 3;

pub(super) const UNIFORM: BindingType = buffer(BufferBindingType::Uniform, false);
pub(super) const TEXTURE: BindingType =
    texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::D2);
pub(super) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
const DYNAMIC_UNIFORM: BindingType = buffer(BufferBindingType::Uniform, true);
const STORAGE: BindingType = buffer(BufferBindingType::Storage { read_only: true }, false);
const SHADOW_MAP: BindingType = texture(TextureSampleType::Depth, TextureViewDimension::D2);
const SHADOW_SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
const CUBE_MAP: BindingType = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::Cube);

const fn buffer(ty: BufferBindingType, has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

const fn texture(sample_type: TextureSampleType, view_dimension: TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

/// The four bind groups of the shaders, in order.
pub(super) struct BindGroupLayouts {
    pub geometry: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub deformation: wgpu::BindGroupLayout,
    pub lighting: wgpu::BindGroupLayout,
}

impl BindGroupLayouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let geometry = [DYNAMIC_UNIFORM, STORAGE, STORAGE, STORAGE];
        let material = [UNIFORM].into_iter().chain([TEXTURE, SAMPLER].repeat(MapKind::COUNT));
        let lighting = [UNIFORM, STORAGE, STORAGE, STORAGE, SHADOW_MAP, SHADOW_SAMPLER, CUBE_MAP, SAMPLER];
        Self {
            geometry: create_layout(device, ShaderStages::VERTEX_FRAGMENT, geometry),
            material: create_layout(device, ShaderStages::FRAGMENT, material),
            deformation: create_layout(device, ShaderStages::VERTEX, [STORAGE]),
            lighting: create_layout(device, ShaderStages::FRAGMENT, lighting),
        }
    }
}

pub(super) fn create_layout(
    device: &wgpu::Device,
    visibility: ShaderStages,
    types: impl IntoIterator<Item = BindingType>,
) -> wgpu::BindGroupLayout {
    let entries: Vec<_> = types
        .into_iter()
        .zip(0..)
        .map(|(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

pub(super) fn create_bind_group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub(super) fn create_pipeline_layout(
    device: &wgpu::Device,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
) -> wgpu::PipelineLayout {
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts,
        immediate_size: 0,
    })
}
