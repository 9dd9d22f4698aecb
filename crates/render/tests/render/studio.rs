//! A dark room, seen along -Z with no perspective, from -2 to 2 each way, at 16 pixels a metre.

use ridge_data::*;
use ridge_render::*;

pub const BLACK: Vec3 = Vec3::ZERO;
pub const WHITE: Vec3 = Vec3::ONE;
pub const RED: Vec3 = Vec3::X;
pub const GREEN: Vec3 = Vec3::Y;
pub const BLUE: Vec3 = Vec3::Z;

pub struct Studio {
    pub renderer: Renderer,
    pub server: RenderServer,
    pub target: TextureHandle,
    pub camera: CameraHandle,
    pub viewport: ViewportHandle,
}

pub struct Shot(pub Image);

impl Shot {
    /// The linear colour in front of a point.
    pub fn at(&self, x: f32, y: f32) -> Vec3 {
        let [red, green, blue, _] = self.0.pixel((32.0 + x * 16.0) as u32, (32.0 - y * 16.0) as u32);
        [red, green, blue].map(ColorSpace::decode_srgb).into()
    }

    #[track_caller]
    pub fn expect(&self, x: f32, y: f32, color: Vec3) -> &Self {
        assert!(self.at(x, y).abs_diff_eq(color, 0.03), "at {x}, {y} it is {}, not {color}", self.at(x, y));
        self
    }

    pub fn lit_pixels(&self) -> usize {
        self.0.rgba.chunks(4).filter(|pixel| pixel[..3] != [0; 3]).count()
    }
}

/// A square that faces the camera, with the texture upright on it.
pub fn square(side: f32) -> MeshDesc {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let positions = uvs.iter().map(|uv| Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0) * side).collect();
    MeshDesc { positions, uvs: [uvs, Vec::new()], indices: Some(vec![0, 1, 2, 0, 2, 3]), ..MeshDesc::default() }
}

pub fn unlit(color: Vec3) -> MaterialDesc {
    MaterialDesc { unlit: true, ..MaterialDesc::color(color.x, color.y, color.z) }
}

/// White, with no reflection: under π lux from straight on, it shows as 1.
pub fn chalk() -> MaterialDesc {
    MaterialDesc { specular: 0.0, roughness: 1.0, ..MaterialDesc::default() }
}

impl Studio {
    pub fn new() -> Self {
        Self::on(Renderer::offscreen().unwrap())
    }

    pub fn on(renderer: Renderer) -> Self {
        let server = renderer.server().clone();
        let target = server.create_target(64, 64).unwrap();
        let (projection, far) = (Projection::Orthographic { height: 4.0 }, 20.0);
        let camera = CameraDesc { projection, far, ..CameraDesc::looking_at(Vec3::Z * 5.0, Vec3::ZERO) };
        let camera = server.stage().create_camera(camera).unwrap();
        let viewport = server.stage().create_viewport(Self::plain(camera, Target::Texture(target))).unwrap();
        Self { renderer, server, target, camera, viewport }
    }

    pub fn plain(camera: CameraHandle, target: Target) -> ViewportDesc {
        ViewportDesc {
            environment_intensity: 0.0,
            background: Background::Color(BLACK),
            tone_map: ToneMap::None,
            msaa: 1,
            shadow_size: 512,
            shadow_distance: 12.0,
            ..ViewportDesc::new(camera, target)
        }
    }

    pub fn add(&self, mesh: MeshDesc, material: MaterialDesc, at: Vec3) -> (InstanceHandle, InstanceDesc) {
        let (mesh, material) = (self.server.create_mesh(mesh).unwrap(), self.server.create_material(material).unwrap());
        let desc = InstanceDesc { transform: Affine3A::from_translation(at), ..InstanceDesc::new(mesh, material) };
        (self.server.stage().create_instance(desc).unwrap(), desc)
    }

    pub fn light(&self, light: LightDesc) -> LightHandle {
        self.server.stage().create_light(light).unwrap()
    }

    /// One row of pixels.
    pub fn texture(&self, pixels: &[[u8; 4]]) -> TextureHandle {
        let desc = TextureDesc::new(pixels.len() as u32, 1, ColorSpace::Linear, pixels.concat());
        self.server.create_texture(desc.unwrap()).unwrap()
    }

    pub fn edit(&self, edit: impl FnOnce(&mut ViewportDesc)) {
        self.server.stage().edit_viewport(self.viewport, edit).unwrap();
    }

    pub fn frame(&mut self) -> FrameStats {
        self.renderer.render().unwrap()
    }

    pub fn shoot(&mut self) -> Shot {
        self.frame();
        Shot(self.renderer.read_image(self.target).unwrap())
    }

    /// A picture with this in the middle, which is then taken away.
    pub fn portrait(&mut self, mesh: MeshDesc, material: MaterialDesc) -> Shot {
        let (instance, _) = self.add(mesh, material, Vec3::ZERO);
        let shot = self.shoot();
        self.server.stage().free_instance(instance).unwrap();
        shot
    }
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, RenderError>, words: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
