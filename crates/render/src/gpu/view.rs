//! One viewport on the GPU: its attachments, and the passes that fill them.

use bytemuck::{Pod, Zeroable};
use ridge_data::{CameraDesc, Projection, Vec2, Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages, TextureView};

use super::bindings::{LIGHTING_GROUP, create_bind_group};
use super::draws::{DrawLists, EyeUniform};
use super::formats::{COLOR_FORMAT, DEPTH_FORMAT, HDR_FORMAT};
use super::growable_buffer::GrowableBuffer;
use super::lights::ViewLights;
use super::pipelines::{PassKind, PipelineCache, PipelineKey, ViewFeatures};
use super::scene::GpuScene;
use super::shadows::ShadowAtlas;
use super::texture_layout::TextureLayout;
use super::upload::Upload;
use crate::viewport::{Background, Shading, ToneMap, ViewportDesc};

/// A view's draw lists are those of the colour pass, and then of each shadow map.
const COLOR_PASS: usize = 0;
const FIRST_SHADOW_PASS: usize = 1;

/// All that a view's draws, lights and shadow maps are derived from. While it stays the same, so do they.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ViewInputs {
    pub desc: ViewportDesc,
    pub camera: CameraDesc,
    /// The top left pixel in the target.
    pub corner: [u32; 2],
    pub size: [u32; 2],
    pub scene_revision: u64,
}

impl ViewInputs {
    fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    fn features(&self, lights: &ViewLights, sample_counts: &[u32]) -> ViewFeatures {
        let desc = &self.desc;
        let lit = desc.shading == Shading::Lit;
        ViewFeatures {
            samples: sample_counts.iter().copied().rfind(|&count| count <= desc.msaa).unwrap_or(1),
            base_color: !lit,
            tone_map: desc.tone_map == ToneMap::Neutral,
            environment: lit && desc.environment_intensity > 0.0,
            local_lights: lit && lights.bins.words_per_bin > 0,
            shadows: !lights.atlas.maps.is_empty(),
            fog: lit && desc.fog.is_some(),
            bloom: lit && desc.bloom > 0.0,
        }
    }

    fn shows_environment(&self) -> bool {
        let desc = &self.desc;
        desc.environment_intensity > 0.0 && (desc.shading == Shading::Lit || desc.background == Background::Sky)
    }
}

/// `Frame` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FrameUniform {
    /// This comes first, because `post_process.wgsl` reads it and nothing else.
    bloom: Vec4,
    right: Vec3,
    exposure: f32,
    up: Vec3,
    environment_intensity: f32,
    forward: Vec3,
    roughest_level: f32,
    origin: Vec3,
    directional_lights: u32,
    fog: Vec4,
    cascade_ends: Vec4,
    size: Vec2,
    slice_scale: f32,
    slice_bias: f32,
    words_per_bin: u32,
    padding: [u32; 3],
}

impl FrameUniform {
    fn new(inputs: &ViewInputs, lights: &ViewLights, environment: &TextureView) -> Self {
        let ViewInputs { desc, camera, size: [width, height], .. } = *inputs;
        // Parallel rays would all see one point of the sky, so it is drawn as the default camera would see it.
        let sky_camera = match camera.projection {
            Projection::Perspective { .. } => camera,
            Projection::Orthographic { .. } => CameraDesc::default(),
        };
        let half_extent = sky_camera.half_extent(inputs.aspect());
        Self {
            bloom: Vec4::splat(desc.bloom),
            right: camera.pose.rotation * Vec3::X * half_extent.x,
            exposure: desc.exposure,
            up: camera.pose.rotation * Vec3::Y * half_extent.y,
            environment_intensity: desc.environment_intensity,
            forward: camera.pose.rotation * Vec3::NEG_Z,
            roughest_level: (environment.texture().mip_level_count() - 1) as f32,
            origin: camera.pose.translation,
            directional_lights: lights.directional_count as u32,
            fog: desc.fog.map_or(Vec4::ZERO, |fog| fog.color.extend(fog.density)),
            cascade_ends: lights.atlas.cascade_ends,
            size: Vec2::new(width as f32, height as f32),
            slice_scale: lights.bins.slice_scale,
            slice_bias: lights.bins.slice_bias,
            words_per_bin: lights.bins.words_per_bin as u32,
            padding: [0; 3],
        }
    }
}

/// What a view keeps for as long as its inputs stay the same.
struct PreparedView {
    inputs: ViewInputs,
    features: ViewFeatures,
    lighting_group: wgpu::BindGroup,
    visible_instances: usize,
}

/// A colour attachment, with the multisampled texture that resolves into it if there is MSAA.
#[derive(Default)]
pub(super) struct ColorAttachment {
    pub resolved: Option<TextureView>,
    multisampled: Option<TextureView>,
}

impl ColorAttachment {
    fn ensure(&mut self, layout: Option<TextureLayout>, samples: u32, device: &wgpu::Device) {
        let multisampled = layout.filter(|_| samples > 1).map(|layout| layout.render_only(samples));
        TextureLayout::ensure(layout, &mut self.resolved, device);
        TextureLayout::ensure(multisampled, &mut self.multisampled, device);
    }

    fn cleared_to(&self, color: Vec4) -> Option<wgpu::RenderPassColorAttachment<'_>> {
        let resolved = self.resolved.as_ref()?;
        let (view, resolve_target, store) = match &self.multisampled {
            Some(multisampled) => (multisampled, Some(resolved), wgpu::StoreOp::Discard),
            None => (resolved, None, wgpu::StoreOp::Store),
        };
        let [r, g, b, a] = color.to_array().map(f64::from);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }), store };
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
    }
}

pub(super) struct GpuView {
    prepared: Option<PreparedView>,
    draws: DrawLists,
    pub frame_buffer: GrowableBuffer,
    light_buffer: GrowableBuffer,
    bin_buffer: GrowableBuffer,
    shadow_map_buffer: GrowableBuffer,
    shadow_sampler: wgpu::Sampler,
    environment_sampler: wgpu::Sampler,
    pub color: ColorAttachment,
    /// The light that was too bright to show, if there is bloom.
    pub highlights: ColorAttachment,
    /// The mip chain in which the highlights are blurred. It starts at half their size.
    pub bloom: Option<TextureView>,
    depth: Option<TextureView>,
    shadow_atlas: Option<TextureView>,
}

impl GpuView {
    pub fn new(device: &wgpu::Device) -> Self {
        let shadow_sampler =
            wgpu::SamplerDescriptor { compare: Some(wgpu::CompareFunction::GreaterEqual), ..linear_sampler() };
        let environment_sampler =
            wgpu::SamplerDescriptor { mipmap_filter: wgpu::MipmapFilterMode::Linear, ..linear_sampler() };
        Self {
            prepared: None,
            draws: DrawLists::new(device),
            frame_buffer: GrowableBuffer::new(device, BufferUsages::UNIFORM),
            light_buffer: GrowableBuffer::new(device, BufferUsages::STORAGE),
            bin_buffer: GrowableBuffer::new(device, BufferUsages::STORAGE),
            shadow_map_buffer: GrowableBuffer::new(device, BufferUsages::STORAGE),
            shadow_sampler: device.create_sampler(&shadow_sampler),
            environment_sampler: device.create_sampler(&environment_sampler),
            color: ColorAttachment::default(),
            highlights: ColorAttachment::default(),
            bloom: None,
            depth: None,
            shadow_atlas: None,
        }
    }

    /// What the view was last drawn from.
    pub fn inputs(&self) -> Option<ViewInputs> {
        self.prepared.as_ref().map(|prepared| prepared.inputs)
    }

    pub fn bytes(&self) -> u64 {
        let textures = [
            &self.color.resolved,
            &self.color.multisampled,
            &self.highlights.resolved,
            &self.highlights.multisampled,
            &self.bloom,
            &self.depth,
            &self.shadow_atlas,
        ];
        let buffers = [&self.frame_buffer, &self.light_buffer, &self.bin_buffer, &self.shadow_map_buffer];
        let texture_bytes: u64 = textures.into_iter().flatten().map(|view| TextureLayout::of(view).bytes()).sum();
        let buffer_bytes: u64 = buffers.into_iter().map(GrowableBuffer::bytes).sum();
        texture_bytes + buffer_bytes + self.draws.bytes()
    }

    /// Draws the opaque instances, the sky and then the blended instances.
    pub fn draw(
        &mut self,
        inputs: ViewInputs,
        scene: &mut GpuScene,
        pipelines: &mut PipelineCache,
        upload: &mut Upload,
    ) {
        let prepared = match self.prepared.take() {
            Some(prepared) if prepared.inputs == inputs => {
                self.draws.upload(scene, &pipelines.layouts, upload);
                prepared
            }
            _ => self.prepare(inputs, scene, pipelines, upload),
        };
        let clear_color = match inputs.desc.background {
            Background::Color(color) => color.extend(1.0),
            Background::Sky | Background::Transparent => Vec4::ZERO,
        };
        let mut attachments = vec![self.color.cleared_to(clear_color)];
        if prepared.features.bloom {
            attachments.push(self.highlights.cleared_to(Vec4::ZERO));
        }
        let depth = self.depth.as_ref().expect("a prepared view has its attachments");

        let mut pass = begin_pass(&mut upload.encoder, &attachments, depth);
        pass.set_bind_group(LIGHTING_GROUP, &prepared.lighting_group, &[]);
        upload.stats.draws += self.draws.record(COLOR_PASS, |call| !call.blended, scene, &mut pass);
        if inputs.desc.background == Background::Sky {
            // The sky's layout has only this group. Vulkan needs it bound again, and wgpu skips a group that is set.
            pass.set_bind_group(LIGHTING_GROUP, None, &[]);
            pass.set_pipeline(&pipelines.get(PipelineKey::sky(prepared.features), upload.device));
            pass.set_bind_group(LIGHTING_GROUP, &prepared.lighting_group, &[]);
            pass.draw(0..3, 0..1);
        }
        upload.stats.draws += self.draws.record(COLOR_PASS, |call| call.blended, scene, &mut pass);
        upload.stats.instances_drawn += prepared.visible_instances;
        upload.stats.instances_culled += scene.instances.culling.count - prepared.visible_instances;
        self.prepared = Some(prepared);
    }

    /// Culls, bins the lights, uploads both, and draws the shadow maps.
    fn prepare(
        &mut self,
        inputs: ViewInputs,
        scene: &mut GpuScene,
        pipelines: &mut PipelineCache,
        upload: &mut Upload,
    ) -> PreparedView {
        let lights = ViewLights::new(scene, &inputs.desc, &inputs.camera, inputs.aspect());
        let features = inputs.features(&lights, upload.sample_counts);
        let atlas_size = if features.shadows { lights.atlas.size() } else { [1, 1] };
        self.ensure_attachments(inputs.size, features, atlas_size, upload.device);

        self.draws.clear();
        let position = eye_position(&inputs.camera);
        let eye = EyeUniform::new(inputs.camera.clip_from_world(inputs.aspect()), position);
        let visible_instances = self.draws.add_pass(PassKind::Color(features), eye, scene, pipelines, upload);
        for map in &lights.atlas.maps {
            let eye = EyeUniform::new(map.clip_from_world, position);
            self.draws.add_pass(PassKind::Shadow, eye, scene, pipelines, upload);
        }
        self.draws.upload(scene, &pipelines.layouts, upload);

        let environment = if inputs.shows_environment() {
            scene.textures.environment(inputs.desc.environment, upload)
        } else {
            scene.textures.blank_cube.clone()
        };
        self.frame_buffer.fill(&[FrameUniform::new(&inputs, &lights, &environment)], upload);
        self.light_buffer.fill(&lights.records, upload);
        self.bin_buffer.fill(&lights.bins.words, upload);
        self.shadow_map_buffer.fill(&lights.atlas.normalized_maps(), upload);

        let atlas_texture = self.shadow_atlas.as_ref().expect("the attachments were made above");
        if features.shadows {
            self.draw_shadow_maps(&lights.atlas, atlas_texture, scene, upload);
        }
        let resources = [
            self.frame_buffer.raw().as_entire_binding(),
            self.light_buffer.raw().as_entire_binding(),
            self.bin_buffer.raw().as_entire_binding(),
            self.shadow_map_buffer.raw().as_entire_binding(),
            BindingResource::TextureView(atlas_texture),
            BindingResource::Sampler(&self.shadow_sampler),
            BindingResource::TextureView(&environment),
            BindingResource::Sampler(&self.environment_sampler),
        ];
        let lighting_group = create_bind_group(upload.device, &pipelines.layouts.lighting, resources);
        PreparedView { inputs, features, lighting_group, visible_instances }
    }

    fn draw_shadow_maps(&self, atlas: &ShadowAtlas, texture: &TextureView, scene: &GpuScene, upload: &mut Upload) {
        let mut pass = begin_pass(&mut upload.encoder, &[], texture);
        for (index, map) in atlas.maps.iter().enumerate() {
            let [x, y, width, height] = map.rect.to_array();
            pass.set_viewport(x, y, width, height, 0.0, 1.0);
            upload.stats.draws += self.draws.record(FIRST_SHADOW_PASS + index, |_| true, scene, &mut pass);
        }
    }

    fn ensure_attachments(&mut self, size: [u32; 2], features: ViewFeatures, atlas: [u32; 2], device: &wgpu::Device) {
        let half_size = size.map(|side| side.div_ceil(2));
        let bloom_levels = half_size[0].min(half_size[1]).ilog2().saturating_sub(1).clamp(1, 7);
        let bloom = TextureLayout { levels: bloom_levels, ..TextureLayout::attachment(half_size, HDR_FORMAT) };
        let highlights = TextureLayout::attachment(size, HDR_FORMAT);
        let depth = TextureLayout::attachment(size, DEPTH_FORMAT).render_only(features.samples);

        self.color.ensure(Some(TextureLayout::attachment(size, COLOR_FORMAT)), features.samples, device);
        self.highlights.ensure(features.bloom.then_some(highlights), features.samples, device);
        TextureLayout::ensure(features.bloom.then_some(bloom), &mut self.bloom, device);
        TextureLayout::ensure(Some(depth), &mut self.depth, device);
        TextureLayout::ensure(Some(TextureLayout::attachment(atlas, DEPTH_FORMAT)), &mut self.shadow_atlas, device);
    }
}

/// Starts a pass that clears its depth to the far plane.
pub(super) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
    depth: &TextureView,
) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store });
    let depth_stencil_attachment =
        Some(wgpu::RenderPassDepthStencilAttachment { view: depth, depth_ops, stencil_ops: None });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment,
        ..Default::default()
    })
}

/// The camera's position in homogeneous coordinates. For an orthographic camera it is a direction, with a `w` of zero.
pub(super) fn eye_position(camera: &CameraDesc) -> Vec4 {
    match camera.projection {
        Projection::Perspective { .. } => camera.pose.translation.extend(1.0),
        Projection::Orthographic { .. } => (camera.pose.rotation * Vec3::Z).extend(0.0),
    }
}

pub(super) fn linear_sampler() -> wgpu::SamplerDescriptor<'static> {
    wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        ..Default::default()
    }
}
