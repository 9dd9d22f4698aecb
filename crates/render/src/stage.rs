//! The calls that make, change and free instances, skeletons, lights, cameras and viewports.

use std::sync::Arc;

use ridge_data::{Affine3A, CameraDesc, LightDesc, Number, require};
use ridge_data::{CameraHandle, InstanceHandle, LightHandle, SkeletonHandle, ViewportHandle};

use crate::error::Result;
use crate::instance::{InstanceDesc, SkeletonDesc, check_matrix};
use crate::objects::RenderObjects;
use crate::stage_lock::{CameraTables, CameraTablesGuard, StageGuard, StageTables, already_held};
use crate::texture::TextureContent;
use crate::viewport::{Target, ViewportDesc};

/// Every lit pixel looks at one bit for each light in view.
const MAX_LIGHTS: usize = 1 << 16;

/// What is where: instances, skeletons, lights, cameras and viewports.
///
/// This is a lock. A frame sees all the calls made through one `Stage` or none of them, and waits while another thread
/// holds one. The thread that holds it must drop it before it renders or takes another: until then, those calls return
/// an error.
pub struct Stage<'a> {
    /// This is `None` in a thread's second `Stage`, which refuses every call.
    pub(crate) guard: Option<StageGuard<'a>>,
    pub(crate) objects: &'a RenderObjects,
}

/// The five calls that every kind of object on the stage has. `$read` and `$write` reach its table, and `$check` takes
/// the new description and the old.
macro_rules! objects {
    ($($noun:literal in $table:ident by $read:ident, $write:ident: $handle:ty, $desc:ty,
        $create:ident, $get:ident, $edit:ident, $free:ident, $label:ident, $check:ident;)+) => {$(
        #[doc = concat!("Makes ", $noun, ".")]
        #[track_caller]
        pub fn $create(&mut self, desc: $desc) -> Result<$handle> {
            let salt = self.guard()?.salt();
            let desc = self.$check(desc, None)?;
            Ok(self.$write()?.$table.insert_digested(salt, desc)?)
        }

        #[doc = concat!("The description of ", $noun, ".")]
        pub fn $get(&self, handle: $handle) -> Result<&$desc> {
            Ok(self.$read()?.$table.get(handle)?)
        }

        #[doc = concat!("Changes ", $noun, ", unless the result is refused.")]
        pub fn $edit(&mut self, handle: $handle, edit: impl FnOnce(&mut $desc)) -> Result<()> {
            let old = self.$get(handle)?;
            let mut desc = old.clone();
            edit(&mut desc);
            if desc != *old {
                let desc = self.$check(desc, Some(old))?;
                self.$write()?.$table[handle] = desc;
            }
            Ok(())
        }

        #[doc = concat!("Frees ", $noun, ".")]
        pub fn $free(&mut self, handle: $handle) -> Result<()> {
            self.$write()?.$table.remove(handle)?;
            Ok(())
        }

        #[doc = concat!("Names ", $noun, " in errors and reports.")]
        pub fn $label(&mut self, handle: $handle, label: impl Into<Arc<str>>) -> Result<()> {
            let label: Arc<str> = label.into();
            Ok(self.$write()?.$table.set_label(handle, label)?)
        }
    )+};
}

impl<'a> Stage<'a> {
    objects! {
        "an instance" in instances by tables, tables_mut: InstanceHandle, InstanceDesc,
            create_instance, instance, edit_instance, free_instance, label_instance, checked_instance;
        "a skeleton" in skeletons by tables, tables_mut: SkeletonHandle, SkeletonDesc,
            create_skeleton, skeleton, edit_skeleton, free_skeleton, label_skeleton, checked_skeleton;
        "a light" in lights by tables, tables_mut: LightHandle, LightDesc,
            create_light, light, edit_light, free_light, label_light, checked_light;
        "a camera" in cameras by camera_tables, camera_tables_mut: CameraHandle, CameraDesc,
            create_camera, camera, edit_camera, free_camera, label_camera, checked_camera;
        "a viewport" in viewports by camera_tables, camera_tables_mut: ViewportHandle, ViewportDesc,
            create_viewport, viewport, edit_viewport, free_viewport, label_viewport, checked_viewport;
    }

    /// Moves an instance: the quick form of [`Stage::edit_instance`].
    #[inline]
    pub fn set_transform(&mut self, instance: InstanceHandle, transform: Affine3A) -> Result<()> {
        let Some(guard) = &mut self.guard else { return Err(already_held().into()) };
        let instances = &mut guard.instances;
        if instances.get(instance)?.transform != transform {
            check_matrix(&transform)?;
            instances[instance].transform = transform;
        }
        Ok(())
    }

    /// Sets the `time` that custom shaders see.
    pub fn set_time(&mut self, seconds: f32) -> Result<()> {
        seconds.finite("the time")?;
        self.tables_mut()?.time = seconds;
        Ok(())
    }

    #[inline]
    fn guard(&self) -> Result<&StageGuard<'a>> {
        Ok(self.guard.as_ref().ok_or_else(already_held)?)
    }

    #[inline]
    fn guard_mut(&mut self) -> Result<&mut StageGuard<'a>> {
        Ok(self.guard.as_mut().ok_or_else(already_held)?)
    }

    #[inline]
    fn tables(&self) -> Result<&StageTables> {
        Ok(self.guard()?)
    }

    #[inline]
    fn tables_mut(&mut self) -> Result<&mut StageTables> {
        Ok(self.guard_mut()?)
    }

    fn camera_tables(&self) -> Result<&CameraTables> {
        Ok(self.guard()?.camera_tables())
    }

    fn camera_tables_mut(&mut self) -> Result<CameraTablesGuard<'_>> {
        Ok(self.guard_mut()?.camera_tables_mut())
    }

    fn checked_instance(&self, new: InstanceDesc, old: Option<&InstanceDesc>) -> Result<InstanceDesc> {
        let limit = self.objects.limits.instances;
        let has_room = old.is_some() || self.tables()?.instances.len() < limit;
        require!(has_room, OverLimit, "the device's limit is {limit} instances");
        if let Some(mesh) = if_changed(&new, old, |desc| desc.mesh) {
            self.objects.meshes.check(mesh)?;
        }
        if let Some(material) = if_changed(&new, old, |desc| desc.material) {
            self.objects.materials.check(material)?;
        }
        if let Some(Some(skeleton)) = if_changed(&new, old, |desc| desc.skeleton) {
            self.skeleton(skeleton)?;
        }
        new.tint.within(0.0..=65_000.0, "a tint")?;
        check_matrix(&new.transform)?;
        Ok(new)
    }

    fn checked_skeleton(&self, new: SkeletonDesc, _: Option<&SkeletonDesc>) -> Result<SkeletonDesc> {
        new.check()?;
        Ok(new)
    }

    fn checked_light(&self, new: LightDesc, old: Option<&LightDesc>) -> Result<LightDesc> {
        let has_room = old.is_some() || self.tables()?.lights.len() < MAX_LIGHTS;
        require!(has_room, OverLimit, "the limit is {MAX_LIGHTS} lights");
        Ok(new.checked()?)
    }

    fn checked_camera(&self, new: CameraDesc, _: Option<&CameraDesc>) -> Result<CameraDesc> {
        Ok(new.checked()?)
    }

    fn checked_viewport(&self, new: ViewportDesc, old: Option<&ViewportDesc>) -> Result<ViewportDesc> {
        new.check(self.objects.limits.texture_side)?;
        if let Some(camera) = if_changed(&new, old, |desc| desc.camera) {
            self.camera(camera)?;
        }
        if let Some(Some(environment)) = if_changed(&new, old, |desc| desc.environment) {
            self.objects.environments.check(environment)?;
        }
        if let Some(Target::Texture(texture)) = if_changed(&new, old, |desc| desc.target) {
            let is_target =
                self.objects.textures.read(texture, |content| matches!(content, TextureContent::Target(_)))?;
            require!(is_target, "{texture:?} is an image: a viewport needs a texture from create_target");
        }
        Ok(new)
    }
}

/// A field of the new description, unless the old one has the same. Only the handles that change are checked, so an
/// instance whose mesh was freed can still be moved.
fn if_changed<D, T: PartialEq>(new: &D, old: Option<&D>, field: impl Fn(&D) -> T) -> Option<T> {
    Some(field(new)).filter(|new| old.is_none_or(|old| field(old) != *new))
}
