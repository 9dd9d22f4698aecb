//! The vertices, pixels and collision structures of a stored scene, which are kept as they lie in memory.

use std::ops::Range;

use bytemuck::Pod;
use bytes::Bytes;
use ridge_data::stored::Record;
use ridge_data::{MeshDesc, MorphTarget, require};

use crate::error::Result;
use crate::records::{DeformationRecord, MeshRecord};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are stored as they lie in memory");

/// The bytes of one array, counted from the start of the first.
pub(super) type ArrayRange = Range<usize>;

/// Appends arrays to a file.
pub(super) struct ArrayWriter<'a> {
    file: &'a mut Vec<u8>,
    first_array: usize,
}

impl<'a> ArrayWriter<'a> {
    pub fn new(file: &'a mut Vec<u8>) -> Self {
        Self { first_array: file.len(), file }
    }

    pub fn append(&mut self, array: &[u8]) -> ArrayRange {
        let start = self.file.len() - self.first_array;
        self.file.extend_from_slice(array);
        start..start + array.len()
    }
}

/// Reads a file's arrays. It hands out no more bytes than there are, so ranges that overlap cannot exhaust memory.
pub(super) struct ArrayReader {
    bytes: Bytes,
    unread: usize,
}

impl ArrayReader {
    pub fn new(bytes: Bytes) -> Self {
        Self { unread: bytes.len(), bytes }
    }

    /// An array that shares the file's memory.
    pub fn share(&mut self, range: &ArrayRange) -> Result<Bytes> {
        let exists = self.bytes.get(range.clone()).is_some() && range.len() <= self.unread;
        require!(exists, BadFile, "it has no array at {range:?}");
        self.unread -= range.len();
        Ok(self.bytes.slice(range.clone()))
    }

    pub fn copy<T: Pod>(&mut self, range: &ArrayRange) -> Result<Vec<T>> {
        require!(range.len().is_multiple_of(size_of::<T>()), BadFile, "the array at {range:?} ends within an element");
        Ok(bytemuck::pod_collect_to_vec(&self.share(range)?))
    }

    /// Copies a mesh's arrays, and checks the mesh.
    pub fn mesh(
        &mut self,
        record: &MeshRecord<ArrayRange>,
        deformation: Option<&DeformationRecord<ArrayRange>>,
    ) -> Result<MeshDesc> {
        let mut mesh = MeshDesc {
            topology: record.topology.thaw(),
            positions: self.copy(&record.positions)?,
            normals: self.copy(&record.normals)?,
            tangents: self.copy(&record.tangents)?,
            uvs: [self.copy(&record.uvs[0])?, self.copy(&record.uvs[1])?],
            colors: self.copy(&record.colors)?,
            joints: self.copy(&record.joints)?,
            weights: self.copy(&record.weights)?,
            indices: record.indices.as_ref().map(|indices| self.copy(indices)).transpose()?,
            ..MeshDesc::default()
        };
        for target in &record.targets {
            let positions = self.copy(&target.positions)?;
            let normals = self.copy(&target.normals)?;
            mesh.targets.push(MorphTarget { positions, normals, tangents: Vec::new() });
        }
        if let Some(deformation) = deformation {
            mesh.second_joints = self.copy(&deformation.second_joints)?;
            mesh.second_weights = self.copy(&deformation.second_weights)?;
            let fits = deformation.morph_tangents.len() == mesh.targets.len();
            require!(fits, BadFile, "it is damaged: its morph tangents are not one for each target");
            for (target, tangents) in mesh.targets.iter_mut().zip(&deformation.morph_tangents) {
                target.tangents = self.copy(tangents)?;
            }
        }
        mesh.check()?;
        Ok(mesh)
    }
}
