use std::collections::BTreeSet;

use ridge_data::{
    AlphaMode, MapKind, MaterialDesc, MaterialHandle, Sampler, ShaderHandle, TextureHandle, Vec3, Vec4, Wrap, kind,
};
use ridge_handle::SideTable;
use rustc_hash::FxHashMap;
use wgpu::BindingResource;

use super::pipelines::{Layouts, bind};
use super::textures::Textures;
use super::upload::Upload;
use crate::server::Shared;

/// `Material` in `surface.wgsl`.
type Uniform = [Vec4; 10 + 2 * MapKind::COUNT];

/// What a pipeline has to know of a material.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Traits {
    pub blended: bool,
    pub masked: bool,
    pub shader: Option<ShaderHandle>,
    pub maps: u16,
    pub unlit: bool,
    pub clearcoat: bool,
    pub sheen: bool,
    pub glossy: bool,
    pub double_sided: bool,
}

pub(super) struct GpuMaterial {
    desc: MaterialDesc,
    pub traits: Traits,
    pub group: wgpu::BindGroup,
}

#[derive(Default)]
pub(super) struct Materials {
    table: SideTable<GpuMaterial, kind::Material>,
    count: u64,
    fallback: Option<GpuMaterial>,
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
}

impl Materials {
    pub fn get(&self, material: MaterialHandle) -> &GpuMaterial {
        self.table.get(material).or(self.fallback.as_ref()).expect("the fallback is made before any frame")
    }

    pub fn bytes(&self) -> u64 {
        self.count * size_of::<Uniform>() as u64
    }

    /// Returns whether any has changed.
    pub fn follow(
        &mut self,
        shared: &Shared,
        swapped: &BTreeSet<TextureHandle>,
        textures: &Textures,
        layouts: &Layouts,
        upload: &mut Upload,
    ) -> bool {
        if self.fallback.is_none() {
            self.fallback = Some(self.build(MaterialDesc::default(), textures, layouts, upload));
        }
        let mut changes = Vec::new();
        if !swapped.is_empty() {
            let stale = self
                .table
                .iter()
                .filter(|(_, material)| material.desc.maps.values().any(|map| swapped.contains(&map.texture)));
            changes.extend(stale.map(|(handle, material)| (handle, Some(material.desc.clone()))));
        }
        shared.materials.drain(|handle, now| changes.push((handle, now.cloned())));
        let changed = !changes.is_empty();
        for (handle, desc) in changes {
            self.count -= u64::from(self.table.take_slot(handle.slot()).is_some());
            if let Some(material) = desc.map(|desc| self.build(desc, textures, layouts, upload)) {
                self.count += u64::from(self.table.insert(handle, material).is_ok());
            }
        }
        changed
    }

    fn build(
        &mut self,
        desc: MaterialDesc,
        textures: &Textures,
        layouts: &Layouts,
        upload: &mut Upload,
    ) -> GpuMaterial {
        let mut traits = Traits {
            blended: desc.alpha == AlphaMode::Blend,
            masked: matches!(desc.alpha, AlphaMode::Mask(_)),
            shader: desc.shader,
            maps: 0,
            unlit: desc.unlit,
            clearcoat: desc.clearcoat > 0.0,
            sheen: desc.sheen_color != Vec3::ZERO,
            glossy: desc.glossiness.is_some(),
            double_sided: desc.double_sided,
        };
        let mut uniform: Uniform = [Vec4::ZERO; _];
        uniform[..6].copy_from_slice(&[
            desc.base_color,
            desc.emissive.extend(if let AlphaMode::Mask(cutoff) = desc.alpha { cutoff } else { 0.0 }),
            desc.sheen_color.extend(desc.sheen_roughness),
            desc.specular_color.extend(desc.specular),
            Vec4::new(
                desc.metallic,
                desc.glossiness.map_or(desc.roughness, |gloss| 1.0 - gloss),
                desc.normal_scale,
                desc.occlusion_strength,
            ),
            Vec4::new(desc.clearcoat, desc.clearcoat_roughness, desc.clearcoat_normal_scale, desc.ior.max(0.0)),
        ]);
        uniform[6..10].copy_from_slice(&desc.parameters);

        let plain = self.sampler(Sampler::default(), upload.device);
        let mut maps: [_; MapKind::COUNT] = std::array::from_fn(|_| (&textures.blank, plain.clone()));
        for (at, map, view) in
            desc.maps.iter().filter_map(|(&kind, map)| Some((kind as usize, map, textures.views.get(map.texture)?)))
        {
            let [a, b, c, d, x, y] = map.transform.to_cols_array();
            uniform[10 + 2 * at..][..2]
                .copy_from_slice(&[Vec4::new(a, c, x, map.uv_set.into()), Vec4::new(b, d, y, 0.0)]);
            maps[at] = (view, self.sampler(map.sampler, upload.device));
            traits.maps |= 1 << at;
        }
        let buffer = upload.buffer(size_of::<Uniform>() as u64, wgpu::BufferUsages::UNIFORM);
        upload.write(&buffer, 0, &uniform);
        let maps = maps
            .iter()
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        let group = bind(upload.device, &layouts.material, [buffer.as_entire_binding()].into_iter().chain(maps));
        GpuMaterial { desc, traits, group }
    }

    fn sampler(&mut self, sampler: Sampler, device: &wgpu::Device) -> wgpu::Sampler {
        let create = || {
            let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => wgpu::AddressMode::Repeat,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            });
            let filter = |nearest| if nearest { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
            let smooth = sampler == Sampler { wrap: sampler.wrap, ..Sampler::default() };
            // Anisotropic filtering is nearly free on a GPU, and many times the cost of a frame on a CPU.
            let hardware = device.adapter_info().device_type != wgpu::DeviceType::Cpu;
            device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter: filter(sampler.nearest_magnified),
                min_filter: filter(sampler.nearest_minified),
                mipmap_filter: if sampler.without_mipmaps {
                    wgpu::MipmapFilterMode::Nearest
                } else {
                    wgpu::MipmapFilterMode::Linear
                },
                // Just above zero, so that the choice between the two filters is still made.
                lod_max_clamp: if sampler.without_mipmaps { 0.25 } else { 32.0 },
                anisotropy_clamp: if smooth && hardware { 8 } else { 1 },
                ..Default::default()
            })
        };
        self.samplers.entry(sampler).or_insert_with(create).clone()
    }
}
