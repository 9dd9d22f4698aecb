use std::collections::BTreeMap;

use glam::{Affine2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Invalid, Number, Sampler, ShaderHandle, TextureHandle, require};

/// What a material does with alpha.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum AlphaMode {
    /// Ignores it.
    #[default]
    Opaque,
    /// Draws nothing where it is below this.
    Mask(f32),
    /// Lets what is behind show through. Such instances are drawn last, from back to front.
    Blend,
}

/// What a texture is for. Each multiplies the material's factor of the same name, from the channels that glTF uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum MapKind {
    /// sRGB and alpha.
    BaseColor,
    /// Roughness in green, metalness in blue.
    MetallicRoughness,
    /// A normal in tangent space.
    Normal,
    /// Red.
    Occlusion,
    /// sRGB.
    Emissive,
    /// Red.
    Clearcoat,
    /// Green.
    ClearcoatRoughness,
    /// A normal in tangent space.
    ClearcoatNormal,
    /// sRGB.
    SheenColor,
    /// Alpha.
    SheenRoughness,
    /// Alpha.
    Specular,
    /// sRGB; with [`MaterialDesc::glossiness`], also glossiness in alpha.
    SpecularColor,
}

impl MapKind {
    /// How many kinds there are.
    pub const COUNT: usize = Self::SpecularColor as usize + 1;

    /// Whether the map holds colours, which files store in sRGB.
    pub fn is_color(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive | Self::SheenColor | Self::SpecularColor)
    }
}

/// A texture as a material uses it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map<T = TextureHandle> {
    /// The image.
    pub texture: T,
    /// How it is filtered and repeated.
    pub sampler: Sampler,
    /// Which of a mesh's two sets of coordinates it follows: 0 or 1.
    pub uv_set: u8,
    /// Applied to those coordinates.
    pub transform: Affine2,
}

impl<T> From<T> for Map<T> {
    fn from(texture: T) -> Self {
        Self { texture, sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// glTF's metallic-roughness material and its common extensions. Colours are linear.
///
/// `T` names a texture: by handle for a server, or by index in a template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaterialDesc<T = TextureHandle> {
    /// The colour of a dielectric, or the reflectance of a metal, and alpha.
    pub base_color: Vec4,
    /// From 0 to 1; by default 0.
    pub metallic: f32,
    /// From 0, a mirror, to 1; by default 0.5.
    pub roughness: f32,
    /// The light that it gives off; it may be above 1.
    pub emissive: Vec3,
    /// A factor on the slopes of the normal map.
    pub normal_scale: f32,
    /// How much of the occlusion map applies.
    pub occlusion_strength: f32,
    /// How much of a clear layer covers it.
    pub clearcoat: f32,
    /// The roughness of that layer.
    pub clearcoat_roughness: f32,
    /// A factor on the slopes of that layer's normal map.
    pub clearcoat_normal_scale: f32,
    /// The colour of a velvet gleam at grazing angles.
    pub sheen_color: Vec3,
    /// The roughness of that gleam.
    pub sheen_roughness: f32,
    /// The strength of a dielectric's reflection.
    pub specular: f32,
    /// The tint of a dielectric's reflection.
    pub specular_color: Vec3,
    /// The index of refraction, which sets how much a dielectric reflects.
    pub ior: f32,
    /// Switches to the older specular-glossiness model: `base_color` is diffuse and `specular_color` is reflectance.
    pub glossiness: Option<f32>,
    /// What alpha does.
    pub alpha: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Shows the base colour with no light or shadow.
    pub unlit: bool,
    /// Its textures.
    pub maps: BTreeMap<MapKind, Map<T>>,
    /// WGSL of your own that changes the surface before it is lit.
    #[serde(skip)]
    pub shader: Option<ShaderHandle>,
    /// Numbers for that shader.
    #[serde(skip)]
    pub parameters: [Vec4; 4],
}

impl<T> MaterialDesc<T> {
    /// The default material in a colour.
    pub fn color(red: f32, green: f32, blue: f32) -> Self {
        Self {
            base_color: Vec4::new(red, green, blue, 1.0),
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            specular: 1.0,
            specular_color: Vec3::ONE,
            ior: 1.5,
            glossiness: None,
            alpha: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            maps: BTreeMap::new(),
            shader: None,
            parameters: [Vec4::ZERO; 4],
        }
    }

    /// Adds or replaces a map.
    pub fn with_map(mut self, kind: MapKind, map: impl Into<Map<T>>) -> Self {
        self.maps.insert(kind, map.into());
        self
    }

    /// The same material, with its textures named another way.
    pub fn with_textures<U>(&self, mut rename: impl FnMut(&T) -> U) -> MaterialDesc<U> {
        let mut map = |&Map { ref texture, sampler, uv_set, transform }| Map {
            texture: rename(texture),
            sampler,
            uv_set,
            transform,
        };
        macro_rules! copying {
            ($($field:ident)+) => {
                MaterialDesc {
                    maps: self.maps.iter().map(|(&kind, old)| (kind, map(old))).collect(),
                    $($field: self.$field),+
                }
            };
        }
        copying! {
            base_color metallic roughness emissive normal_scale occlusion_strength clearcoat clearcoat_roughness
            clearcoat_normal_scale sheen_color sheen_roughness specular specular_color ior glossiness alpha
            double_sided unlit shader parameters
        }
    }

    /// Refuses numbers that are not finite. Factors that are merely out of range are clamped when drawn.
    pub fn check(&self) -> Result<(), Invalid> {
        self.base_color.finite("a base colour")?;
        self.parameters.finite("a shader's parameter")?;
        [self.emissive, self.sheen_color, self.specular_color].finite("a material's colour")?;
        let cutoff = if let AlphaMode::Mask(cutoff) = self.alpha { cutoff } else { 0.0 };
        let layers = [self.clearcoat, self.clearcoat_roughness, self.clearcoat_normal_scale, self.sheen_roughness];
        let base = [self.metallic, self.roughness, self.normal_scale, self.occlusion_strength, self.specular, self.ior];
        [&layers[..], &base, &[cutoff], self.glossiness.as_slice()]
            .iter()
            .try_for_each(|factors| factors.finite("a material's factor"))?;
        self.maps.values().try_for_each(|map| {
            require!(map.uv_set < 2, "a map uses UV set {}, and a mesh has only 0 and 1", map.uv_set);
            map.transform.to_cols_array().finite("a texture transform")
        })
    }
}

impl<T> Default for MaterialDesc<T> {
    fn default() -> Self {
        Self::color(1.0, 1.0, 1.0)
    }
}
