// From a material and its maps to the surface at one pixel.

// A bit for each map that the material has, in the order of `MapKind`.
override MAPS: u32 = 0u;
override UNLIT: bool = false;
override MASKED: bool = false;
override BLENDED: bool = false;
override CLEARCOAT: bool = false;
override SHEEN: bool = false;
override GLOSSY: bool = false;

struct MapPlacement {
    // Each row of the texture transform, with the set of coordinates in `u.w`.
    u: vec4f,
    v: vec4f,
}

struct Material {
    base_color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    sheen_color: vec3f,
    sheen_roughness: f32,
    specular_color: vec3f,
    specular: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal_scale: f32,
    ior: f32,
    parameters: array<vec4f, 4>,
    maps: array<MapPlacement, 12>,
}

@group(1) @binding(0) var<uniform> material: Material;

struct Surface {
    base_color: vec4f,
    metallic: f32,
    roughness: f32,
    normal: vec3f,
    emissive: vec3f,
    occlusion: f32,
    specular: f32,
    specular_color: vec3f,
    ior: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal: vec3f,
    sheen_color: vec3f,
    sheen_roughness: f32,
}

struct Fragment {
    position: vec3f,
    to_eye: vec3f,
    uv: vec2f,
    uv1: vec2f,
    time: f32,
    parameters: array<vec4f, 4>,
}

fn has_map(kind: u32) -> bool {
    return ((MAPS >> kind) & 1u) != 0u;
}

fn uv_of(kind: u32, uvs: vec4f) -> vec2f {
    let placement = material.maps[kind];
    let uv = vec3(select(uvs.xy, uvs.zw, placement.u.w > 0.5), 1.0);
    return vec2(dot(placement.u.xyz, uv), dot(placement.v.xyz, uv));
}

fn read(kind: u32, map: texture_2d<f32>, filtering: sampler, uvs: vec4f) -> vec4f {
    if !has_map(kind) {
        return vec4(1.0);
    }
    return textureSample(map, filtering, uv_of(kind, uvs));
}

fn to_eye(position: vec3f) -> vec3f {
    return unit(eye.position.xyz - position * eye.position.w);
}

// The normal of the side that is seen, before any map.
fn plain_normal(in: Varying, front: bool) -> vec3f {
    if HAS_NORMALS {
        return unit(in.normal) * select(-1.0, 1.0, front);
    }
    let flat = cross(unit(dpdx(in.position)), unit(dpdy(in.position)));
    return unit(faceForward(flat, -to_eye(in.position), flat));
}

// Bends a normal by a map. Without tangents, they come from how the map's coordinates run across the pixel.
fn bent(normal: vec3f, kind: u32, texel: vec3f, scale: f32, in: Varying, front: bool) -> vec3f {
    if !has_map(kind) {
        return normal;
    }
    var tangent = in.tangent.xyz * select(-1.0, 1.0, front);
    var bitangent = cross(normal, in.tangent.xyz) * in.tangent.w;
    if !HAS_TANGENTS {
        let uv = uv_of(kind, in.uvs);
        let across = dpdx(uv);
        let down = dpdy(uv);
        let side = sign(across.x * down.y - across.y * down.x) * select(-1.0, 1.0, front);
        tangent = (dpdx(in.position) * down.y - dpdy(in.position) * across.y) * side;
        // A map's green points up the image, against V.
        bitangent = (dpdx(in.position) * down.x - dpdy(in.position) * across.x) * side;
    }
    let slope = (texel * 2.0 - 1.0) * vec3(scale, scale, 1.0);
    let along = unit(tangent - normal * dot(normal, tangent));
    return unit(along * slope.x + unit(bitangent - normal * dot(normal, bitangent)) * slope.y + normal * slope.z);
}

fn surface_at(in: Varying, front: bool, normal: vec3f) -> Surface {
    let rough_metal = read(1u, map_1, sampler_1, in.uvs);
    let specular_color = read(11u, map_11, sampler_11, in.uvs);
    var surface = Surface(
        material.base_color * in.color * read(0u, map_0, sampler_0, in.uvs),
        material.metallic * rough_metal.b,
        material.roughness * rough_metal.g,
        bent(normal, 2u, read(2u, map_2, sampler_2, in.uvs).rgb, material.normal_scale, in, front),
        material.emissive * read(4u, map_4, sampler_4, in.uvs).rgb,
        1.0 + material.occlusion_strength * (read(3u, map_3, sampler_3, in.uvs).r - 1.0),
        material.specular * read(10u, map_10, sampler_10, in.uvs).a,
        material.specular_color * specular_color.rgb,
        material.ior,
        material.clearcoat * read(5u, map_5, sampler_5, in.uvs).r,
        material.clearcoat_roughness * read(6u, map_6, sampler_6, in.uvs).g,
        bent(normal, 7u, read(7u, map_7, sampler_7, in.uvs).rgb, material.clearcoat_normal_scale, in, front),
        material.sheen_color * read(8u, map_8, sampler_8, in.uvs).rgb,
        material.sheen_roughness * read(9u, map_9, sampler_9, in.uvs).a,
    );
    if GLOSSY {
        surface.roughness = 1.0 - (1.0 - material.roughness) * specular_color.a;
    }
    shade(&surface, Fragment(in.position, to_eye(in.position), in.uvs.xy, in.uvs.zw, eye.time, material.parameters));
    return surface;
}
