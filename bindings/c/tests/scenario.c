/* The scenario of crates/ffi/src/scenario.rs. */
#include "check.h"

#include <inttypes.h>

static void set_up(Ridge *ridge, RidgeTemplate yard) {
    RidgeNode root, node;
    RidgeNavMap map;
    RidgeBake bake;
    CHECK(ridge_spawn(ridge, yard, NULL, &root) && ridge_play_clip(ridge, root, "lift", NULL));
    CHECK(root > UINT64_C(1) << 53);

    CHECK(ridge_create_map(ridge, &map) && ridge_start_bake(ridge, NULL, &bake) && ridge_finish_bake(ridge, bake, map));
    for (float x = -6; x <= 6; x += 12) {
        RidgeAgent agent;
        CHECK(ridge_create_node(ridge, "Walker", NULL, &node));
        CHECK(ridge_create_agent(ridge, map, NULL, &(RidgeVec3){x, 0, x}, &agent) && ridge_attach_agent(ridge, node, agent));
        CHECK(ridge_set_goal(ridge, agent, &(RidgeVec3){-x, 0, -x}, NULL));
    }

    RidgeBody ball;
    RidgeMotion motion = RIDGE_MOTION_DEFAULT;
    RidgeShapeDesc sphere = RIDGE_SHAPE_DESC_DEFAULT;
    RidgeJointDesc joint = RIDGE_JOINT_DESC_DEFAULT;
    motion.pose.translation = (RidgeVec3){3, 3, 0};
    sphere.kind = RIDGE_SHAPE_KIND_SPHERE;
    joint.kind = RIDGE_JOINT_KIND_BALL;
    joint.first.translation = (RidgeVec3){1, 3, 0};
    joint.second.translation = (RidgeVec3){-2, 0, 0};
    CHECK(ridge_create_body(ridge, NULL, &motion, &ball) && ridge_add_collider(ridge, ball, &sphere, NULL, NULL));
    CHECK(ridge_create_joint(ridge, 0, ball, &joint, NULL));
}

static void tick(Ridge *ridge, RidgeTemplate cargo, uint32_t now) {
    RidgeNode node = 0;
    if (now % 30 == 15) {
        RidgeSnapshot before;
        RidgeTransform place = at(0, 1, 0);
        CHECK(ridge_snapshot(ridge, &before) && ridge_spawn(ridge, cargo, &place, NULL));
        CHECK(ridge_find(ridge, "Walker", &node) && ridge_despawn(ridge, node));
        for (int step = 0; step < 5; step++) CHECK(ridge_step(ridge));
        CHECK(ridge_restore(ridge, before) && ridge_free_snapshot(ridge, before));
    }
    if (now % 20 == 0) {
        RidgeTransform place = at(0, 4, 0);
        CHECK(ridge_random(ridge, &place.translation.x) && ridge_spawn_keyed(ridge, cargo, &place, 0, now, &node));
        CHECK(ridge_set_component(ridge, node, "born", &(uint8_t){(uint8_t)now}, 1));
    }
    if (now >= 110) CHECK(ridge_find_key(ridge, 0, now - 110, &node) && (!node || ridge_despawn(ridge, node)));
    CHECK(ridge_step(ridge));
}

int main(int count, char **arguments) {
    Ridge *ridge = ridge_create();
    RidgeTemplate yard, cargo;
    uint64_t checksum;
    CHECK(count == 2 && ridge_use_folder(ridge, arguments[1]));
    CHECK(ridge_load_template(ridge, "yard.gltf", &yard) && ridge_load_template(ridge, "crate.gltf", &cargo));
    set_up(ridge, yard);
    for (uint32_t now = 0; now < 240; now++) tick(ridge, cargo, now);
    CHECK(ridge_checksum(ridge, &checksum));
    printf("%016" PRIx64 "\n", checksum);
    ridge_destroy(ridge);
}
