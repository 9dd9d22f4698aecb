// From a mesh's vertices to the world: morphing, skinning and the instance's transform.

// A bit for each of the mesh's streams, in the order of `Vertex`.
override STREAMS: u32 = 1u;
override HAS_NORMALS: bool = (STREAMS & 2u) != 0u;
override HAS_TANGENTS: bool = (STREAMS & 6u) == 6u;
override HAS_COLORS: bool = (STREAMS & 32u) != 0u;
override HAS_SKIN: bool = (STREAMS & 64u) != 0u;
// What the mesh's `Deformation` holds.
override HAS_TARGETS: bool = false;
override HAS_TARGET_TANGENTS: bool = false;
override HAS_SECOND_JOINTS: bool = false;

struct Eye {
    clip_from_world: mat4x4f,
    // Where the camera is with a `w` of 1, or for parallel rays the way to it with a `w` of 0.
    position: vec4f,
    time: f32,
}

struct Instance {
    rows: mat3x4f,
    tint: vec2u,
    // Where its skeleton starts in `poses`; zero for none.
    skeleton: u32,
}

struct Deformation {
    vertices: u32,
    targets: u32,
    // For each morph target and vertex, the offsets of the position, the normal and perhaps the tangent. After those,
    // for each vertex, its second four joints and their weights.
    numbers: array<f32>,
}

@group(0) @binding(0) var<uniform> eye: Eye;
@group(0) @binding(1) var<storage> instances: array<Instance>;
// The slots of the instances that passed culling, in the order of the draws.
@group(0) @binding(2) var<storage> drawn: array<u32>;
// For each skeleton: the counts of its joints and weights, three rows for each joint, and then the weights.
@group(0) @binding(3) var<storage> poses: array<vec4f>;
@group(2) @binding(0) var<storage> deformation: Deformation;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec2f,
    @location(4) uv1: vec2f,
    @location(5) color: vec4f,
    @location(6) joints: vec4u,
    @location(7) weights: vec4f,
}

struct Varying {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uvs: vec4f,
    @location(4) color: vec4f,
    @location(5) @interpolate(flat) slot: u32,
}

struct Point {
    position: vec3f,
    normal: vec3f,
    tangent: vec4f,
}

fn transformed(point: Point, rows: mat3x4f) -> Point {
    let x = rows[0].xyz;
    let y = rows[1].xyz;
    let z = rows[2].xyz;
    // The cofactors turn normals as the inverse transpose does, and need no division.
    let cofactors = mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let side = select(1.0, -1.0, dot(x, cofactors[0]) < 0.0);
    let tangent = vec4(unit(vec4(point.tangent.xyz, 0.0) * rows), point.tangent.w * side);
    return Point(vec4(point.position, 1.0) * rows, unit(point.normal * cofactors) * side, tangent);
}

fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-37));
}

fn offset_at(at: u32) -> vec3f {
    return vec3(deformation.numbers[at], deformation.numbers[at + 1u], deformation.numbers[at + 2u]);
}

fn four_at(at: u32) -> vec4f {
    return vec4(offset_at(at), deformation.numbers[at + 3u]);
}

// The weighted sum of the matrices of four of a skeleton's joints.
fn joint_rows(skeleton: u32, joint_count: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    var rows = mat3x4f();
    for (var each = 0; each < 4; each++) {
        let at = skeleton + 1u + 3u * min(joints[each], joint_count - 1u);
        rows += mat3x4f(poses[at], poses[at + 1u], poses[at + 2u]) * weights[each];
    }
    return rows;
}

fn deformed(rest: Point, vertex: Vertex, index: u32, skeleton: u32) -> Point {
    var point = rest;
    let counts = vec2u(poses[skeleton].xy);
    let target_stride = select(6u, 9u, HAS_TARGET_TANGENTS);
    if HAS_TARGETS {
        for (var each = 0u; each < min(counts.y, deformation.targets); each++) {
            let weight = poses[skeleton + 1u + 3u * counts.x + each / 4u][each % 4u];
            if weight != 0.0 {
                let at = target_stride * (each * deformation.vertices + index);
                point.position += weight * offset_at(at);
                point.normal += weight * offset_at(at + 3u);
                if HAS_TARGET_TANGENTS {
                    point.tangent += vec4(weight * offset_at(at + 6u), 0.0);
                }
            }
        }
    }
    var total = dot(vertex.weights, vec4(1.0));
    var second_joints = vec4u();
    var second_weights = vec4f();
    if HAS_SECOND_JOINTS {
        let at = target_stride * deformation.targets * deformation.vertices + 8u * index;
        second_joints = vec4u(four_at(at));
        second_weights = four_at(at + 4u);
        total += dot(second_weights, vec4(1.0));
    }
    if HAS_SKIN && counts.x > 0u && total > 0.0 {
        var rows = joint_rows(skeleton, counts.x, vertex.joints, vertex.weights / total);
        if HAS_SECOND_JOINTS {
            rows += joint_rows(skeleton, counts.x, second_joints, second_weights / total);
        }
        point = transformed(point, rows);
    }
    return point;
}

@vertex
fn place(vertex: Vertex, @builtin(vertex_index) index: u32, @builtin(instance_index) draw_index: u32) -> Varying {
    let slot = drawn[draw_index];
    let instance = instances[slot];
    var point = Point(vertex.position, vertex.normal, vertex.tangent);
    if (HAS_SKIN || HAS_TARGETS) && instance.skeleton != 0u {
        point = deformed(point, vertex, index, instance.skeleton);
    }
    point = transformed(point, instance.rows);
    var color = vec4(unpack2x16float(instance.tint.x), unpack2x16float(instance.tint.y));
    if HAS_COLORS {
        color *= vertex.color;
    }
    let clip = eye.clip_from_world * vec4(point.position, 1.0);
    return Varying(clip, point.position, point.normal, point.tangent, vec4(vertex.uv, vertex.uv1), color, slot);
}
