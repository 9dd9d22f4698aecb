use std::hash::{BuildHasher, RandomState};
use std::sync::MutexGuard;

use ridge_data::{Affine3A, CameraDesc, Invalid, LightDesc, Number, Vec4, kind, require};
use ridge_data::{
    CameraHandle, InstanceHandle, LightHandle, MaterialHandle, MeshHandle, SkeletonHandle, ViewportHandle,
};
use ridge_handle::Table;

use crate::server::{Shared, Texture};
use crate::{Result, Target, ViewportDesc};

/// Every lit pixel looks at one bit for each light in view.
const MAX_LIGHTS: usize = 1 << 16;

/// A mesh and a material, drawn in a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceDesc {
    /// Once this is freed, the instance draws nothing.
    pub mesh: MeshHandle,
    /// Once this is freed, the instance has the default material.
    pub material: MaterialHandle,
    /// From the mesh's space to the world's.
    pub transform: Affine3A,
    /// Linear RGBA that multiplies the base colour.
    pub tint: Vec4,
    /// Once this is freed, the instance is drawn undeformed.
    pub skeleton: Option<SkeletonHandle>,
    /// A hidden instance is neither drawn nor picked, and casts no shadow.
    pub visible: bool,
    /// Blended surfaces, points and lines never do.
    pub casts_shadows: bool,
}

impl InstanceDesc {
    /// At the origin, with every default.
    pub fn new(mesh: MeshHandle, material: MaterialHandle) -> Self {
        Self {
            mesh,
            material,
            transform: Affine3A::IDENTITY,
            tint: Vec4::ONE,
            skeleton: None,
            visible: true,
            casts_shadows: true,
        }
    }
}

/// What deforms instances: joint matrices for a mesh's skin, and weights for its morph targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SkeletonDesc {
    /// From the mesh's space at rest to the instance's. A joint that a mesh names and this lacks is the last one.
    pub joints: Vec<Affine3A>,
    /// A weight that this lacks is zero.
    pub weights: Vec<f32>,
}

impl SkeletonDesc {
    fn check(&self) -> Result<(), Invalid> {
        let (joints, weights) = (self.joints.len(), self.weights.len());
        require!(
            joints.max(weights) <= 1 << 16,
            "a skeleton has {joints} joints and {weights} weights, and the limit is 65536 of each"
        );
        self.weights.finite("a morph weight").and(self.joints.iter().try_for_each(check_matrix))
    }
}

#[inline]
fn check_matrix(matrix: &Affine3A) -> Result<(), Invalid> {
    matrix.to_cols_array().within(-1e18..=1e18, "a number in a transform")
}

pub(crate) struct Tables {
    pub instances: Table<InstanceDesc, kind::Instance>,
    pub skeletons: Table<SkeletonDesc, kind::Skeleton>,
    pub lights: Table<LightDesc, kind::Light>,
    pub cameras: Table<CameraDesc, kind::Camera>,
    pub viewports: Table<ViewportDesc, kind::Viewport>,
    pub time: f32,
    /// Goes into every handle, so that servers refuse each other's.
    salt: u64,
}

impl Default for Tables {
    fn default() -> Self {
        let (instances, skeletons, lights, cameras, viewports) = Default::default();
        Self { instances, skeletons, lights, cameras, viewports, time: 0.0, salt: RandomState::new().hash_one(0) }
    }
}

/// What is where: instances, skeletons, lights, cameras and viewports.
///
/// This is a lock. A frame sees all the calls made through one `Stage` or none of them, and waits while one is held,
/// so drop it before rendering on the same thread.
pub struct Stage<'a> {
    pub(crate) tables: MutexGuard<'a, Tables>,
    pub(crate) shared: &'a Shared,
}

/// The four calls that every kind of object on the stage has. `$check` takes the new description and the old.
macro_rules! objects {
    ($($noun:literal in $table:ident: $handle:ty, $desc:ty,
        $create:ident, $get:ident, $edit:ident, $free:ident, $label:ident, $check:ident;)+) => {$(
        #[doc = concat!("Makes ", $noun, ".")]
        #[track_caller]
        pub fn $create(&mut self, desc: $desc) -> Result<$handle> {
            let (desc, salt) = (self.$check(desc, None)?, self.tables.salt);
            Ok(self.tables.$table.insert_digested(salt, desc)?)
        }

        #[doc = concat!("The description of ", $noun, ".")]
        pub fn $get(&self, handle: $handle) -> Result<&$desc> {
            Ok(self.tables.$table.get(handle)?)
        }

        #[doc = concat!("Changes ", $noun, ", unless the result is refused.")]
        pub fn $edit(&mut self, handle: $handle, edit: impl FnOnce(&mut $desc)) -> Result<()> {
            let old = self.$get(handle)?;
            let mut desc = old.clone();
            edit(&mut desc);
            if desc != *old {
                self.tables.$table[handle] = self.$check(desc, Some(old))?;
            }
            Ok(())
        }

        #[doc = concat!("Frees ", $noun, ".")]
        pub fn $free(&mut self, handle: $handle) -> Result<()> {
            Ok(self.tables.$table.remove(handle).map(drop)?)
        }

        #[doc = concat!("Names ", $noun, " in errors and reports.")]
        pub fn $label(&mut self, handle: $handle, label: impl Into<std::sync::Arc<str>>) -> Result<()> {
            Ok(self.tables.$table.set_label(handle, label)?)
        }
    )+};
}

impl Stage<'_> {
    objects! {
        "an instance" in instances: InstanceHandle, InstanceDesc,
            create_instance, instance, edit_instance, free_instance, label_instance, checked_instance;
        "a skeleton" in skeletons: SkeletonHandle, SkeletonDesc,
            create_skeleton, skeleton, edit_skeleton, free_skeleton, label_skeleton, checked_skeleton;
        "a light" in lights: LightHandle, LightDesc,
            create_light, light, edit_light, free_light, label_light, checked_light;
        "a camera" in cameras: CameraHandle, CameraDesc,
            create_camera, camera, edit_camera, free_camera, label_camera, checked_camera;
        "a viewport" in viewports: ViewportHandle, ViewportDesc,
            create_viewport, viewport, edit_viewport, free_viewport, label_viewport, checked_viewport;
    }

    /// Moves an instance: the quick form of [`Stage::edit_instance`].
    #[inline]
    pub fn set_transform(&mut self, instance: InstanceHandle, transform: Affine3A) -> Result<()> {
        if self.tables.instances.get(instance)?.transform != transform {
            check_matrix(&transform)?;
            self.tables.instances[instance].transform = transform;
        }
        Ok(())
    }

    /// Sets the `time` that custom shaders see.
    pub fn set_time(&mut self, seconds: f32) -> Result<()> {
        seconds.finite("the time")?;
        self.tables.time = seconds;
        Ok(())
    }

    fn checked_instance(&self, new: InstanceDesc, old: Option<&InstanceDesc>) -> Result<InstanceDesc> {
        let most = self.shared.limits.instances;
        require!(old.is_some() || self.tables.instances.len() < most, "the device's limit is {most} instances");
        if_new(&new, old, |desc| desc.mesh).map(|mesh| self.shared.meshes.check(mesh)).transpose()?;
        if_new(&new, old, |desc| desc.material).map(|material| self.shared.materials.check(material)).transpose()?;
        if_new(&new, old, |desc| desc.skeleton).flatten().map(|skeleton| self.skeleton(skeleton)).transpose()?;
        new.tint.within(0.0..=65_000.0, "a tint").and(check_matrix(&new.transform))?;
        Ok(new)
    }

    fn checked_skeleton(&self, new: SkeletonDesc, _: Option<&SkeletonDesc>) -> Result<SkeletonDesc> {
        new.check()?;
        Ok(new)
    }

    fn checked_light(&self, new: LightDesc, old: Option<&LightDesc>) -> Result<LightDesc> {
        require!(old.is_some() || self.tables.lights.len() < MAX_LIGHTS, "the limit is {MAX_LIGHTS} lights");
        Ok(new.checked()?)
    }

    fn checked_camera(&self, new: CameraDesc, _: Option<&CameraDesc>) -> Result<CameraDesc> {
        Ok(new.checked()?)
    }

    fn checked_viewport(&self, new: ViewportDesc, old: Option<&ViewportDesc>) -> Result<ViewportDesc> {
        new.check(self.shared.limits.texture_side)?;
        if_new(&new, old, |desc| desc.camera).map(|camera| self.camera(camera)).transpose()?;
        if_new(&new, old, |desc| desc.environment)
            .flatten()
            .map(|sky| self.shared.environments.check(sky))
            .transpose()?;
        if let Some(Target::Texture(texture)) = if_new(&new, old, |desc| desc.target) {
            let is_target = self.shared.textures.read(texture, |texture| matches!(texture, Texture::Target(_)))?;
            require!(is_target, "{texture:?} is an image: a viewport needs a texture from create_target");
        }
        Ok(new)
    }
}

/// Only the handles that change are checked, so an instance whose mesh was freed can still be moved.
fn if_new<D, T: PartialEq>(new: &D, old: Option<&D>, field: impl Fn(&D) -> T) -> Option<T> {
    Some(field(new)).filter(|new| old.is_none_or(|old| field(old) != *new))
}
