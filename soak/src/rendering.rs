//! The view, which must show the world and nothing else, and objects of its server beside those.

use ridge3d::render::{InstanceDesc, MeshData, RenderServer};
use ridge3d::{CameraDesc, ColorSpace, InstanceHandle, LightDesc, LightHandle, LightKind, MapKind, MaterialDesc};
use ridge3d::{MaterialHandle, MeshDesc, MeshHandle, TextureDesc, TextureHandle, Vec2, Vec3, Vec4, View, World};

use crate::random::Dice;
use crate::refusals::{assert_gone, was_refused};

/// Every handle of this round. Those that have been freed stay, to be tried again.
#[derive(Default)]
struct RenderHandles {
    meshes: Vec<MeshHandle>,
    textures: Vec<TextureHandle>,
    materials: Vec<MaterialHandle>,
    instances: Vec<InstanceHandle>,
    lights: Vec<LightHandle>,
}

pub struct RenderSoak {
    view: View,
    server: RenderServer,
    handles: RenderHandles,
    /// The number of objects that an empty view has.
    empty_objects: usize,
    /// The bytes that an empty view holds on the GPU.
    empty_memory: u64,
}

fn texture(dice: &mut Dice) -> TextureDesc {
    let [width, height] = [(); 2].map(|()| 1 + dice.below(40));
    TextureDesc::new(width as u32, height as u32, ColorSpace::Srgb, vec![99; 4 * width * height]).unwrap()
}

impl RenderSoak {
    pub fn new() -> Self {
        let mut view = View::offscreen(48, 32).unwrap();
        view.set_camera(CameraDesc::looking_at(Vec3::new(0.0, 9.0, 12.0), Vec3::ZERO)).unwrap();
        view.edit_viewport(|viewport| {
            viewport.shadow_size = 64;
            viewport.msaa = 1;
        })
        .unwrap();
        let server = view.renderer().server().clone();
        let empty_memory = view.draw(&World::new()).unwrap().gpu_memory;
        Self { empty_objects: server.leaks().0.len(), empty_memory, view, server, handles: RenderHandles::default() }
    }

    pub fn call(&mut self, dice: &mut Dice, world: &World) {
        let Self { server, handles, .. } = self;
        let mesh = dice.handle(handles.meshes.clone());
        let material = dice.handle(handles.materials.clone());
        let image = dice.handle(handles.textures.clone());
        let instance = dice.handle(handles.instances.clone());
        let grid = MeshDesc::grid(Vec2::splat(dice.number(1.0, 4.0)), dice.below(12) as u32, dice.below(12) as u32);
        let paint = MaterialDesc::color(dice.number(0.0, 1.0), 0.5, 0.5);
        let before = server.mesh(mesh).ok();
        let first = dice.below(30);
        let count = dice.below(20);
        let result = match dice.below(22) {
            0..2 => server.create_mesh(grid).map(|mesh| handles.meshes.push(mesh)),
            2..6 => server.update_mesh(
                mesh,
                first,
                MeshData::Positions(&(0..count).map(|_| dice.point()).collect::<Vec<_>>()),
            ),
            6 => server.update_mesh(mesh, first, MeshData::Indices(&vec![dice.below(40) as u32; count])),
            7 => server.resize_mesh(mesh, dice.below(300), (!dice.one_in(4)).then(|| dice.below(30))),
            8 => server.replace_mesh(mesh, grid),
            9 => server.free_mesh(mesh),
            10 => server.create_texture(texture(dice)).map(|texture| handles.textures.push(texture)),
            11 => server.update_texture(image, 0..count, first..first + 1, &vec![7; 4 * count]),
            12 if dice.one_in(2) => server.replace_texture(image, texture(dice)),
            12 => server.free_texture(image),
            13 => server.create_material(paint).map(|material| handles.materials.push(material)),
            14 if dice.one_in(3) => server.free_material(material),
            14 => server.replace_material(material, paint.with_map(MapKind::BaseColor, image)),
            15..18 => {
                server.stage().create_instance(InstanceDesc::new(mesh, material)).map(|new| handles.instances.push(new))
            }
            18 => server.stage().set_transform(instance, dice.transform().matrix()),
            19 => server.stage().free_instance(instance),
            20 => {
                let pose = dice.point().into();
                let intensity = dice.number(0.0, 5.0);
                let shadows = dice.one_in(4);
                let desc = LightDesc { kind: LightKind::Point, pose, intensity, shadows, ..LightDesc::default() };
                server.stage().create_light(desc).map(|light| handles.lights.push(light))
            }
            _ => {
                let tint = Vec4::splat(dice.number(0.5, 1.0)).with_w(1.0);
                if was_refused(self.view.mirror().set_tint(dice.handle(world.nodes()), tint)) {
                    assert!(!dice.numbers_were_ordinary() || !dice.handles_were_known(), "a good tint was refused");
                }
                Ok(())
            }
        };
        if was_refused(result) {
            assert!(server.mesh(mesh).ok() == before, "a refused call changed a mesh");
        }
    }

    pub fn frame(&mut self, dice: &mut Dice, world: &World) {
        // The view first follows the world to a moment between ticks, as in a game.
        self.view.follow(world, dice.number(0.0, 1.0)).unwrap();
        self.view.draw(world).unwrap();
        let stage = self.server.stage();
        let mirror = self.view.mirror();
        let mut expected = self.handles.instances.iter().filter(|&&instance| stage.instance(instance).is_ok()).count();
        for node in world.nodes() {
            let exact = world.world_matrix(node).unwrap();
            let shown = mirror.shown(node).unwrap();
            let size = exact.to_cols_array().into_iter().map(f32::abs).fold(1.0, f32::max);
            assert!(
                size > 1e3 || shown.abs_diff_eq(exact, size * 1e-3),
                "{node:?} is at {exact}, and is shown at {shown}"
            );
            let parts = world.source(node).unwrap().and_then(|(scene, source)| Some(scene.meshes[source.mesh?].len()));
            assert_eq!(mirror.instances(node).len(), parts.unwrap_or(0), "{node:?} is not drawn as it is");
            expected += parts.unwrap_or(0);
        }
        drop(stage);
        let instances = self.server.usage().into_iter().find(|usage| usage.kind == "Instance").unwrap();
        assert_eq!(instances.live, expected, "an instance belongs to no node");
        let mesh = dice.handle(self.handles.meshes.clone());
        if let Ok(desc) = self.server.mesh(mesh) {
            let on_gpu = self.view.renderer().read_mesh(mesh).unwrap();
            assert_eq!(
                (&on_gpu.positions, &on_gpu.indices),
                (&desc.positions, &desc.indices),
                "the GPU's copy differs"
            );
        }
    }

    /// Frees all that this round made. The world is empty by now.
    pub fn clear(&mut self, world: &World) {
        let server = &self.server;
        let handles = std::mem::take(&mut self.handles);
        for mesh in handles.meshes {
            assert_gone(server.free_mesh(mesh));
        }
        for texture in handles.textures {
            assert_gone(server.free_texture(texture));
        }
        for material in handles.materials {
            assert_gone(server.free_material(material));
        }
        for instance in handles.instances {
            assert_gone(server.stage().free_instance(instance));
        }
        for light in handles.lights {
            assert_gone(server.stage().free_light(light));
        }
        let memory = self.view.draw(world).unwrap().gpu_memory;
        // Frames in flight keep what they use.
        self.view.renderer().finish().unwrap();
        // The ground's template is kept for the next round, and with it a mesh and a material.
        assert!(server.leaks().0.len() <= self.empty_objects + 2, "{}", server.leaks());
        assert!(
            memory < self.empty_memory + 20_000,
            "the GPU holds {memory} bytes, and began with {}",
            self.empty_memory
        );
    }
}
