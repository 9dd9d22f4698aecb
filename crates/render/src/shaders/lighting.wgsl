// The light that leaves a surface: GGX with height-correlated visibility, from lights and from the environment.

override ENVIRONMENT: bool = true;
override LOCAL_LIGHTS: bool = false;
override SHADOWS: bool = false;

const PI = 3.14159265;
// Lights are binned into this many columns, rows and slices of the view.
const BINS = 32u;

struct Frame {
    bloom: vec4f,
    // The camera's axes, the first two as long as half the view is at a distance of 1.
    right: vec3f,
    exposure: f32,
    up: vec3f,
    environment_intensity: f32,
    forward: vec3f,
    // The level of the environment that is for a roughness of 1.
    roughest_level: f32,
    origin: vec3f,
    directional_lights: u32,
    fog: vec4f,
    // How far ahead each of the sun's shadow maps reaches.
    cascade_ends: vec4f,
    size: vec2f,
    // From the logarithm of a depth to its slice, as a factor and an offset.
    slice_scale: f32,
    slice_bias: f32,
    words_per_bin: u32,
}

struct Light {
    position: vec3f,
    range: f32,
    // The way that it shines.
    direction: vec3f,
    // Its first shadow map, or -1.
    shadow: i32,
    color: vec3f,
    omnidirectional: u32,
    // From the cosine of the angle off its axis to its strength, as a factor and an offset.
    cone: vec2f,
}

struct ShadowMap {
    clip_from_world: mat4x4f,
    // Its first corner and its size in the atlas.
    rect: vec4f,
    // The width of one of its pixels, at a `w` of 1.
    texel_size: f32,
}

@group(3) @binding(0) var<uniform> frame: Frame;
// Directional lights come first.
@group(3) @binding(1) var<storage> lights: array<Light>;
// For each column, then each row, then each slice: a bit for each other light that reaches into it.
@group(3) @binding(2) var<storage> bins: array<u32>;
@group(3) @binding(3) var<storage> shadow_maps: array<ShadowMap>;
@group(3) @binding(4) var shadow_atlas: texture_depth_2d;
@group(3) @binding(5) var shadow_sampler: sampler_comparison;
@group(3) @binding(6) var environment: texture_cube<f32>;
@group(3) @binding(7) var environment_sampler: sampler;

// What the lobes need of a surface, worked out once for all lights.
struct Lobes {
    surface: Surface,
    to_eye: vec3f,
    diffuse: vec3f,
    // The reflectance head-on and at a graze.
    head_on: vec3f,
    grazing: f32,
}

fn lobes_of(given: Surface, position: vec3f) -> Lobes {
    var surface = given;
    surface.normal = unit(surface.normal);
    surface.roughness = clamp(surface.roughness, 0.05, 1.0);
    surface.clearcoat_roughness = clamp(surface.clearcoat_roughness, 0.05, 1.0);
    surface.sheen_roughness = clamp(surface.sheen_roughness, 0.07, 1.0);
    let color = surface.base_color.rgb;
    if GLOSSY {
        let diffuse = color * (1.0 - brightest(surface.specular_color));
        return Lobes(surface, to_eye(position), diffuse, surface.specular_color, 1.0);
    }
    let metallic = saturate(surface.metallic);
    let edge = (surface.ior - 1.0) / (surface.ior + 1.0);
    let dielectric = min(edge * edge * surface.specular_color, vec3(1.0)) * surface.specular;
    let grazing = mix(surface.specular, 1.0, metallic);
    return Lobes(surface, to_eye(position), color * (1.0 - metallic), mix(dielectric, color, metallic), grazing);
}

fn brightest(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

fn schlick(cosine: f32) -> f32 {
    let rest = saturate(1.0 - cosine);
    return rest * rest * rest * rest * rest;
}

// The density of microfacets, times their visibility, times the cosine at the light.
fn ggx(normal: vec3f, view: vec3f, light: vec3f, half: vec3f, roughness: f32) -> f32 {
    let alpha2 = roughness * roughness * roughness * roughness;
    let nl = saturate(dot(normal, light));
    let nv = saturate(dot(normal, view));
    let nh = saturate(dot(normal, half));
    let spread = nh * nh * (alpha2 - 1.0) + 1.0;
    let hidden = nl * sqrt(nv * nv * (1.0 - alpha2) + alpha2) + nv * sqrt(nl * nl * (1.0 - alpha2) + alpha2);
    return nl * alpha2 * 0.5 / max(PI * spread * spread * hidden, 1e-14);
}

// Roughly how much of all light the sheen takes. It is most at a graze, and for a smooth sheen only there.
fn sheen_albedo(lobes: Lobes) -> vec3f {
    let rest = 1.0 - saturate(dot(lobes.surface.normal, lobes.to_eye));
    let roughness = lobes.surface.sheen_roughness;
    let rim = pow(max(rest, 1e-4), 5.0 - 3.5 * roughness);
    return lobes.surface.sheen_color * (0.2 * roughness * roughness + 0.5 * rim);
}

fn coat_reflectance(lobes: Lobes) -> f32 {
    let grazing = schlick(dot(lobes.surface.clearcoat_normal, lobes.to_eye));
    return saturate(lobes.surface.clearcoat) * mix(0.04, 1.0, grazing);
}

// What goes to the eye for each unit of light that comes from a direction.
fn reflected(lobes: Lobes, light: vec3f) -> vec3f {
    let surface = lobes.surface;
    let half = unit(light + lobes.to_eye);
    let nl = saturate(dot(surface.normal, light));
    let fresnel = mix(lobes.head_on, vec3(lobes.grazing), schlick(dot(half, lobes.to_eye)));
    var color = lobes.diffuse * (nl / PI);
    color += fresnel * ggx(surface.normal, lobes.to_eye, light, half, surface.roughness);
    if SHEEN {
        // The "Charlie" distribution, with Neubelt's visibility.
        let sharpness = 1.0 / (surface.sheen_roughness * surface.sheen_roughness);
        let nh = dot(surface.normal, half);
        let nv = saturate(dot(surface.normal, lobes.to_eye));
        let density = (2.0 + sharpness) * pow(max(1.0 - nh * nh, 1e-4), 0.5 * sharpness) / (2.0 * PI);
        let gleam = density * nl * saturate(0.25 / max(nl + nv - nl * nv, 1e-4));
        color = color * (1.0 - brightest(sheen_albedo(lobes))) + surface.sheen_color * gleam;
    }
    if CLEARCOAT {
        let coat = ggx(surface.clearcoat_normal, lobes.to_eye, light, half, surface.clearcoat_roughness);
        color = mix(color, vec3(coat), coat_reflectance(lobes));
    }
    return color;
}

fn sky(direction: vec3f, level: f32) -> vec3f {
    return textureSampleLevel(environment, environment_sampler, direction, level).rgb * frame.environment_intensity;
}

fn mirrored_sky(normal: vec3f, view: vec3f, roughness: f32) -> vec3f {
    // A rough lobe leans from the mirror direction towards the normal.
    let direction = mix(reflect(-view, normal), normal, roughness * roughness);
    return sky(direction, frame.roughest_level + 2.0 * log2(roughness));
}

fn ambient(lobes: Lobes) -> vec3f {
    let surface = lobes.surface;
    let nv = saturate(dot(surface.normal, lobes.to_eye));
    // Karis's fit of the lobe's integral, as factors on the two reflectances.
    let fit = surface.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    let factors = vec2(-1.04, 1.04) * (min(fit.x * fit.x, exp2(-9.28 * nv)) * fit.x + fit.y) + fit.zw;
    let once = lobes.head_on * factors.x + lobes.grazing * factors.y;
    // Light that bounces between facets, after Fdez-Agüera. Without it, rough metal is too dark.
    let lost = 1.0 - factors.x - factors.y;
    let mean = lobes.head_on + (1.0 - lobes.head_on) / 21.0;
    let again = once * mean * lost / (1.0 - mean * lost);
    let around = sky(surface.normal, frame.roughest_level);

    var color = once * mirrored_sky(surface.normal, lobes.to_eye, surface.roughness);
    color += around * (again + lobes.diffuse * (1.0 - brightest(once + again)));
    if SHEEN {
        color = color * (1.0 - brightest(sheen_albedo(lobes))) + around * sheen_albedo(lobes);
    }
    if CLEARCOAT {
        let coat = mirrored_sky(surface.clearcoat_normal, lobes.to_eye, surface.clearcoat_roughness);
        color = mix(color, coat, coat_reflectance(lobes));
    }
    return color * surface.occlusion;
}

// How much of a light reaches a point, by one shadow map.
fn unshadowed(index: i32, position: vec3f, normal: vec3f) -> f32 {
    let map = shadow_maps[index];
    // Moving out along the normal by more than the filter's width keeps a surface from shadowing itself.
    let texel_size = map.texel_size * (map.clip_from_world * vec4(position, 1.0)).w;
    let clip = map.clip_from_world * vec4(position + normal * texel_size * 2.0, 1.0);
    let at = clip.xyz / clip.w;
    let pixel = 1.0 / vec2f(textureDimensions(shadow_atlas));
    let in_tile = (at.xy * vec2(0.5, -0.5) + 0.5) * map.rect.zw;
    let uv = map.rect.xy + clamp(in_tile, 2.0 * pixel, map.rect.zw - 2.0 * pixel);
    var lit = 0.0;
    for (var tap = 0; tap < 4; tap++) {
        let step = vec2(f32(tap & 1), f32(tap >> 1u)) - 0.5;
        lit += textureSampleCompareLevel(shadow_atlas, shadow_sampler, uv + step * pixel * 1.3, max(at.z, 0.0));
    }
    return lit / 4.0;
}

fn from_directional(light: Light, lobes: Lobes, position: vec3f, normal: vec3f, depth: f32) -> vec3f {
    var color = light.color * reflected(lobes, -light.direction);
    if SHADOWS && light.shadow >= 0 && depth < frame.cascade_ends.w {
        let cascade = i32(dot(step(frame.cascade_ends, vec4(depth)), vec4(1.0)));
        let fading = saturate((depth / frame.cascade_ends.w - 0.95) * 20.0);
        color *= max(unshadowed(light.shadow + cascade, position, normal), fading);
    }
    return color;
}

fn from_local(light: Light, lobes: Lobes, position: vec3f, normal: vec3f) -> vec3f {
    let away = position - light.position;
    let squared = max(dot(away, away), 1e-6);
    let share = squared / (light.range * light.range);
    let cone = saturate(dot(unit(away), light.direction) * light.cone.x + light.cone.y);
    var strength = saturate(1.0 - share * share) * cone * cone / squared;
    if strength <= 0.0 {
        return vec3(0.0);
    }
    if SHADOWS && light.shadow >= 0 {
        // The maps of a point light face +X, -X, +Y, -Y, +Z and -Z.
        let size = abs(away);
        let axis = select(select(2, 1, size.y > size.z), 0, size.x > max(size.y, size.z));
        let face = select(0, 2 * axis + i32(away[axis] < 0.0), light.omnidirectional != 0u);
        strength *= unshadowed(light.shadow + face, position, normal);
    }
    return light.color * strength * reflected(lobes, -unit(away));
}

// `normal` is the surface's before any map.
fn radiance(surface: Surface, in: Varying, normal: vec3f) -> vec3f {
    let lobes = lobes_of(surface, in.position);
    let depth = dot(in.position - frame.origin, frame.forward);
    var color = surface.emissive * select(1.0, 1.0 - coat_reflectance(lobes), CLEARCOAT);
    if ENVIRONMENT {
        color += ambient(lobes);
    }
    for (var at = 0u; at < frame.directional_lights; at++) {
        color += from_directional(lights[at], lobes, in.position, normal, depth);
    }
    if LOCAL_LIGHTS {
        let slice = log2(max(depth, 1e-12)) * frame.slice_scale + frame.slice_bias;
        let bin = vec3u(clamp(vec3(in.pixel.xy / frame.size * f32(BINS), slice), vec3(0.0), vec3(f32(BINS - 1u))));
        let first = (bin + vec3(0u, BINS, 2u * BINS)) * frame.words_per_bin;
        for (var word = 0u; word < frame.words_per_bin; word++) {
            let in_reach = bins[first.x + word] & bins[first.y + word] & bins[first.z + word];
            for (var bits = in_reach; bits != 0u; bits &= bits - 1u) {
                let index = frame.directional_lights + 32u * word + firstTrailingBit(bits);
                color += from_local(lights[index], lobes, in.position, normal);
            }
        }
    }
    return color;
}
