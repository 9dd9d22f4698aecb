// What each kind of pass writes.

override BASE_COLOR: bool = false;
override TONE_MAP: bool = true;
override FOG: bool = false;

struct Picture {
    @location(0) color: vec4f,
    // The light that was too bright to show, for bloom. Dropped if the pass has no such attachment.
    @location(1) glow: vec4f,
}

// Khronos PBR Neutral.
fn neutral(light: vec3f) -> vec3f {
    let least = min(light.r, min(light.g, light.b));
    let color = light - select(0.04, least - 6.25 * least * least, least < 0.08);
    let peak = brightest(color);
    let knee = 0.76;
    if peak < knee {
        return color;
    }
    let shown = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    return mix(vec3(shown), color * (shown / peak), 1.0 / (0.15 * (peak - shown) + 1.0));
}

fn develop(light: vec3f, alpha: f32) -> Picture {
    let exposed = clamp(light * frame.exposure, vec3(0.0), vec3(6e4));
    var color = saturate(exposed);
    if TONE_MAP {
        color = neutral(exposed);
    }
    // The cap keeps one sparkling pixel from flooding the picture.
    let peak = max(brightest(exposed), 1.0);
    return Picture(vec4(color, 1.0) * alpha, vec4(exposed * (min(peak - 1.0, 32.0) / peak), 1.0) * alpha);
}

fn is_cut_out(surface: Surface) -> bool {
    // Interpolation can leave an alpha that equals the cutoff just short of it.
    return MASKED && surface.base_color.a < material.cutoff - 1e-5;
}

@fragment
fn draw(in: Varying, @builtin(front_facing) front: bool) -> Picture {
    let normal = plain_normal(in, front);
    let surface = surface_at(in, front, normal);
    if is_cut_out(surface) {
        discard;
    }
    let alpha = select(1.0, saturate(surface.base_color.a), BLENDED);
    if BASE_COLOR {
        return Picture(vec4(saturate(surface.base_color.rgb), 1.0) * alpha, vec4(0.0));
    }
    var light = surface.base_color.rgb;
    if !UNLIT {
        light = radiance(surface, in, normal);
    }
    if FOG {
        light = mix(frame.fog.rgb, light, exp(-frame.fog.a * distance(in.position, frame.origin)));
    }
    return develop(light, alpha);
}

@fragment
fn cut_shadow(in: Varying, @builtin(front_facing) front: bool) {
    if is_cut_out(surface_at(in, front, plain_normal(in, front))) {
        discard;
    }
}

// The point in the world, and the instance's slot plus one.
@fragment
fn identify(in: Varying, @builtin(front_facing) front: bool) -> @location(0) vec4u {
    let surface = surface_at(in, front, plain_normal(in, front));
    if is_cut_out(surface) || (BLENDED && surface.base_color.a <= 0.0) {
        discard;
    }
    return vec4(bitcast<vec3u>(in.position), in.slot + 1u);
}

@vertex
fn place_sky(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn draw_sky(@builtin(position) pixel: vec4f) -> Picture {
    let across = pixel.xy / frame.size * 2.0 - 1.0;
    let direction = unit(frame.forward + frame.right * across.x - frame.up * across.y);
    var light = sky(direction, 0.0);
    if FOG {
        // As through a layer of fog 50 m deep, so that the sky meets the fogged ground at the horizon.
        light = mix(frame.fog.rgb, light, exp(-frame.fog.a * 50.0 / max(direction.y, 1e-3)));
    }
    return develop(light, 1.0);
}
