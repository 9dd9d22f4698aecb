//! The lists that make a mesh: one for each vertex attribute, and the indices.

use bytemuck::cast_slice;
use ridge_data::MeshDesc;

/// The order is that of the shader's locations, and of the streams in a mesh's buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MeshStream {
    Positions,
    Normals,
    Tangents,
    Uvs,
    SecondUvs,
    Colors,
    Joints,
    Weights,
    Indices,
}

use MeshStream::*;

impl MeshStream {
    pub const VERTEX: [Self; 8] = [Positions, Normals, Tangents, Uvs, SecondUvs, Colors, Joints, Weights];
    pub const ALL: [Self; 9] = [Positions, Normals, Tangents, Uvs, SecondUvs, Colors, Joints, Weights, Indices];
    pub const COUNT: usize = Self::ALL.len();

    /// The bytes of one element.
    pub fn stride(self) -> usize {
        match self {
            Positions | Normals => 12,
            Tangents | Colors | Weights => 16,
            Uvs | SecondUvs | Joints => 8,
            Indices => 4,
        }
    }

    /// What errors call the stream.
    pub fn name(self) -> &'static str {
        match self {
            Positions => "positions",
            Normals => "normals",
            Tangents => "tangents",
            Uvs => "UVs",
            SecondUvs => "second UVs",
            Colors => "colours",
            Joints => "joints",
            Weights => "weights",
            Indices => "indices",
        }
    }

    pub fn bytes(self, desc: &MeshDesc) -> &[u8] {
        match self {
            Positions => cast_slice(&desc.positions),
            Normals => cast_slice(&desc.normals),
            Tangents => cast_slice(&desc.tangents),
            Uvs => cast_slice(&desc.uvs[0]),
            SecondUvs => cast_slice(&desc.uvs[1]),
            Colors => cast_slice(&desc.colors),
            Joints => cast_slice(&desc.joints),
            Weights => cast_slice(&desc.weights),
            Indices => cast_slice(desc.indices.as_deref().unwrap_or_default()),
        }
    }
}

/// The streams that a mesh has, as a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StreamSet(u16);

impl StreamSet {
    pub fn of(desc: &MeshDesc) -> Self {
        let mut streams = Self::default();
        for stream in MeshStream::VERTEX {
            streams.set(stream, stream == Positions || !stream.bytes(desc).is_empty());
        }
        streams.set(Indices, desc.indices.is_some());
        streams
    }

    pub fn bits(self) -> u16 {
        self.0
    }

    pub fn contains(self, stream: MeshStream) -> bool {
        self.0 & (1 << stream as u16) != 0
    }

    pub fn set(&mut self, stream: MeshStream, present: bool) {
        if present {
            self.0 |= 1 << stream as u16;
        } else {
            self.0 &= !(1 << stream as u16);
        }
    }

    /// Those of the streams that come before this one.
    pub fn before(self, stream: MeshStream) -> Self {
        Self(self.0 & ((1 << stream as u16) - 1))
    }

    /// The bytes of one vertex, in all the streams.
    pub fn vertex_bytes(self) -> usize {
        MeshStream::VERTEX.into_iter().filter(|&stream| self.contains(stream)).map(MeshStream::stride).sum()
    }
}
