//! The kinds of object that a handle can name. Their numbers are in stored files and never change.

macro_rules! declare {
    ($($(#[$doc:meta])* $kind:ident = $id:literal, $alias:ident;)+) => {
        $($(#[$doc])* pub enum $kind {})+
        ridge_handle::kinds! { $($kind = $id),+ }

        /// The handle of each kind.
        pub mod handles {
            $($(#[$doc])* pub type $alias = ridge_handle::Handle<super::$kind>;)+
        }
    };
}

declare! {
    /// A place in a world's hierarchy.
    Node = 1, NodeHandle;
    /// One spawned copy of a template.
    Spawn = 2, SpawnHandle;
    /// Collision geometry that colliders share.
    Shape = 16, ShapeHandle;
    /// A rigid body.
    Body = 17, BodyHandle;
    /// A shape in a place, solid or a sensor.
    Collider = 18, ColliderHandle;
    /// A constraint between two bodies.
    Joint = 19, JointHandle;
    /// An image for materials.
    Texture = 32, TextureHandle;
    /// Vertices and indices to draw.
    Mesh = 33, MeshHandle;
    /// How a surface looks.
    Material = 34, MaterialHandle;
    /// A mesh and a material, drawn in a place.
    Instance = 35, InstanceHandle;
    /// The joint matrices and morph weights that deform instances.
    Skeleton = 36, SkeletonHandle;
    /// A source of light.
    Light = 37, LightHandle;
    /// A point of view.
    Camera = 38, CameraHandle;
    /// A sky, and the light that it gives.
    Environment = 39, EnvironmentHandle;
    /// Where a camera's picture goes.
    Viewport = 40, ViewportHandle;
    /// A material's own WGSL.
    Shader = 41, ShaderHandle;
    /// A navigation mesh in use, with the state of its regions.
    NavMap = 48, NavMapHandle;
    /// A way between two points of a navigation mesh that is not over it.
    Link = 49, LinkHandle;
    /// Something that walks a navigation mesh.
    Agent = 50, AgentHandle;
    /// Audio that voices play.
    Sound = 64, SoundHandle;
    /// A sound that is playing.
    Voice = 65, VoiceHandle;
    /// A mix of voices and of other buses.
    Bus = 66, BusHandle;
    /// A template that another language holds.
    Template = 80, TemplateHandle;
    /// A load that another language is waiting for.
    Request = 81, RequestHandle;
    /// A snapshot that another language holds.
    Snapshot = 82, SnapshotHandle;
    /// A bake that another language is waiting for.
    Bake = 83, BakeHandle;
}
