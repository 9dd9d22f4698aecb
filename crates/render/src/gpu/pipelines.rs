//! Pipelines, each made when it is first needed and with only the code that its mesh, material and pass use.

use ridge_data::{Topology, kind};
use ridge_handle::SideTable;
use rustc_hash::FxHashMap;
use wgpu::VertexFormat;

use super::bindings::{BindGroupLayouts, create_pipeline_layout};
use super::formats::{COLOR_FORMAT, DEPTH_FORMAT, HDR_FORMAT, PICKING_FORMAT};
use super::materials::MaterialFeatures;
use crate::deformation::DeformationLayout;
use crate::objects::RenderObjects;
use crate::shader;
use crate::streams::{MeshStream, StreamSet};

/// What a viewport asks of every pipeline that draws its picture.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ViewFeatures {
    pub samples: u32,
    pub base_color: bool,
    pub tone_map: bool,
    pub environment: bool,
    pub local_lights: bool,
    pub shadows: bool,
    pub fog: bool,
    pub bloom: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum PassKind {
    Color(ViewFeatures),
    Sky(ViewFeatures),
    Shadow,
    Picking,
}

/// All that a pipeline is made from. Opaque draws are sorted by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct PipelineKey {
    pub pass: PassKind,
    pub material: MaterialFeatures,
    pub deformation: DeformationLayout,
    pub streams: StreamSet,
    pub topology: Topology,
    pub mirrored: bool,
}

pub(super) struct PipelineCache {
    pub layouts: BindGroupLayouts,
    default_module: wgpu::ShaderModule,
    custom_modules: SideTable<wgpu::ShaderModule, kind::Shader>,
    pipelines: FxHashMap<PipelineKey, wgpu::RenderPipeline>,
}

impl PipelineCache {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            layouts: BindGroupLayouts::new(device),
            default_module: create_module(device, &shader::assemble(None)),
            custom_modules: SideTable::new(),
            pipelines: FxHashMap::default(),
        }
    }

    /// Returns whether any shader has changed.
    pub fn sync_shaders(&mut self, objects: &RenderObjects, device: &wgpu::Device) -> bool {
        let mut changed = false;
        objects.shaders.drain_dirty(|handle, source| {
            self.custom_modules.take_slot(handle.slot());
            self.pipelines.retain(|key, _| key.material.shader.is_none_or(|shader| shader.slot() != handle.slot()));
            if let Some(source) = source {
                let module = create_module(device, source);
                self.custom_modules.insert(handle, module).expect("a table's handle is not null");
            }
            changed = true;
        });
        changed
    }

    pub fn has_custom_shaders(&self) -> bool {
        self.custom_modules.iter().next().is_some()
    }

    pub fn get(&mut self, key: PipelineKey, device: &wgpu::Device) -> wgpu::RenderPipeline {
        let custom_module = key.material.shader.and_then(|shader| self.custom_modules.get(shader));
        let module = custom_module.unwrap_or(&self.default_module);
        self.pipelines.entry(key).or_insert_with(|| key.create_pipeline(module, &self.layouts, device)).clone()
    }
}

fn create_module(device: &wgpu::Device, source: &str) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

impl PipelineKey {
    pub fn sky(features: ViewFeatures) -> Self {
        Self {
            pass: PassKind::Sky(features),
            material: MaterialFeatures::default(),
            deformation: DeformationLayout::default(),
            streams: StreamSet::default(),
            topology: Topology::Triangles,
            mirrored: false,
        }
    }

    fn is_sky(&self) -> bool {
        matches!(self.pass, PassKind::Sky(_))
    }

    fn view_features(&self) -> Option<ViewFeatures> {
        match self.pass {
            PassKind::Color(features) | PassKind::Sky(features) => Some(features),
            PassKind::Shadow | PassKind::Picking => None,
        }
    }

    fn create_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        layouts: &BindGroupLayouts,
        device: &wgpu::Device,
    ) -> wgpu::RenderPipeline {
        let attributes = MeshStream::VERTEX.map(|stream| {
            [wgpu::VertexAttribute { format: vertex_format(stream), offset: 0, shader_location: stream as u32 }]
        });
        let vertex_buffers = MeshStream::VERTEX.map(|stream| {
            Some(wgpu::VertexBufferLayout {
                // A stream that the mesh lacks is read from a buffer of zeros.
                array_stride: if self.streams.contains(stream) { stream.stride() as u64 } else { 0 },
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes: &attributes[stream as usize],
            })
        });
        let constants = self.override_constants();
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let targets = self.color_targets();
        let samples = self.view_features().map_or(1, |features| features.samples);

        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.pipeline_layout(layouts, device)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(if self.is_sky() { "place_sky" } else { "place" }),
                compilation_options: options.clone(),
                buffers: if self.is_sky() { &[] } else { &vertex_buffers },
            },
            fragment: self.fragment_entry_point().map(|entry_point| wgpu::FragmentState {
                module,
                entry_point: Some(entry_point),
                compilation_options: options,
                targets: &targets,
            }),
            primitive: self.primitive_state(),
            depth_stencil: Some(self.depth_state()),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }

    /// The values of the shaders' `override` declarations.
    fn override_constants(&self) -> Vec<(&'static str, f64)> {
        let material = self.material;
        let lacks_normals = self.topology != Topology::Triangles && !self.streams.contains(MeshStream::Normals);
        let mut constants = vec![
            ("STREAMS", f64::from(self.streams.bits())),
            ("HAS_TARGETS", f64::from(self.deformation.morph_targets)),
            ("HAS_TARGET_TANGENTS", f64::from(self.deformation.morph_tangents)),
            ("HAS_SECOND_JOINTS", f64::from(self.deformation.second_joints)),
            ("MAPS", f64::from(material.maps)),
            ("UNLIT", f64::from(material.unlit || lacks_normals)),
            ("MASKED", f64::from(material.masked)),
            ("BLENDED", f64::from(material.blended)),
            ("CLEARCOAT", f64::from(material.clearcoat)),
            ("SHEEN", f64::from(material.sheen)),
            ("GLOSSY", f64::from(material.glossy)),
        ];
        if let Some(view) = self.view_features() {
            constants.extend([
                ("BASE_COLOR", f64::from(view.base_color)),
                ("TONE_MAP", f64::from(view.tone_map)),
                ("ENVIRONMENT", f64::from(view.environment)),
                ("LOCAL_LIGHTS", f64::from(view.local_lights)),
                ("SHADOWS", f64::from(view.shadows)),
                ("FOG", f64::from(view.fog)),
            ]);
        }
        constants
    }

    fn pipeline_layout(&self, layouts: &BindGroupLayouts, device: &wgpu::Device) -> wgpu::PipelineLayout {
        let BindGroupLayouts { geometry, material, deformation, lighting } = layouts;
        let groups: &[_] = match self.pass {
            PassKind::Color(_) => &[Some(geometry), Some(material), Some(deformation), Some(lighting)],
            PassKind::Sky(_) => &[None, None, None, Some(lighting)],
            PassKind::Shadow | PassKind::Picking => &[Some(geometry), Some(material), Some(deformation)],
        };
        create_pipeline_layout(device, groups)
    }

    fn fragment_entry_point(&self) -> Option<&'static str> {
        match self.pass {
            PassKind::Color(_) => Some("draw"),
            PassKind::Sky(_) => Some("draw_sky"),
            PassKind::Shadow if self.material.masked => Some("cut_shadow"),
            PassKind::Shadow => None,
            PassKind::Picking => Some("identify"),
        }
    }

    fn color_targets(&self) -> Vec<Option<wgpu::ColorTargetState>> {
        let blend = self.material.blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let target = |format| Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL });
        match self.pass {
            PassKind::Color(view) | PassKind::Sky(view) if view.bloom => vec![target(COLOR_FORMAT), target(HDR_FORMAT)],
            PassKind::Color(_) | PassKind::Sky(_) => vec![target(COLOR_FORMAT)],
            PassKind::Shadow => Vec::new(),
            PassKind::Picking => vec![Some(PICKING_FORMAT.into())],
        }
    }

    fn primitive_state(&self) -> wgpu::PrimitiveState {
        wgpu::PrimitiveState {
            topology: match self.topology {
                Topology::Points => wgpu::PrimitiveTopology::PointList,
                Topology::Lines => wgpu::PrimitiveTopology::LineList,
                Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
            },
            front_face: if self.mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
            cull_mode: if self.material.double_sided || self.is_sky() { None } else { Some(wgpu::Face::Back) },
            ..Default::default()
        }
    }

    fn depth_state(&self) -> wgpu::DepthStencilState {
        let writes_depth = match self.pass {
            PassKind::Color(_) | PassKind::Shadow => !self.material.blended,
            PassKind::Sky(_) => false,
            PassKind::Picking => true,
        };
        // Depth is reversed, from 1 at the eye to 0, so a negative bias pushes a caster away from the light.
        let bias = match self.pass {
            PassKind::Shadow => wgpu::DepthBiasState { constant: -2, slope_scale: -1.0, clamp: 0.0 },
            _ => wgpu::DepthBiasState::default(),
        };
        wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(writes_depth),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias,
        }
    }
}

fn vertex_format(stream: MeshStream) -> VertexFormat {
    match stream {
        MeshStream::Positions | MeshStream::Normals => VertexFormat::Float32x3,
        MeshStream::Tangents | MeshStream::Colors | MeshStream::Weights => VertexFormat::Float32x4,
        MeshStream::Uvs | MeshStream::SecondUvs => VertexFormat::Float32x2,
        MeshStream::Joints => VertexFormat::Uint16x4,
        MeshStream::Indices => VertexFormat::Uint32,
    }
}
