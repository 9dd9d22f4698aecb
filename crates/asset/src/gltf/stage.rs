//! How a scene asks to be shown, from its `extras`.

use ridge_data::{Invalid, Panorama, Vec3};
use serde::Deserialize;

use super::document::GltfDocument;
use super::json::{self, GltfScene};
use super::uri::resolve_path;
use crate::asset::file_recipe;
use crate::cache::Claim;
use crate::error::{Context, Result};
use crate::scene::{Scene, SceneStage, Sky};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected \"environment\", \"transparent\" or three numbers")]
enum SkyExtra {
    Named(NamedSky),
    Color(Vec3),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum NamedSky {
    Environment,
    Transparent,
}

/// Sets the scene's stage. Returns the claim on its environment, if it has one.
pub(super) fn import(
    document: &GltfDocument,
    source: &GltfScene,
    scene: &mut Scene,
) -> Result<Option<Claim<Panorama>>> {
    let data = json::node_data(&source.extras, &Default::default());
    let mut panorama: Option<Claim<Panorama>> = None;
    if let Some(uri) = data.extra::<String>("ridge_environment")?
        && document.options.textures
    {
        let loading = document.context.start(file_recipe(&resolve_path(document.path, &uri)));
        panorama = Some(document.context.wait(loading).within(|| format!("its environment {uri:?}"))?);
    }
    scene.stage = SceneStage {
        camera: find_camera(scene, data.extra::<String>("ridge_camera")?.as_deref())?,
        environment: panorama.as_ref().map(|panorama| panorama.shared().clone()),
        environment_intensity: data.extra("ridge_environment_intensity")?,
        sky: data.extra("ridge_sky")?.map(|sky| match sky {
            SkyExtra::Named(NamedSky::Environment) => Sky::Environment,
            SkyExtra::Named(NamedSky::Transparent) => Sky::Transparent,
            SkyExtra::Color(color) => Sky::Color(color),
        }),
        exposure: data.extra("ridge_exposure")?,
    };
    Ok(panorama)
}

/// The first node with a camera, and with this name if one is given.
fn find_camera(scene: &Scene, name: Option<&str>) -> Result<Option<u32>> {
    for (index, node) in scene.nodes.iter().enumerate() {
        if node.camera.is_some() && (name.is_none() || node.name.as_deref() == name) {
            return Ok(Some(index as u32));
        }
    }
    match name {
        Some(name) => {
            Err(Invalid::bad_file(format!("its ridge_camera is {name:?}, and no node of that name has a camera")))
        }
        None => Ok(None),
    }
}
