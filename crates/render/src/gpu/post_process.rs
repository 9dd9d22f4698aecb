//! Blurs a view's bloom, and copies its picture to its region of the target.

use rustc_hash::FxHashMap;
use wgpu::{BindingResource, TextureFormat, TextureView};

use super::bindings::{SAMPLER, TEXTURE, UNIFORM, create_bind_group, create_layout, create_pipeline_layout};
use super::upload::Upload;
use super::view::{GpuView, linear_sampler};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PostPass {
    /// Blurs one level of the bloom into the next smaller.
    Downsample,
    /// Blurs one level of the bloom, and blends it into the next larger.
    Upsample,
    /// Writes the picture to the viewport's target.
    Composite { bloom: bool },
}

pub(super) struct PostProcessor {
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
    pipelines: FxHashMap<(PostPass, TextureFormat), wgpu::RenderPipeline>,
}

impl PostProcessor {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            module: device.create_shader_module(wgpu::include_wgsl!("../shaders/post_process.wgsl")),
            layout: create_layout(device, wgpu::ShaderStages::FRAGMENT, [TEXTURE, TEXTURE, SAMPLER, UNIFORM]),
            sampler: device.create_sampler(&linear_sampler()),
            pipelines: FxHashMap::default(),
        }
    }

    pub fn run(&mut self, view: &GpuView, target: &TextureView, upload: &mut Upload) {
        let Some(picture) = &view.color.resolved else { return };
        let bloom = self.blur_bloom(view, upload);
        let sources = [picture, bloom.as_ref().unwrap_or(picture)];
        self.draw(PostPass::Composite { bloom: bloom.is_some() }, sources, target, view, upload);
    }

    /// Blurs the highlights down the bloom's mip chain and back up, and returns its largest level.
    fn blur_bloom(&mut self, view: &GpuView, upload: &mut Upload) -> Option<TextureView> {
        let highlights = view.highlights.resolved.as_ref()?;
        let chain = view.bloom.as_ref()?.texture();
        let level_view = |base_mip_level| {
            chain.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        let levels: Vec<_> = (0..chain.mip_level_count()).map(level_view).collect();
        let mut source = highlights;
        for level in &levels {
            self.draw(PostPass::Downsample, [source; 2], level, view, upload);
            source = level;
        }
        for [larger, smaller] in levels.array_windows().rev() {
            self.draw(PostPass::Upsample, [smaller; 2], larger, view, upload);
        }
        levels.into_iter().next()
    }

    fn draw(
        &mut self,
        kind: PostPass,
        sources: [&TextureView; 2],
        target: &TextureView,
        view: &GpuView,
        upload: &mut Upload,
    ) {
        let format = target.texture().format();
        let pipeline = self
            .pipelines
            .entry((kind, format))
            .or_insert_with(|| create_pipeline(kind, format, &self.module, &self.layout, upload.device));
        let resources = [
            BindingResource::TextureView(sources[0]),
            BindingResource::TextureView(sources[1]),
            BindingResource::Sampler(&self.sampler),
            view.frame_buffer.raw().as_entire_binding(),
        ];
        let group = create_bind_group(upload.device, &self.layout, resources);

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
        if matches!(kind, PostPass::Composite { .. })
            && let Some(inputs) = view.inputs()
        {
            let [x, y] = inputs.corner;
            let [width, height] = inputs.size;
            pass.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
        }
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn create_pipeline(
    kind: PostPass,
    format: TextureFormat,
    module: &wgpu::ShaderModule,
    layout: &wgpu::BindGroupLayout,
    device: &wgpu::Device,
) -> wgpu::RenderPipeline {
    let takes_linear_color = format.is_srgb()
        || matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat);
    let adds_bloom = kind == PostPass::Composite { bloom: true };
    let constants = &[("BLOOM", f64::from(adds_bloom)), ("ENCODE", f64::from(!takes_linear_color))];
    let blend = (kind == PostPass::Upsample).then_some(wgpu::BlendState::ALPHA_BLENDING);
    let entry_point = match kind {
        PostPass::Downsample | PostPass::Upsample => "blur",
        PostPass::Composite { .. } => "composite",
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&create_pipeline_layout(device, &[Some(layout)])),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("fullscreen_triangle"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
