/* The runner for C, which makes the calls of bench/rows/src/scale/works.rs. */
#include <math.h>
#include <ridge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static Ridge *ridge;
static int count;

#define CALL(name, ...) \
    if (!ridge_##name(ridge, ##__VA_ARGS__)) fprintf(stderr, "%s\n", ridge_error(ridge)), exit(1)
#define EACH(at, count) for (int at = 0; at < (count); at++)
#define PHASE(name, turns, ...)                             \
    do {                                                    \
        double start = now();                               \
        for (int turn = 1; turn <= turns; turn++) {         \
            __VA_ARGS__;                                    \
        }                                                   \
        printf("%s %f\n", name, (now() - start) / (turns)); \
    } while (0)

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static RidgeVec3 plot(int at, int count, float height) {
    int side = (int)sqrt(count) + 1;
    return (RidgeVec3){(at % side - side / 2.0f) * 3, height, (at / side - side / 2.0f) * 3};
}

static RidgeTemplate load(void) {
    RidgeTemplate scene;
    CALL(load_template, "in.gltf", &scene);
    return scene;
}

static RidgeNode spawn(RidgeTemplate scene, RidgeVec3 place) {
    RidgeNode root;
    CALL(spawn, scene, &(RidgeTransform){place, RIDGE_QUAT_DEFAULT, {1, 1, 1}}, &root);
    return root;
}

/* Moves the root or, with none, steps. */
static void change(RidgeNode root, int turn) {
    if (!root) {
        CALL(step);
    } else {
        CALL(set_transform, root, &(RidgeTransform){{turn / 10.0f, 0, 0}, RIDGE_QUAT_DEFAULT, {1, 1, 1}});
    }
}

static void present(RidgeNode root) {
    static uint8_t pixels[320 * 180 * 4];
    RidgeChangeList changes;
    RidgeNodeList moved;
    CALL(poll_changes, 1, &changes);
    float *matrices = malloc(changes.count * 16 * sizeof(float));
    PHASE("feed", 10, change(root, turn); CALL(poll_changes, 1, &changes); CALL(moved_nodes, &moved);
          CALL(read_matrices, moved.data, moved.count, matrices, moved.count * 16));
    free(matrices);
    CALL(open_offscreen, 320, 180);
    PHASE("first frame", 1, CALL(draw, 1); CALL(read_image, pixels, sizeof pixels));
    PHASE("frame", 5, change(root, turn); CALL(draw, 1); CALL(read_image, pixels, sizeof pixels));
}

static void save_and_open(void) {
    RidgeUint8List save;
    PHASE("save", 1, CALL(save, false, &save));
    uint8_t *kept = memcpy(malloc(save.count), save.data, save.count);
    PHASE("open", 1, CALL(load_save, kept, save.count, true));
    free(kept);
}

static void start(void) { spawn(load(), (RidgeVec3){0}); }

static void scene(void) {
    RidgeTemplate scene;
    RidgeNode root;
    PHASE("load", 1, scene = load());
    PHASE("spawn", 1, root = spawn(scene, (RidgeVec3){0}));
    present(root);
    PHASE("despawn", 1, CALL(despawn, root));
}

static void characters(void) {
    RidgeTemplate scene = load();
    PHASE("spawn", 1, EACH(at, count) {
        CALL(play_clip, spawn(scene, plot(at, count, 0)), "Walk", &(RidgePlay){(float)at / count, 1, true, 0});
    });
    present(0);
}

static void city(void) {
    RidgeTemplate scene;
    RidgeHit hit;
    PHASE("load", 1, scene = load());
    PHASE("spawn", 1, spawn(scene, (RidgeVec3){0}));
    PHASE("settle", 1, EACH(at, 90) CALL(step));
    PHASE("10,000 rays", 1, EACH(at, 10000) {
        RidgeVec3 origin = plot(at * 7919 % count, count, 3), direction = {at % 17 - 8, -1, at % 13 - 6};
        CALL(cast_ray, &origin, &direction, 100, NULL, &hit);
    });
    save_and_open();
    PHASE("wake all", 1, CALL(set_physics, &(RidgeVec3){0, -9, 0}, 60); CALL(step));
    PHASE("step awake", 5, CALL(step));
}

static void bodies(void) {
    RidgeTemplate scene = load();
    RidgeNode *roots = malloc(count * sizeof *roots);
    RidgeCollider ground;
    RidgeSnapshot before;
    CALL(add_collider, 0, &(RidgeShapeDesc){.kind = RIDGE_SHAPE_KIND_PLANE}, NULL, &ground);
    PHASE("spawn and step", 1, EACH(at, count) roots[at] = spawn(scene, plot(at, count, 0.5)); CALL(step));
    CALL(snapshot, &before);
    PHASE("despawn and step", 1, EACH(at, count) CALL(despawn, roots[at]); CALL(step));
    PHASE("restore", 1, CALL(restore, before));
    free(roots);
}

static void components(void) {
    RidgeNode nodes[1000];
    uint8_t *bytes = memset(malloc(count), 200, count);
    uint64_t sum;
    EACH(at, 1000) {
        CALL(create_node, "", NULL, &nodes[at]);
        CALL(set_component, nodes[at], "bytes", bytes, count);
    }
    CALL(keep_history, 8);
    CALL(checksum, &sum);
    PHASE("tick", 20, EACH(at, 10) CALL(set_component, nodes[turn * 10 + at], "bytes", memset(bytes, turn, count), count);
          CALL(step); CALL(checksum, &sum));
    save_and_open();
    free(bytes);
}

static RidgeVec3 corner(int at) {
    RidgeVec3 house = plot(at % count, count, 0);
    return (RidgeVec3){house.x * 3 + 4.5f, 0, house.z * 3 + 4.5f};
}

static void town(void) {
    RidgeNavMap map;
    RidgeBake bake;
    RidgeAgent agent;
    RidgeNavOutcome outcome;
    start();
    CALL(create_map, &map);
    PHASE("bake", 1, CALL(start_bake, NULL, &bake); CALL(finish_bake, bake, map));
    PHASE("set goals", 1, EACH(at, count) {
        RidgeVec3 from = corner(at), to = corner(at ^ 3);
        CALL(create_agent, map, NULL, &from, &agent);
        CALL(set_goal, agent, &to, &outcome);
    });
    PHASE("step", 20, CALL(step));
}

static void voices(void) {
    static float samples[2 * 48000];
    RidgeVoiceDesc desc = RIDGE_VOICE_DESC_DEFAULT;
    RidgeVoice voice;
    EACH(at, 2 * 48000) samples[at] = at / 2 % 100 / 100.0f;
    CALL(open_audio, 48000);
    CALL(create_sound, 48000, samples, 2 * 48000, &desc.sound);
    desc.looping = desc.placed = true;
    PHASE("play", 1, EACH(at, count) {
        desc.position = plot(at, count, 0);
        CALL(play_sound, &desc, &voice);
    });
    PHASE("mix a frame", 60, CALL(mix, samples, 2 * 800));
}

static void terrain(void) {
    int side = sqrt(count), balls = count / 100;
    float *heights = calloc(side * side, sizeof *heights);
    RidgeTemplate scene = load();
    RidgeCollider ground;
    CALL(add_height_field, heights, side * side, side, side - 1, side - 1, NULL, &ground);
    EACH(at, balls) spawn(scene, (RidgeVec3){plot(at, balls, 0).x * 3, 0.5, plot(at, balls, 0).z * 3});
    EACH(at, 90) CALL(step);
    CALL(keep_history, 8);
    PHASE("dig and step", 10, heights[side * side / 2 + side / 2 + turn] = -1;
          CALL(set_heights, ground, heights, side * side); CALL(step));
    free(heights);
}

int main(int words, char **word) {
#define WORK(name) {#name, name}
    struct { const char *name; void (*run)(void); } works[] = {
        WORK(start), WORK(scene), WORK(characters), WORK(city), WORK(bodies),
        WORK(components), WORK(town), WORK(voices), WORK(terrain),
    };
    if (words != 3) return 2;
    ridge = ridge_create();
    count = atoi(word[2]);
    CALL(use_folder, ".");
    EACH(at, (int)(sizeof works / sizeof *works)) if (!strcmp(word[1], works[at].name)) works[at].run();
    ridge_destroy(ridge);
}
