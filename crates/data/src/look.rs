//! Animation of how things look: visibility, materials, lights and cameras. None of it affects a simulation.

use glam::{Mat2, Vec2};

use crate::animation::Keyframes;
use crate::{AlphaMode, CameraDesc, Interpolation, Invalid, LightDesc, LightKind, MapKind, MaterialDesc, Projection};

/// What a [`LookChannel`] animates, by its index in the template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LookSubject {
    /// A node's visibility, morph weights, light or camera.
    Node(u32),
    /// A material, wherever the spawn uses it.
    Material(usize),
}

/// What a [`LookChannel`] sets. Most are the field of the same name in a material, a light or a camera.
///
/// Channels apply in the order of these variants, so one that builds on another comes after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the descriptions have them")]
pub enum LookProperty {
    /// A node is shown while this is at least a half.
    Visible,
    /// The weight of one morph target.
    MorphWeight(u32),

    BaseColor,
    Metallic,
    Roughness,
    Emissive,
    /// Multiplies the emissive colour.
    EmissiveStrength,
    AlphaCutoff,
    NormalScale,
    OcclusionStrength,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormalScale,
    SheenColor,
    SheenRoughness,
    Specular,
    SpecularColor,
    Ior,
    Glossiness,
    /// Replaces the scale and the rotation of a map's transform.
    MapScale(MapKind),
    /// Turns a map's coordinates anticlockwise, after their scale.
    MapRotation(MapKind),
    MapOffset(MapKind),

    LightColor,
    LightIntensity,
    LightRange,
    InnerConeAngle,
    OuterConeAngle,

    FieldOfView,
    /// Half the height of an orthographic view.
    HalfHeight,
    /// Half its width, which sets its aspect.
    HalfWidth,
    Aspect,
    Near,
    Far,
}

impl LookProperty {
    /// The count of numbers in one value.
    pub fn width(self) -> usize {
        match self {
            Self::BaseColor => 4,
            Self::Emissive | Self::SheenColor | Self::SpecularColor | Self::LightColor => 3,
            Self::MapScale(_) | Self::MapOffset(_) => 2,
            _ => 1,
        }
    }
}

/// One property of a look over the time of a clip.
#[derive(Clone, Debug, PartialEq)]
pub struct LookChannel {
    /// The clip that it is part of, by its index in the template.
    pub clip: usize,
    /// Whose property it is.
    pub subject: LookSubject,
    /// What is set.
    pub property: LookProperty,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, never falling.
    pub times: Vec<f32>,
    /// The keys, one after another.
    pub values: Vec<f32>,
}

impl LookChannel {
    /// What a scene's look channels are sorted by.
    pub fn order(&self) -> (usize, LookSubject, LookProperty) {
        (self.clip, self.subject, self.property)
    }

    /// Refuses keys that are out of order, out of range or of the wrong size.
    pub fn check(&self) -> Result<(), Invalid> {
        self.keyframes().check(Some(self.property.width()), self.property)
    }

    /// Sets the property to its value at a time. A look that lacks the property is left as it is.
    pub fn apply(&self, time: f32, look: &mut impl Look) {
        let mut value = [0.0; 4];
        let width = self.property.width();
        self.keyframes().sample(width, time, &mut value);
        look.set(self.property, &value[..width]);
    }

    fn keyframes(&self) -> Keyframes<'_> {
        Keyframes { interpolation: self.interpolation, times: &self.times, values: &self.values, is_rotation: false }
    }
}

/// Something that [`LookChannel`]s animate.
pub trait Look: Clone {
    /// The numbers that a property changes, if this has it.
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]>;

    /// Gives a property a value of [its width](LookProperty::width).
    fn set(&mut self, property: LookProperty, value: &[f32]) {
        overwrite(self, property, value);
    }

    /// A cross-fade: `to`, with each of these properties only a share of the way there from `from`.
    fn mix(mut from: Self, mut to: Self, share: f32, properties: impl Iterator<Item = LookProperty>) -> Self {
        let mut mixed = to.clone();
        for property in properties {
            if let Some(from) = from.numbers(property)
                && let Some(to) = to.numbers(property)
                && let Some(mixed) = mixed.numbers(property)
            {
                for (index, number) in mixed.iter_mut().enumerate() {
                    *number = from[index] + (to[index] - from[index]) * share;
                }
            }
        }
        mixed
    }
}

fn overwrite(look: &mut impl Look, property: LookProperty, value: &[f32]) {
    if let Some(numbers) = look.numbers(property) {
        numbers.copy_from_slice(value);
    }
}

fn scalar(number: &mut f32) -> Option<&mut [f32]> {
    Some(std::slice::from_mut(number))
}

/// Whether a node is shown, as a number, so that a cross-fade switches halfway.
#[derive(Clone, Copy, Debug)]
pub struct Visibility(f32);

impl Visibility {
    /// Wholly shown or wholly hidden.
    pub fn new(visible: bool) -> Self {
        Self(visible.into())
    }

    /// Whether the node is drawn.
    pub fn is_visible(self) -> bool {
        self.0 >= 0.5
    }
}

impl Look for Visibility {
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]> {
        if property == LookProperty::Visible { scalar(&mut self.0) } else { None }
    }
}

/// A node's morph weights.
impl Look for Vec<f32> {
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]> {
        let LookProperty::MorphWeight(target) = property else { return None };
        scalar(self.get_mut(target as usize)?)
    }
}

impl<T: Clone> Look for MaterialDesc<T> {
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]> {
        use LookProperty::*;
        match property {
            BaseColor => Some(self.base_color.as_mut()),
            Metallic => scalar(&mut self.metallic),
            Roughness => scalar(&mut self.roughness),
            Emissive | EmissiveStrength => Some(self.emissive.as_mut()),
            AlphaCutoff => match &mut self.alpha {
                AlphaMode::Mask(cutoff) => scalar(cutoff),
                AlphaMode::Opaque | AlphaMode::Blend => None,
            },
            NormalScale => scalar(&mut self.normal_scale),
            OcclusionStrength => scalar(&mut self.occlusion_strength),
            Clearcoat => scalar(&mut self.clearcoat),
            ClearcoatRoughness => scalar(&mut self.clearcoat_roughness),
            ClearcoatNormalScale => scalar(&mut self.clearcoat_normal_scale),
            SheenColor => Some(self.sheen_color.as_mut()),
            SheenRoughness => scalar(&mut self.sheen_roughness),
            Specular => scalar(&mut self.specular),
            SpecularColor => Some(self.specular_color.as_mut()),
            Ior => scalar(&mut self.ior),
            Glossiness => scalar(self.glossiness.as_mut()?),
            MapScale(kind) | MapRotation(kind) => Some(self.maps.get_mut(&kind)?.transform.matrix2.as_mut()),
            MapOffset(kind) => Some(self.maps.get_mut(&kind)?.transform.translation.as_mut()),
            _ => None,
        }
    }

    fn set(&mut self, property: LookProperty, value: &[f32]) {
        match property {
            LookProperty::EmissiveStrength => self.emissive *= value[0],
            LookProperty::MapScale(_) => {
                overwrite(self, property, &Mat2::from_diagonal(Vec2::from_slice(value)).to_cols_array());
            }
            LookProperty::MapRotation(_) => {
                if let Some(matrix) = self.numbers(property) {
                    // V runs down the image, so an anticlockwise turn of the coordinates is a negative angle.
                    (Mat2::from_angle(-value[0]) * Mat2::from_cols_slice(matrix)).write_cols_to_slice(matrix);
                }
            }
            _ => overwrite(self, property, value),
        }
    }
}

impl Look for LightDesc {
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]> {
        match (property, &mut self.kind) {
            (LookProperty::LightColor, _) => Some(self.color.as_mut()),
            (LookProperty::LightIntensity, _) => scalar(&mut self.intensity),
            (LookProperty::LightRange, _) => scalar(self.range.as_mut()?),
            (LookProperty::InnerConeAngle, LightKind::Spot { inner, .. }) => scalar(inner),
            (LookProperty::OuterConeAngle, LightKind::Spot { outer, .. }) => scalar(outer),
            _ => None,
        }
    }

    fn set(&mut self, property: LookProperty, value: &[f32]) {
        match property {
            LookProperty::LightRange => self.range = Some(value[0]),
            _ => overwrite(self, property, value),
        }
    }
}

impl Look for CameraDesc {
    fn numbers(&mut self, property: LookProperty) -> Option<&mut [f32]> {
        match (property, &mut self.projection) {
            (LookProperty::FieldOfView, Projection::Perspective { fov }) => scalar(fov),
            (LookProperty::HalfHeight, Projection::Orthographic { height }) => scalar(height),
            (LookProperty::HalfWidth | LookProperty::Aspect, _) => scalar(self.aspect.as_mut()?),
            (LookProperty::Near, _) => scalar(&mut self.near),
            (LookProperty::Far, _) => scalar(&mut self.far),
            _ => None,
        }
    }

    fn set(&mut self, property: LookProperty, value: &[f32]) {
        match (property, &mut self.projection) {
            (LookProperty::HalfHeight, Projection::Orthographic { height }) => *height = 2.0 * value[0].abs(),
            (LookProperty::HalfWidth, Projection::Orthographic { height }) => {
                self.aspect = Some(2.0 * value[0].abs() / *height);
            }
            (LookProperty::HalfWidth, Projection::Perspective { .. }) => {}
            (LookProperty::Aspect, _) => self.aspect = Some(value[0]),
            _ => overwrite(self, property, value),
        }
    }
}
