//! One viewport's picture: its attachments, and the passes that fill them.

use bytemuck::{Pod, Zeroable};
use ridge_data::{CameraDesc, Projection, Topology, Vec2, Vec3, Vec4};
use wgpu::{BindingResource, BufferUsages, TextureView};

use super::draws::{Draws, Eye};
use super::lights::Lighting;
use super::pipelines::{Key, Pass, Pipelines, Style, bind};
use super::scene::Scene;
use super::texture_plan::TexturePlan;
use super::upload::{Elastic, Upload};
use super::{COLOR, DEPTH, GLOW};
use crate::{Background, Shading, ToneMap, ViewportDesc};

/// `Frame` in `lighting.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    /// First, because `finish.wgsl` reads this and nothing else.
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
    slicing: Vec2,
    words_in_bin: [u32; 4],
}

/// All that a view's draws, lights and shadow maps follow from. While it stays the same, so do they.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Setting {
    desc: ViewportDesc,
    pub camera: CameraDesc,
    pub corner: [u32; 2],
    pub size: [u32; 2],
    revision: u64,
}

struct Plan {
    setting: Setting,
    style: Style,
    lighting: wgpu::BindGroup,
    instances: usize,
}

/// An attachment, with the one of many samples that resolves into it if there is MSAA.
#[derive(Default)]
pub(super) struct Layer {
    pub resolved: Option<TextureView>,
    sampled: Option<TextureView>,
}

impl Layer {
    fn keep(&mut self, wanted: Option<TexturePlan>, samples: u32, device: &wgpu::Device) {
        let sampled = wanted.filter(|_| samples > 1).map(|layout| TexturePlan {
            samples,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            ..layout
        });
        TexturePlan::keep(wanted, &mut self.resolved, device);
        TexturePlan::keep(sampled, &mut self.sampled, device);
    }

    fn attach(&self, clear: Vec4) -> Option<wgpu::RenderPassColorAttachment<'_>> {
        let (resolved, [r, g, b, a]) = (self.resolved.as_ref()?, clear.to_array().map(f64::from));
        let store = if self.sampled.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }), store };
        Some(wgpu::RenderPassColorAttachment {
            view: self.sampled.as_ref().unwrap_or(resolved),
            depth_slice: None,
            resolve_target: self.sampled.as_ref().and(Some(resolved)),
            ops,
        })
    }
}

pub(super) struct Picture {
    plan: Option<Plan>,
    /// The picture's pass, and then one for each shadow map.
    draws: Draws,
    /// The frame, the lights, their bins and the shadow maps.
    buffers: [Elastic; 4],
    samplers: [wgpu::Sampler; 2],
    pub color: Layer,
    pub glow: Layer,
    /// The glow at half size, with mipmaps to blur it in.
    pub bloom: Option<TextureView>,
    depth: Option<TextureView>,
    atlas: Option<TextureView>,
}

/// Starts a pass that clears its depth to the far plane.
pub(super) fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colors: &[Option<wgpu::RenderPassColorAttachment>],
    depth: &TextureView,
) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Store });
    let depth_stencil_attachment =
        Some(wgpu::RenderPassDepthStencilAttachment { view: depth, depth_ops, stencil_ops: None });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: colors,
        depth_stencil_attachment,
        ..Default::default()
    })
}

pub(super) fn eye_position(camera: &CameraDesc) -> Vec4 {
    match camera.projection {
        Projection::Perspective { .. } => camera.pose.translation.extend(1.0),
        Projection::Orthographic { .. } => (camera.pose.rotation * Vec3::Z).extend(0.0),
    }
}

impl Picture {
    pub fn new(upload: &Upload) -> Self {
        let (device, linear) = (upload.device, wgpu::FilterMode::Linear);
        let smooth = wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        let samplers = [
            wgpu::SamplerDescriptor { compare: Some(wgpu::CompareFunction::GreaterEqual), ..smooth.clone() },
            wgpu::SamplerDescriptor { mipmap_filter: wgpu::MipmapFilterMode::Linear, ..smooth },
        ];
        let buffers = [BufferUsages::UNIFORM, BufferUsages::STORAGE, BufferUsages::STORAGE, BufferUsages::STORAGE]
            .map(|usage| Elastic::new(device, usage));
        let (plan, color, glow, bloom, depth, atlas) = Default::default();
        Self {
            plan,
            draws: Draws::new(device),
            buffers,
            samplers: samplers.map(|sampler| device.create_sampler(&sampler)),
            color,
            glow,
            bloom,
            depth,
            atlas,
        }
    }

    /// What it was last drawn from.
    pub fn setting(&self) -> Option<Setting> {
        self.plan.as_ref().map(|plan| plan.setting)
    }

    pub fn frame_uniform(&self) -> &wgpu::Buffer {
        &self.buffers[0].buffer
    }

    pub fn bytes(&self) -> u64 {
        let textures = [
            &self.color.resolved,
            &self.color.sampled,
            &self.glow.resolved,
            &self.glow.sampled,
            &self.bloom,
            &self.depth,
            &self.atlas,
        ];
        let buffers = self.buffers.iter().map(|elastic| elastic.buffer.size());
        textures.into_iter().flatten().map(|view| TexturePlan::of(view).bytes()).chain(buffers).sum::<u64>()
            + self.draws.bytes()
    }

    pub fn draw(
        &mut self,
        desc: &ViewportDesc,
        camera: CameraDesc,
        (corner, size): ([u32; 2], [u32; 2]),
        scene: &mut Scene,
        pipelines: &mut Pipelines,
        upload: &mut Upload,
    ) {
        let setting = Setting { desc: *desc, camera, corner, size, revision: scene.revision };
        let plan = match self.plan.take().filter(|plan| plan.setting == setting) {
            Some(plan) => {
                self.draws.send(scene, &pipelines.layouts, upload);
                plan
            }
            None => self.prepare(setting, scene, pipelines, upload),
        };
        let sky = Key {
            pass: Pass::Sky(plan.style),
            traits: Default::default(),
            streams: 0,
            topology: Topology::Triangles,
            mirrored: false,
        };
        let sky = (desc.background == Background::Sky).then(|| pipelines.get(sky, upload.device));
        let clear = if let Background::Color(color) = desc.background { color.extend(1.0) } else { Vec4::ZERO };
        let layers: Vec<_> =
            [self.color.attach(clear), self.glow.attach(Vec4::ZERO)].into_iter().filter(Option::is_some).collect();

        let mut pass = begin(&mut upload.encoder, &layers, self.depth.as_ref().expect("a plan makes the attachments"));
        pass.set_bind_group(3, &plan.lighting, &[]);
        upload.stats.draws += self.draws.record(0, |draw| !draw.blended, scene, &mut pass);
        if let Some(sky) = sky {
            // The sky's layout has only this group. Vulkan needs it bound again, and wgpu skips a group that is set.
            pass.set_bind_group(3, None, &[]);
            pass.set_pipeline(&sky);
            pass.set_bind_group(3, &plan.lighting, &[]);
            pass.draw(0..3, 0..1);
        }
        upload.stats.draws += self.draws.record(0, |draw| draw.blended, scene, &mut pass);
        upload.stats.instances_drawn += plan.instances;
        upload.stats.instances_culled += scene.instances.space.count - plan.instances;
        self.plan = Some(plan);
    }

    /// Culls, bins the lights, uploads both, and draws the shadow maps.
    fn prepare(&mut self, setting: Setting, scene: &mut Scene, pipelines: &mut Pipelines, upload: &mut Upload) -> Plan {
        let (Setting { desc, camera, size, .. }, lit) = (setting, setting.desc.shading == Shading::Lit);
        let pixels = Vec2::from(size.map(|side| side as f32));
        let lighting =
            Lighting::new(scene, &ViewportDesc { shadows: desc.shadows && lit, ..desc }, &camera, pixels.x / pixels.y);
        let style = Style {
            samples: upload.sample_counts.iter().copied().rfind(|&count| count <= desc.msaa).unwrap_or(1),
            base_color: !lit,
            tone_map: desc.tone_map == ToneMap::Neutral,
            environment: desc.environment_intensity > 0.0 && lit,
            local_lights: lighting.words_in_bin > 0 && lit,
            shadows: !lighting.atlas.maps.is_empty(),
            fog: desc.fog.is_some() && lit,
            glow: desc.bloom > 0.0 && lit,
        };
        self.keep_attachments(size, style, if style.shadows { lighting.atlas.pixels() } else { [1, 1] }, upload.device);

        self.draws.clear();
        let eye = Eye::new(camera.clip_from_world(pixels.x / pixels.y), eye_position(&camera));
        let instances = self.draws.add_pass(Pass::Picture(style), eye, scene, pipelines, upload);
        for map in &lighting.atlas.maps {
            self.draws.add_pass(Pass::Shadow, Eye::new(map.clip_from_world, eye.position), scene, pipelines, upload);
        }
        self.draws.send(scene, &pipelines.layouts, upload);

        let shows_environment = desc.environment_intensity > 0.0 && (lit || desc.background == Background::Sky);
        let environment = if shows_environment {
            scene.textures.environment(desc.environment, upload)
        } else {
            scene.textures.blank_cube.clone()
        };
        // Parallel rays would all see one point of the sky, so it is drawn as through the default lens.
        let lens = if let Projection::Perspective { .. } = camera.projection { camera } else { CameraDesc::default() };
        let half = lens.half_extent(pixels.x / pixels.y);
        let frame = Frame {
            bloom: Vec4::splat(desc.bloom),
            right: camera.pose.rotation * Vec3::X * half.x,
            exposure: desc.exposure,
            up: camera.pose.rotation * Vec3::Y * half.y,
            environment_intensity: desc.environment_intensity,
            forward: camera.pose.rotation * Vec3::NEG_Z,
            roughest_level: (environment.texture().mip_level_count() - 1) as f32,
            origin: camera.pose.translation,
            directional_lights: lighting.directional as u32,
            fog: desc.fog.map_or(Vec4::ZERO, |fog| fog.color.extend(fog.density)),
            cascade_ends: lighting.atlas.cascade_ends,
            size: pixels,
            slicing: lighting.slicing,
            words_in_bin: [lighting.words_in_bin as u32; 4],
        };
        self.buffers[0].fill(&[frame], upload);
        self.buffers[1].fill(&lighting.records, upload);
        self.buffers[2].fill(&lighting.bins, upload);
        self.buffers[3].fill(&lighting.atlas.closed(), upload);

        let atlas = self.atlas.as_ref().expect("it was just made");
        if style.shadows {
            let mut pass = begin(&mut upload.encoder, &[], atlas);
            for (at, map) in lighting.atlas.maps.iter().enumerate() {
                pass.set_viewport(map.place.x, map.place.y, map.place.z, map.place.w, 0.0, 1.0);
                upload.stats.draws += self.draws.record(1 + at, |_| true, scene, &mut pass);
            }
        }
        let textures = [atlas, &environment]
            .into_iter()
            .zip(&self.samplers)
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        let resources = self.buffers.iter().map(|elastic| elastic.buffer.as_entire_binding()).chain(textures);
        Plan { setting, style, lighting: bind(upload.device, &pipelines.layouts.lighting, resources), instances }
    }

    fn keep_attachments(&mut self, size: [u32; 2], style: Style, atlas: [u32; 2], device: &wgpu::Device) {
        let half = size.map(|side| side.div_ceil(2));
        let bloom = TexturePlan {
            levels: half[0].min(half[1]).ilog2().saturating_sub(1).clamp(1, 7),
            ..TexturePlan::attachment(half, GLOW)
        };
        let depth = TexturePlan {
            samples: style.samples,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            ..TexturePlan::attachment(size, DEPTH)
        };
        self.color.keep(Some(TexturePlan::attachment(size, COLOR)), style.samples, device);
        self.glow.keep(style.glow.then_some(TexturePlan::attachment(size, GLOW)), style.samples, device);
        TexturePlan::keep(style.glow.then_some(bloom), &mut self.bloom, device);
        TexturePlan::keep(Some(depth), &mut self.depth, device);
        TexturePlan::keep(Some(TexturePlan::attachment(atlas, DEPTH)), &mut self.atlas, device);
    }
}
