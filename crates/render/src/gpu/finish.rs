//! Blurs a view's glow, and copies its picture to its place in the target.

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, TextureView};

use super::picture::Picture;
use super::pipelines::{IMAGE, SAMPLER, UNIFORM, bind, layout, module};
use super::upload::Upload;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Shrink,
    Spread,
    Copy { bloom: bool },
}

pub(super) struct Finisher {
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    pipelines: FxHashMap<(Step, wgpu::TextureFormat), wgpu::RenderPipeline>,
}

impl Finisher {
    pub fn new(device: &wgpu::Device) -> Self {
        let linear = wgpu::FilterMode::Linear;
        Self {
            module: module(device, include_str!("../shaders/finish.wgsl")),
            layout: layout(device, wgpu::ShaderStages::FRAGMENT, [IMAGE, IMAGE, SAMPLER, UNIFORM]),
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: linear,
                min_filter: linear,
                ..Default::default()
            }),
            pipelines: FxHashMap::default(),
        }
    }

    pub fn finish(&mut self, view: &Picture, target: &TextureView, upload: &mut Upload) {
        let (Some(setting), Some(picture)) = (view.setting(), &view.color.resolved) else { return };
        let mut levels: Vec<TextureView> = view.glow.resolved.iter().cloned().collect();
        if let Some(chain) = view.bloom.as_ref().map(TextureView::texture) {
            let level = |base_mip_level| {
                chain.create_view(&wgpu::TextureViewDescriptor {
                    base_mip_level,
                    mip_level_count: Some(1),
                    ..Default::default()
                })
            };
            levels.extend((0..chain.mip_level_count()).map(level));
            levels
                .array_windows()
                .for_each(|[larger, smaller]| self.run(Step::Shrink, [larger; 2], smaller, None, view, upload));
            levels[1..]
                .array_windows()
                .rev()
                .for_each(|[larger, smaller]| self.run(Step::Spread, [smaller; 2], larger, None, view, upload));
        }
        let step = Step::Copy { bloom: view.bloom.is_some() };
        self.run(
            step,
            [picture, levels.get(1).unwrap_or(picture)],
            target,
            Some([setting.corner, setting.size]),
            view,
            upload,
        );
    }

    fn run(
        &mut self,
        step: Step,
        sources: [&TextureView; 2],
        target: &TextureView,
        region: Option<[[u32; 2]; 2]>,
        view: &Picture,
        upload: &mut Upload,
    ) {
        let (device, format) = (upload.device, target.texture().format());
        let pipeline = self
            .pipelines
            .entry((step, format))
            .or_insert_with(|| build(step, format, &self.module, &self.layout, device));
        let rest = [BindingResource::Sampler(&self.sampler), view.frame_uniform().as_entire_binding()];
        let group = bind(device, &self.layout, sources.map(BindingResource::TextureView).into_iter().chain(rest));

        let attachment = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        };
        let mut pass = upload.encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        if let Some([[x, y], [width, height]]) = region {
            pass.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
        }
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn build(
    step: Step,
    format: wgpu::TextureFormat,
    module: &wgpu::ShaderModule,
    layout: &wgpu::BindGroupLayout,
    device: &wgpu::Device,
) -> wgpu::RenderPipeline {
    let holds_light = format.is_srgb()
        || matches!(
            format,
            wgpu::TextureFormat::Rgba16Float | wgpu::TextureFormat::Rgba32Float | wgpu::TextureFormat::Rg11b10Ufloat
        );
    let constants = &[("BLOOM", f64::from(step == Step::Copy { bloom: true })), ("ENCODE", f64::from(!holds_light))];
    let target = wgpu::ColorTargetState {
        blend: (step == Step::Spread).then_some(wgpu::BlendState::ALPHA_BLENDING),
        ..format.into()
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(layout)],
            immediate_size: 0,
        })),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("cover"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(if let Step::Copy { .. } = step { "copy" } else { "blur" }),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            targets: &[Some(target)],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
