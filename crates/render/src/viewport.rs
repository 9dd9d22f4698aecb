//! The description of a viewport: a camera, a target, and the settings of the picture.

use ridge_data::{CameraHandle, EnvironmentHandle, Invalid, Number, TextureHandle, Vec2, Vec3, require};

/// Where a viewport's picture goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The renderer's window, or the texture given to [`Renderer::render_into`](crate::Renderer::render_into).
    Window,
    /// A texture from [`RenderServer::create_target`](crate::RenderServer::create_target).
    Texture(TextureHandle),
}

/// What is seen where nothing is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Background {
    /// The environment.
    #[default]
    Sky,
    /// Linear RGB, which is neither exposed nor tone-mapped.
    Color(Vec3),
    /// Nothing: alpha is zero.
    Transparent,
}

/// How light that is too bright for a screen is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ToneMap {
    /// Khronos PBR Neutral: colours stay true, and highlights fade to white.
    #[default]
    Neutral,
    /// It is clamped.
    None,
}

/// What a surface's colour is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shading {
    /// Its material and the light on it.
    #[default]
    Lit,
    /// Its base colour alone, with no light or tone mapping.
    BaseColor,
}

/// Haze that thickens with distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// Linear radiance.
    pub color: Vec3,
    /// The share of the light that each metre takes.
    pub density: f32,
}

/// A camera's picture, and where it goes. Viewports on textures are drawn before those on the window, and otherwise
/// in slot order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewportDesc {
    /// While this is not live, nothing is drawn.
    pub camera: CameraHandle,
    /// While this is not live, nothing is drawn.
    pub target: Target,
    /// The top left and bottom right corners, as shares of the target. For split screen.
    pub region: [Vec2; 2],
    /// By default, and while this is not live, a built-in soft daylight.
    pub environment: Option<EnvironmentHandle>,
    /// A factor on the environment; zero turns it off.
    pub environment_intensity: f32,
    /// What is behind everything.
    pub background: Background,
    /// A factor on all light.
    pub exposure: f32,
    /// Applied after the exposure.
    pub tone_map: ToneMap,
    /// What colours are made from.
    pub shading: Shading,
    /// Samples in each pixel: 1, 2, 4, 8 or 16. The most that the device has, up to this, are used. By default 4.
    pub msaa: u32,
    /// Whether lights cast their shadows.
    pub shadows: bool,
    /// How far from the camera the sun's shadows reach; by default 150 m.
    pub shadow_distance: f32,
    /// The pixels along each of the sun's four shadow maps; by default 2,048. Other lights get a quarter of it.
    pub shadow_size: u32,
    /// None by default.
    pub fog: Option<Fog>,
    /// How much of the light that is too bright to show spreads round its source; by default 0. Try 0.3.
    pub bloom: f32,
}

impl ViewportDesc {
    /// A viewport over the whole target, with every default.
    pub fn new(camera: CameraHandle, target: Target) -> Self {
        Self {
            camera,
            target,
            region: [Vec2::ZERO, Vec2::ONE],
            environment: None,
            environment_intensity: 1.0,
            background: Background::Sky,
            exposure: 1.0,
            tone_map: ToneMap::Neutral,
            shading: Shading::Lit,
            msaa: 4,
            shadows: true,
            shadow_distance: 150.0,
            shadow_size: 2048,
            fog: None,
            bloom: 0.0,
        }
    }

    /// The first pixel and the size of its region in a target of this size.
    pub fn pixels(&self, [width, height]: [u32; 2]) -> ([u32; 2], [u32; 2]) {
        let [from, to] = self.region.map(|corner| (corner * Vec2::new(width as f32, height as f32)).round());
        ([from.x as u32, from.y as u32], [(to.x - from.x) as u32, (to.y - from.y) as u32])
    }

    pub(crate) fn check(&self, texture_side: u32) -> Result<(), Invalid> {
        self.region.within(0.0..=1.0, "a corner of a viewport")?;
        (self.region[1] - self.region[0]).within(0.0..=1.0, "the size of a viewport")?;
        [self.environment_intensity, self.exposure, self.bloom].not_negative("an intensity, exposure or bloom")?;
        self.shadow_distance.sizable("the shadow distance")?;
        require!(self.msaa.is_power_of_two() && self.msaa <= 16, "MSAA is {}, but must be 1, 2, 4, 8 or 16", self.msaa);
        let size = self.shadow_size;
        let limit = texture_side / 4;
        let message = || format!("the shadow size is {size}, but must be from 64 to {limit}");
        require!(size >= 64, "{}", message());
        require!(size <= limit, OverLimit, "{}", message());
        if let Background::Color(color) = self.background {
            color.not_negative("a background")?;
        }
        self.fog.map(|fog| fog.color.extend(fog.density)).not_negative("the colour or density of fog")
    }
}
