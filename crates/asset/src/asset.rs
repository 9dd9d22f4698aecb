//! Assets other than scenes, each decoded from one whole file.

use std::path::Path;

use bytes::Bytes;
use ridge_data::{Invalid, Panorama};

use crate::cache::{AssetName, Recipe};
use crate::{images, source};

/// Something that is made from one file, such as a sound or a table of your own. See
/// [`Assets::load_as`](crate::Assets::load_as).
pub trait Asset: Send + Sync + Sized + 'static {
    /// Makes it from the whole of the file. This runs in the background, and a panic in it becomes an error.
    fn decode(file: Bytes) -> Result<Self, Invalid>;
}

/// A Radiance HDR image.
impl Asset for Panorama {
    fn decode(file: Bytes) -> Result<Self, Invalid> {
        images::decode_panorama(&file)
    }
}

/// WAV, Ogg Vorbis, FLAC or MP3.
#[cfg(feature = "audio")]
impl Asset for ridge_audio::Sound {
    fn decode(file: Bytes) -> Result<Self, Invalid> {
        source::refuse_placeholder(&file)?;
        Self::decode(file)
    }
}

/// The recipe that reads a file and decodes it as a `T`.
pub(crate) fn file_recipe<T: Asset>(path: &Path) -> Recipe<T> {
    let path = source::cache_path(path);
    Recipe::new(AssetName::File(path.clone()), (), move |context| {
        T::decode(context.read(&path)?).map_err(Invalid::blame_file)
    })
}
