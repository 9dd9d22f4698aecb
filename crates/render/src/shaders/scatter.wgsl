// Copies elements from a packet to their places in a buffer. The packet's first quad holds their number and the quads
// in each. Their places follow, four to a quad, and then the elements.

@group(0) @binding(0) var<storage, read> packet: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> buffer: array<vec4u>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let count = packet[0].x;
    let size = packet[0].y;
    let first = 1 + (count + 3) / 4;
    for (var element = thread.x; element < count; element += groups.x * 64) {
        let place = packet[1 + element / 4][element % 4];
        for (var quad = 0u; quad < size; quad++) {
            buffer[place * size + quad] = packet[first + element * size + quad];
        }
    }
}
