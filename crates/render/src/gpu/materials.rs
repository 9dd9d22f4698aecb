//! Each material's uniform buffer and bind group, and the samplers that materials share.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use ridge_data::{
    AlphaMode, MapKind, MaterialDesc, MaterialHandle, Sampler, ShaderHandle, TextureHandle, Vec3, Vec4, Wrap, kind,
};
use ridge_handle::SideTable;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, FilterMode, MipmapFilterMode};

use super::bindings::{BindGroupLayouts, create_bind_group};
use super::textures::GpuTextures;
use super::upload::Upload;
use crate::objects::RenderObjects;

/// `Material` in `surface.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MaterialUniform {
    base_color: Vec4,
    emissive: Vec3,
    alpha_cutoff: f32,
    sheen_color: Vec3,
    sheen_roughness: f32,
    specular_color: Vec3,
    specular: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    ior: f32,
    parameters: [Vec4; 4],
    /// For each map, the two rows of its texture transform. The first has the UV set in `w`.
    map_transforms: [[Vec4; 2]; MapKind::COUNT],
}

impl MaterialUniform {
    fn without_maps(desc: &MaterialDesc) -> Self {
        Self {
            base_color: desc.base_color,
            emissive: desc.emissive,
            alpha_cutoff: if let AlphaMode::Mask(cutoff) = desc.alpha { cutoff } else { 0.0 },
            sheen_color: desc.sheen_color,
            sheen_roughness: desc.sheen_roughness,
            specular_color: desc.specular_color,
            specular: desc.specular,
            metallic: desc.metallic,
            roughness: desc.glossiness.map_or(desc.roughness, |glossiness| 1.0 - glossiness),
            normal_scale: desc.normal_scale,
            occlusion_strength: desc.occlusion_strength,
            clearcoat: desc.clearcoat,
            clearcoat_roughness: desc.clearcoat_roughness,
            clearcoat_normal_scale: desc.clearcoat_normal_scale,
            ior: desc.ior.max(0.0),
            parameters: desc.parameters,
            map_transforms: Zeroable::zeroed(),
        }
    }
}

/// What a pipeline has to know of a material.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct MaterialFeatures {
    pub blended: bool,
    pub masked: bool,
    pub shader: Option<ShaderHandle>,
    /// A bit for each [`MapKind`] that has a live texture.
    pub maps: u16,
    pub unlit: bool,
    pub clearcoat: bool,
    pub sheen: bool,
    pub glossy: bool,
    pub double_sided: bool,
}

impl MaterialFeatures {
    fn without_maps(desc: &MaterialDesc) -> Self {
        Self {
            blended: desc.alpha == AlphaMode::Blend,
            masked: matches!(desc.alpha, AlphaMode::Mask(_)),
            shader: desc.shader,
            maps: 0,
            unlit: desc.unlit,
            clearcoat: desc.clearcoat > 0.0,
            sheen: desc.sheen_color != Vec3::ZERO,
            glossy: desc.glossiness.is_some(),
            double_sided: desc.double_sided,
        }
    }
}

pub(super) struct GpuMaterial {
    desc: MaterialDesc,
    pub features: MaterialFeatures,
    pub group: wgpu::BindGroup,
}

#[derive(Default)]
pub(super) struct GpuMaterials {
    table: SideTable<GpuMaterial, kind::Material>,
    count: u64,
    /// Instances whose material was freed are drawn with this.
    fallback: Option<GpuMaterial>,
    samplers: FxHashMap<Sampler, wgpu::Sampler>,
}

impl GpuMaterials {
    pub fn get(&self, material: MaterialHandle) -> &GpuMaterial {
        self.table.get(material).or(self.fallback.as_ref()).expect("the fallback is made before any frame")
    }

    pub fn bytes(&self) -> u64 {
        self.count * size_of::<MaterialUniform>() as u64
    }

    /// Rebuilds the materials that were edited or use a replaced texture, and returns whether there were any.
    pub fn sync(
        &mut self,
        objects: &RenderObjects,
        replaced_textures: &BTreeSet<TextureHandle>,
        textures: &GpuTextures,
        layouts: &BindGroupLayouts,
        upload: &mut Upload,
    ) -> bool {
        if self.fallback.is_none() {
            self.fallback = Some(self.build(MaterialDesc::default(), textures, layouts, upload));
        }
        let mut changes = Vec::new();
        if !replaced_textures.is_empty() {
            for (handle, material) in self.table.iter() {
                if material.desc.maps.values().any(|map| replaced_textures.contains(&map.texture)) {
                    changes.push((handle, Some(material.desc.clone())));
                }
            }
        }
        objects.materials.drain_dirty(|handle, desc| changes.push((handle, desc.cloned())));

        let changed = !changes.is_empty();
        for (handle, desc) in changes {
            if self.table.take_slot(handle.slot()).is_some() {
                self.count -= 1;
            }
            if let Some(desc) = desc {
                let material = self.build(desc, textures, layouts, upload);
                self.table.insert(handle, material).expect("a table's handle is not null");
                self.count += 1;
            }
        }
        changed
    }

    fn build(
        &mut self,
        desc: MaterialDesc,
        textures: &GpuTextures,
        layouts: &BindGroupLayouts,
        upload: &mut Upload,
    ) -> GpuMaterial {
        let mut features = MaterialFeatures::without_maps(&desc);
        let mut uniform = MaterialUniform::without_maps(&desc);
        let default_sampler = self.sampler(Sampler::default(), upload.device);
        let mut maps = vec![(&textures.blank, default_sampler); MapKind::COUNT];
        for (&kind, map) in &desc.maps {
            let Some(view) = textures.views.get(map.texture) else { continue };
            let index = kind as usize;
            let [a, b, c, d, x, y] = map.transform.to_cols_array();
            uniform.map_transforms[index] = [Vec4::new(a, c, x, map.uv_set.into()), Vec4::new(b, d, y, 0.0)];
            maps[index] = (view, self.sampler(map.sampler, upload.device));
            features.maps |= 1 << index;
        }

        let buffer = upload.create_buffer(size_of::<MaterialUniform>() as u64, wgpu::BufferUsages::UNIFORM);
        upload.write(&buffer, 0, &[uniform]);
        let mut resources = vec![buffer.as_entire_binding()];
        for (view, sampler) in &maps {
            resources.extend([BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        }
        GpuMaterial { desc, features, group: create_bind_group(upload.device, &layouts.material, resources) }
    }

    fn sampler(&mut self, sampler: Sampler, device: &wgpu::Device) -> wgpu::Sampler {
        self.samplers.entry(sampler).or_insert_with(|| create_sampler(sampler, device)).clone()
    }
}

fn create_sampler(sampler: Sampler, device: &wgpu::Device) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let filter = |nearest| if nearest { FilterMode::Nearest } else { FilterMode::Linear };
    let blends_mipmaps = !sampler.without_mipmaps && !sampler.nearest_mipmap;
    let is_trilinear = sampler == Sampler { wrap: sampler.wrap, ..Sampler::default() };
    // Anisotropic filtering is nearly free on a GPU, and many times the cost of a frame on a CPU.
    let is_hardware = device.adapter_info().device_type != wgpu::DeviceType::Cpu;
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampler.nearest_magnified),
        min_filter: filter(sampler.nearest_minified),
        mipmap_filter: if blends_mipmaps { MipmapFilterMode::Linear } else { MipmapFilterMode::Nearest },
        // A clamp just above zero still lets the GPU choose between the magnifying and the minifying filter.
        lod_max_clamp: if sampler.without_mipmaps { 0.25 } else { 32.0 },
        anisotropy_clamp: if is_trilinear && is_hardware { 8 } else { 1 },
        ..Default::default()
    })
}
