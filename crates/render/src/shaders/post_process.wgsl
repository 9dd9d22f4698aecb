// Bloom, and the copy of a viewport's picture to its target.

override BLOOM: bool = false;
// The target is not of an sRGB format, so the encoding is done here.
override ENCODE: bool = false;

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var glow: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;
@group(0) @binding(3) var<uniform> bloom: vec4f;

struct Corner {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn fullscreen_triangle(@builtin(vertex_index) corner: u32) -> Corner {
    let uv = vec2(f32(corner & 1u), f32(corner >> 1u)) * 2.0;
    return Corner(vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn blurred(image: texture_2d<f32>, uv: vec2f) -> vec3f {
    let step = 0.9 / vec2f(textureDimensions(image));
    var sum = vec3(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let corner = vec2(f32(tap & 1), f32(tap >> 1u)) * 2.0 - 1.0;
        sum += textureSampleLevel(image, smoothly, uv + step * corner, 0.0).rgb;
    }
    return sum / 4.0;
}

// Going down the mip chain, the result replaces the level. Coming back up, it is blended in by its alpha.
@fragment
fn blur(in: Corner) -> @location(0) vec4f {
    return vec4(blurred(source, in.uv), 0.6);
}

@fragment
fn composite(in: Corner) -> @location(0) vec4f {
    var color = textureLoad(source, vec2i(in.uv * vec2f(textureDimensions(source))), 0);
    if BLOOM {
        let added = 1.0 - exp(-blurred(glow, in.uv) * bloom.x);
        color += (1.0 - color) * vec4(added, max(added.r, max(added.g, added.b)));
    }
    // The picture was blended with its alpha multiplied in, and targets hold straight alpha.
    var rgb = color.rgb / max(color.a, 1e-4);
    if ENCODE {
        rgb = select(1.055 * pow(rgb, vec3(1.0 / 2.4)) - 0.055, 12.92 * rgb, rgb <= vec3(0.0031308));
    }
    return vec4(rgb, color.a);
}
