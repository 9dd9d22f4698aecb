/* For valgrind: a hundred runtimes, two at a time, each destroyed while it holds something of every sort. */
#include "check.h"

#include <math.h>

typedef struct {
    Ridge *ridge;
    RidgeTemplate yard;
    RidgeSnapshot start;
} Game;

static Game begin(const char *scenes) {
    Game game = {ridge_create(), 0, 0};
    Ridge *ridge = game.ridge;
    RidgeSound sound;
    RidgeVoiceDesc voice = RIDGE_VOICE_DESC_DEFAULT;
    CHECK(ridge_use_folder(ridge, scenes) && ridge_load_template(ridge, "yard.gltf", &game.yard));
    CHECK(ridge_spawn(ridge, game.yard, NULL, NULL) && ridge_snapshot(ridge, &game.start) && ridge_keep_history(ridge, 4));
    CHECK(ridge_open_audio(ridge, 8000) && ridge_create_sound(ridge, 8000, (float[]){0.5f, 0.5f}, 2, &sound));
    voice.sound = sound;
    CHECK(ridge_play_sound(ridge, &voice, NULL));
    return game;
}

static void misuse(Game game, Game other) {
    Ridge *ridge = game.ridge;
    RidgeNode barrel;
    RidgeBody body;
    RidgeText name;
    float poses[7];
    CHECK(ridge_find(ridge, "Barrel-rigid", &barrel) && ridge_body_of(ridge, barrel, &body));
    CHECK(ridge_name_of(ridge, barrel, &name) && strcmp(name.data, "Barrel-rigid") == 0 && name.count == 12);
    CHECK(ridge_read_poses(ridge, &body, 1, poses, 7) && poses[0] == 4 && poses[6] == 1);

    REFUSED(ridge_read_poses(ridge, &body, 1, poses, 6), BAD_ARGUMENT, "too small");
    REFUSED(ridge_read_poses(ridge, NULL, 1, poses, 7), BAD_ARGUMENT, "null");
    REFUSED(ridge_read_poses(ridge, &barrel, 1, poses, 7), BAD_ARGUMENT, "Node handle used as Body");
    REFUSED(ridge_despawn(ridge, 12345), BAD_ARGUMENT, "Node");
    REFUSED(ridge_despawn(ridge, 0), BAD_ARGUMENT, "ull");
    REFUSED(ridge_find(ridge, NULL, NULL), BAD_ARGUMENT, "null");
    REFUSED(ridge_find(ridge, "\xff", NULL), BAD_ARGUMENT, "UTF-8");
    REFUSED(ridge_apply_impulse(ridge, body, &(RidgeVec3){NAN, 0, 0}), BAD_ARGUMENT, "NaN");
    REFUSED(ridge_create_body(ridge, &(RidgeBodyDesc){.kind = 9}, NULL, NULL), BAD_ARGUMENT, "not a BodyKind");
    REFUSED(ridge_component(ridge, barrel, "absent", NULL), NOT_FOUND, "absent");
    REFUSED(ridge_use_folder(ridge, "no such folder"), NOT_FOUND, "no such folder");
    REFUSED(ridge_restore(ridge, other.start), STALE_HANDLE, "Snapshot");
    REFUSED(ridge_load_save(ridge, (const uint8_t *)"junk", 4, false), BAD_FILE, "not a Ridge snapshot");
    CHECK(ridge_despawn(ridge, barrel));
    REFUSED(ridge_motion_of(ridge, body, NULL), STALE_HANDLE, "Body");
    CHECK(ridge_restore(ridge, game.start) && ridge_motion_of(ridge, body, NULL));
}

int main(int count, char **arguments) {
    Ridge *ridge = NULL;
    CHECK(count == 2);
    REFUSED(ridge_step(NULL), BAD_ARGUMENT, "null");
    for (int cycle = 0; cycle < 50; cycle++) {
        Game games[2] = {begin(arguments[1]), begin(arguments[1])};
        uint64_t checksums[2];
        misuse(games[0], games[1]);
        for (int step = 0; step < 20; step++) {
            ridge = games[step % 2].ridge;
            CHECK(ridge_step(ridge) && ridge_checksum(ridge, &checksums[step % 2]));
        }
        CHECK(checksums[0] == checksums[1] && ridge_start_load(ridge, "crate.gltf", NULL));
        ridge_destroy(games[cycle % 2].ridge);
        ridge_destroy(games[1 - cycle % 2].ridge);
    }
    puts("100 runtimes were made and destroyed");
}
