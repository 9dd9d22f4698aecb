//! How a scene asks to be shown, from its `extras`.

use ridge_data::{Invalid, Vec3};
use serde::Deserialize;

use super::{Document, container, json};
use crate::assets::whole_file;
use crate::error::{Context, Result};
use crate::template::Parts;
use crate::{Scene, SceneStage, Sky};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected \"environment\", \"transparent\" or three numbers")]
enum WrittenSky {
    Named(NamedSky),
    Color(Vec3),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum NamedSky {
    Environment,
    Transparent,
}

pub(super) fn import(document: &Document, chosen: &json::Scene, scene: &mut Scene, parts: &mut Parts) -> Result<()> {
    let data = json::data(&chosen.extras, &Default::default());
    let environment = data.extra::<String>("ridge_environment")?.filter(|_| document.options.textures);
    if let Some(uri) = environment {
        let panorama = document.files.start(whole_file(&container::beside(document.path, &uri)));
        parts.panorama = Some(document.files.finish(panorama).within(|| format!("its environment {uri:?}"))?);
    }
    let name = data.extra::<String>("ridge_camera")?;
    let mut cameras = scene.nodes.iter().zip(0..).filter(|(node, _)| node.camera.is_some());
    let camera = cameras.find(|(node, _)| name.is_none() || node.name.as_deref() == name.as_deref());
    if let Some(name) = name.filter(|_| camera.is_none()) {
        return Err(Invalid(format!("its ridge_camera is {name:?}, and no node of that name has a camera")));
    }
    scene.stage = SceneStage {
        environment: parts.panorama.as_ref().map(|panorama| panorama.shared().clone()),
        environment_intensity: data.extra("ridge_environment_intensity")?,
        sky: data.extra("ridge_sky")?.map(|sky| match sky {
            WrittenSky::Named(NamedSky::Environment) => Sky::Environment,
            WrittenSky::Named(NamedSky::Transparent) => Sky::Transparent,
            WrittenSky::Color(color) => Sky::Color(color),
        }),
        exposure: data.extra("ridge_exposure")?,
        camera: camera.map(|(_, at)| at),
    };
    Ok(())
}
