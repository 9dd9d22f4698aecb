//! Macros for a shape that wraps another.

/// Implements methods by calling those of the shape that `inner` gives.
macro_rules! forward {
    ($trait:ident: $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(fn $name(&self, $($argument: $type),*) -> $result { $trait::$name(self.inner(), $($argument),*) })+
    };
}

/// Implements the queries that every shape must have, with [`forward`].
macro_rules! forward_queries {
    ($wrapper:ty) => {
        impl RayCast for $wrapper {
            forward! { RayCast:
                fn cast_local_ray_and_get_normal(ray: &Ray, reach: f32, solid: bool) -> Option<RayIntersection>;
            }
        }

        impl PointQuery for $wrapper {
            forward! { PointQuery:
                fn project_local_point(point: Vec3, solid: bool) -> PointProjection;
                fn project_local_point_and_get_feature(point: Vec3) -> (PointProjection, FeatureId);
            }
        }
    };
}

pub(super) use {forward, forward_queries};
