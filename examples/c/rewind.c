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

static bool simulate(Ridge *ridge, uint64_t *checksum) {
    bool stepped = true;
    for (int tick = 0; stepped && tick < 120; tick++) stepped = ridge_step(ridge);
    return stepped && ridge_checksum(ridge, checksum);
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: rewind SCENE OUT.png\n", stderr), 2;
    const char *file = basename(arguments[1]), *folder = dirname(arguments[1]);

    Ridge *ridge = ridge_create();
    RidgeTemplate scene;
    RidgeSnapshot start;
    uint64_t first, second;
    bool done = ridge_use_folder(ridge, folder) && ridge_load_template(ridge, file, &scene)
        && ridge_spawn(ridge, scene, NULL, NULL) && ridge_snapshot(ridge, &start)
        && simulate(ridge, &first) && ridge_restore(ridge, start) && simulate(ridge, &second)
        && ridge_open_offscreen(ridge, 640, 360) && ridge_draw(ridge, 1) && ridge_save_image(ridge, arguments[2]);

    if (done) printf("first run %016" PRIx64 ", replay %016" PRIx64 "\n", first, second);
    else fprintf(stderr, "error: %s\n", ridge_error(ridge));
    ridge_destroy(ridge);
    return done && first == second ? 0 : 1;
}
