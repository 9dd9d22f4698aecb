//! Pipelines, each made when it is first needed and with only the code that its mesh, material and pass use.

use ridge_data::{MapKind, ShaderHandle, Topology, kind};
use ridge_handle::SideTable;
use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages, VertexFormat};

use super::materials::Traits;
use super::{COLOR, DEPTH, GLOW};
use crate::mesh::{INDICES, STRIDES};
use crate::server::Shared;
use crate::shader;

pub(super) const IDENTITY: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// The four bind groups of the shaders, in order.
pub(super) struct Layouts {
    pub geometry: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    pub targets: wgpu::BindGroupLayout,
    pub lighting: wgpu::BindGroupLayout,
}

pub(super) const UNIFORM: BindingType = buffer(wgpu::BufferBindingType::Uniform, false);
pub(super) const IMAGE: BindingType =
    texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::D2);
pub(super) const SAMPLER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
const STORAGE: BindingType = buffer(wgpu::BufferBindingType::Storage { read_only: true }, false);

const fn buffer(ty: wgpu::BufferBindingType, has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

const fn texture(sample_type: wgpu::TextureSampleType, view_dimension: wgpu::TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

/// A layout whose bindings are numbered in order.
pub(super) fn layout(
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

/// A group whose bindings are numbered in order.
pub(super) fn bind<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub(super) fn module(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

/// What a viewport asks of every pipeline that draws its picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Style {
    pub samples: u32,
    pub base_color: bool,
    pub tone_map: bool,
    pub environment: bool,
    pub local_lights: bool,
    pub shadows: bool,
    pub fog: bool,
    pub glow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Pass {
    Picture(Style),
    Sky(Style),
    Shadow,
    Picking,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Key {
    pub pass: Pass,
    pub traits: Traits,
    pub streams: u16,
    pub topology: Topology,
    pub mirrored: bool,
}

pub(super) struct Pipelines {
    pub layouts: Layouts,
    plain: wgpu::ShaderModule,
    custom: SideTable<wgpu::ShaderModule, kind::Shader>,
    made: FxHashMap<Key, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(device: &wgpu::Device) -> Self {
        let shadow_map = texture(wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2);
        let cube = texture(wgpu::TextureSampleType::Float { filterable: true }, wgpu::TextureViewDimension::Cube);
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let layouts = Layouts {
            geometry: layout(
                device,
                ShaderStages::VERTEX_FRAGMENT,
                [buffer(wgpu::BufferBindingType::Uniform, true), STORAGE, STORAGE, STORAGE],
            ),
            material: layout(
                device,
                ShaderStages::FRAGMENT,
                [UNIFORM].into_iter().chain([[IMAGE, SAMPLER]; MapKind::COUNT].concat()),
            ),
            targets: layout(device, ShaderStages::VERTEX, [STORAGE]),
            lighting: layout(
                device,
                ShaderStages::FRAGMENT,
                [UNIFORM, STORAGE, STORAGE, STORAGE, shadow_map, comparison, cube, SAMPLER],
            ),
        };
        Self {
            layouts,
            plain: module(device, &shader::assemble(None)),
            custom: SideTable::new(),
            made: FxHashMap::default(),
        }
    }

    /// Returns whether any shader has changed.
    pub fn follow(&mut self, shared: &Shared, device: &wgpu::Device) -> bool {
        let mut changed = false;
        shared.shaders.drain(|handle, now| {
            self.custom.take_slot(handle.slot());
            self.made
                .retain(|key, _| key.traits.shader.is_none_or(|shader: ShaderHandle| shader.slot() != handle.slot()));
            let _ = now.map(|source| self.custom.insert(handle, module(device, source)));
            changed = true;
        });
        changed
    }

    pub fn has_custom_shaders(&self) -> bool {
        self.custom.iter().next().is_some()
    }

    pub fn get(&mut self, key: Key, device: &wgpu::Device) -> wgpu::RenderPipeline {
        let module = key.traits.shader.and_then(|shader| self.custom.get(shader)).unwrap_or(&self.plain);
        self.made.entry(key).or_insert_with(|| build(key, module, &self.layouts, device)).clone()
    }
}

fn constants(Key { pass, traits, streams, topology, .. }: Key) -> Vec<(&'static str, f64)> {
    let has_normals = streams & 2 != 0;
    let mut flags = vec![
        ("UNLIT", traits.unlit || (topology != Topology::Triangles && !has_normals)),
        ("MASKED", traits.masked),
        ("BLENDED", traits.blended),
        ("CLEARCOAT", traits.clearcoat),
        ("SHEEN", traits.sheen),
        ("GLOSSY", traits.glossy),
    ];
    if let Pass::Picture(style) | Pass::Sky(style) = pass {
        flags.extend([
            ("BASE_COLOR", style.base_color),
            ("TONE_MAP", style.tone_map),
            ("ENVIRONMENT", style.environment),
        ]);
        flags.extend([("LOCAL_LIGHTS", style.local_lights), ("SHADOWS", style.shadows), ("FOG", style.fog)]);
    }
    flags
        .into_iter()
        .map(|(name, on)| (name, f64::from(on)))
        .chain([("STREAMS", streams.into()), ("MAPS", traits.maps.into())])
        .collect()
}

fn build(key: Key, module: &wgpu::ShaderModule, layouts: &Layouts, device: &wgpu::Device) -> wgpu::RenderPipeline {
    use VertexFormat::{Float32x2, Float32x3, Float32x4, Uint16x4};
    let formats = [Float32x3, Float32x3, Float32x4, Float32x2, Float32x2, Float32x4, Uint16x4, Float32x4];
    let attributes: [_; INDICES] = std::array::from_fn(|at| {
        [wgpu::VertexAttribute { format: formats[at], offset: 0, shader_location: at as u32 }]
    });
    let buffers: [_; INDICES] = std::array::from_fn(|at| {
        let array_stride = u64::from(key.streams >> at & 1) * STRIDES[at] as u64;
        Some(wgpu::VertexBufferLayout {
            array_stride,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &attributes[at],
        })
    });

    let blend = key.traits.blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
    let target = |format| Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL });
    let picture = |style: Style| [target(COLOR)].into_iter().chain(style.glow.then(|| target(GLOW))).collect();
    let (vertex, fragment, targets, samples): (_, _, Vec<_>, _) = match key.pass {
        Pass::Picture(style) => ("place", Some("draw"), picture(style), style.samples),
        Pass::Sky(style) => ("place_sky", Some("draw_sky"), picture(style), style.samples),
        Pass::Shadow => ("place", key.traits.masked.then_some("cut_shadow"), Vec::new(), 1),
        Pass::Picking => ("place", Some("identify"), vec![Some(IDENTITY.into())], 1),
    };
    let groups = [&layouts.geometry, &layouts.material, &layouts.targets, &layouts.lighting].map(Some);
    let bind_group_layouts = match key.pass {
        Pass::Picture(_) => &groups[..],
        Pass::Sky(_) => &[None, None, None, groups[3]],
        Pass::Shadow | Pass::Picking => &groups[..3],
    };
    let (constants, sky) = (constants(key), matches!(key.pass, Pass::Sky(_)));
    let options = || wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
    // Depth runs from 1 at the eye to 0, so a negative bias pushes a caster away from the light.
    let bias = if key.pass == Pass::Shadow {
        wgpu::DepthBiasState { constant: -2, slope_scale: -1.0, clamp: 0.0 }
    } else {
        Default::default()
    };

    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts,
            immediate_size: 0,
        })),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: options(),
            buffers: if sky { &[] } else { &buffers },
        },
        fragment: fragment.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: options(),
            targets: &targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology: match key.topology {
                Topology::Points => wgpu::PrimitiveTopology::PointList,
                Topology::Lines => wgpu::PrimitiveTopology::LineList,
                Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
            },
            front_face: if key.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
            cull_mode: (!key.traits.double_sided && !sky).then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(!sky && (!key.traits.blended || key.pass == Pass::Picking)),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias,
        }),
        multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}
