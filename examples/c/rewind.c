/* Simulates a scene for two seconds, rewinds, replays to the same checksum, and draws it.
 *
 *     scripts/install-c ~/.local
 *     cmake -S examples/c -B build -DCMAKE_PREFIX_PATH=~/.local && cmake --build build
 *     build/rewind bindings/scenario/yard.gltf yard.png
 */
#include <inttypes.h>
#include <libgen.h>
#include <ridge.h>
#include <stdio.h>

/* Every call returns whether it succeeded, and writes its result through its last argument. */
static bool simulate(Ridge *ridge, uint64_t *checksum) {
    for (int tick = 0; tick < 120; tick++) {
        if (!ridge_step(ridge)) return false;
    }
    return ridge_checksum(ridge, checksum);
}

static bool spawn_scene(Ridge *ridge, char *path) {
    const char *file = basename(path);
    const char *folder = dirname(path);
    RidgeTemplate scene;
    if (!ridge_use_folder(ridge, folder)) return false;
    if (!ridge_load_template(ridge, file, &scene)) return false;
    /* A null transform is the identity, and a null result is not written. */
    return ridge_spawn(ridge, scene, NULL, NULL);
}

static bool simulate_twice(Ridge *ridge, uint64_t *first_run, uint64_t *replay) {
    RidgeSnapshot start;
    if (!ridge_snapshot(ridge, &start)) return false;
    if (!simulate(ridge, first_run)) return false;
    if (!ridge_restore(ridge, start)) return false;
    return simulate(ridge, replay);
}

static bool save_picture(Ridge *ridge, const char *path) {
    if (!ridge_open_offscreen(ridge, 640, 360)) return false;
    if (!ridge_draw(ridge, 1)) return false;
    return ridge_save_image(ridge, path);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: rewind SCENE OUT.png\n", stderr);
        return 2;
    }
    Ridge *ridge = ridge_create();
    uint64_t first_run = 0;
    uint64_t replay = 0;
    bool succeeded =
        spawn_scene(ridge, argv[1]) && simulate_twice(ridge, &first_run, &replay) && save_picture(ridge, argv[2]);
    if (succeeded) {
        printf("first run %016" PRIx64 ", replay %016" PRIx64 "\n", first_run, replay);
    } else {
        fprintf(stderr, "error: %s\n", ridge_error(ridge));
    }
    /* This frees all that the runtime holds, the template and the snapshot too. */
    ridge_destroy(ridge);
    return succeeded && first_run == replay ? 0 : 1;
}
