/* Signals with payloads, questions about the past, and a save that is loaded on a later version of its scene. */
#include "check.h"

static const RidgeVec3 ORIGIN = {0, 0, 0};

static bool bytes_are(RidgeUint8List bytes, const char *expected) {
    return bytes.count == strlen(expected) && (bytes.count == 0 || memcmp(bytes.data, expected, bytes.count) == 0);
}

static void signals(Ridge *ridge) {
    RidgeSnapshot before;
    RidgeEventList events;
    RidgeNewsList news;
    RidgeUint8List payload;
    RidgeText name;
    CHECK(ridge_snapshot(ridge, &before));
    CHECK(ridge_raise_signal(ridge, "plain", 0, &ORIGIN));
    CHECK(ridge_raise_signal_with(ridge, "damage", 0, &ORIGIN, (const uint8_t *)"25", 2) && ridge_step(ridge));

    CHECK(ridge_events(ridge, &events) && events.count == 2);
    RidgeEvent damage = events.data[1];
    CHECK(damage.kind == RIDGE_EVENT_KIND_SIGNAL && damage.tick == 1);
    CHECK(ridge_signal_name(ridge, damage.signal, &name) && strcmp(name.data, "damage") == 0);
    CHECK(ridge_event_payload(ridge, 0, &payload) && bytes_are(payload, ""));
    CHECK(ridge_event_payload(ridge, 1, &payload) && bytes_are(payload, "25"));
    REFUSED(ridge_event_payload(ridge, 2, NULL), NOT_FOUND, "`events`");
    REFUSED(ridge_signal_name(ridge, 2, NULL), NOT_FOUND, "signal 2");
    CHECK(ridge_news(ridge, &news) && news.count == 2 && news.data[1].event.signal == damage.signal);
    CHECK(ridge_news_payload(ridge, 1, &payload) && bytes_are(payload, "25"));

    /* A replay with another payload cancels the signal, and adds a new one. */
    CHECK(ridge_restore(ridge, before) && ridge_raise_signal(ridge, "plain", 0, &ORIGIN));
    CHECK(ridge_raise_signal_with(ridge, "damage", 0, &ORIGIN, (const uint8_t *)"40", 2) && ridge_step(ridge));
    CHECK(ridge_news(ridge, &news) && news.count == 2 && news.data[0].kind != news.data[1].kind);
    uint32_t added = news.data[0].kind == RIDGE_NEWS_KIND_ADDED ? 0 : 1;
    CHECK(news.data[added].kind == RIDGE_NEWS_KIND_ADDED && news.data[1 - added].kind == RIDGE_NEWS_KIND_CANCELLED);
    CHECK(ridge_news_payload(ridge, added, &payload) && bytes_are(payload, "40"));
    CHECK(ridge_news_payload(ridge, 1 - added, &payload) && bytes_are(payload, "25"));

    CHECK(ridge_step(ridge) && ridge_events(ridge, &events) && events.count == 0);
    REFUSED(ridge_event_payload(ridge, 0, NULL), NOT_FOUND, "0 entries");
}

static void past(Ridge *ridge) {
    RidgeTransform cart_at = at(1, 0, 0);
    RidgeTransform chest_at = at(1, 2, 0);
    RidgeTemplate ball;
    RidgeNode cart, chest, keyed, later, found;
    RidgeShapeDesc shape = RIDGE_SHAPE_DESC_DEFAULT;
    CHECK(ridge_keep_history(ridge, 2) && ridge_create_solid(ridge, "Ball", &shape, NULL, NULL, NULL, &ball));
    CHECK(ridge_spawn_keyed(ridge, ball, NULL, 3, 4, &keyed));
    CHECK(ridge_create_node(ridge, "Cart", &cart_at, &cart) && ridge_create_node(ridge, "Chest", &chest_at, &chest));
    CHECK(ridge_set_parent(ridge, chest, cart) && ridge_set_component(ridge, chest, "gold", (const uint8_t *)"7", 1));
    CHECK(ridge_set_resource(ridge, "round", (const uint8_t *)"1", 1) && ridge_step(ridge));
    CHECK(ridge_despawn(ridge, cart) && ridge_despawn(ridge, keyed) && ridge_create_node(ridge, "Later", NULL, &later));
    CHECK(ridge_set_resource(ridge, "round", (const uint8_t *)"2", 1) && ridge_step(ridge));

    /* The snapshot is still good once its tick has left the history. */
    RidgeSnapshot then;
    CHECK(ridge_snapshot_at(ridge, 1, &then) && ridge_step(ridge) && ridge_step(ridge));
    REFUSED(ridge_snapshot_at(ridge, 1, NULL), NOT_FOUND, "out of reach");

    uint64_t tick;
    uint32_t yes;
    float pose[7];
    RidgeTransform transform;
    RidgeUint8List bytes;
    RidgeNodeList nodes;
    CHECK(ridge_past_tick(ridge, then, &tick) && tick == 1);
    CHECK(ridge_past_contains(ridge, then, chest, &yes) && yes);
    CHECK(ridge_past_contains(ridge, then, later, &yes) && !yes);
    CHECK(ridge_past_find_key(ridge, then, 3, 4, &found) && found == keyed);
    CHECK(ridge_past_parent_of(ridge, then, chest, &found) && found == cart);
    CHECK(ridge_past_transform_of(ridge, then, chest, &transform));
    CHECK(transform.translation.x == 0 && transform.translation.y == 2);
    CHECK(ridge_past_world_transform_of(ridge, then, chest, &transform));
    CHECK(transform.translation.x == 1 && transform.translation.y == 2);
    CHECK(ridge_past_read_node_poses(ridge, then, &chest, 1, pose, 7) && pose[0] == 1 && pose[1] == 2 && pose[6] == 1);
    CHECK(ridge_past_has_component(ridge, then, chest, "gold", &yes) && yes);
    CHECK(ridge_past_has_component(ridge, then, cart, "gold", &yes) && !yes);
    CHECK(ridge_past_component(ridge, then, chest, "gold", &bytes) && bytes_are(bytes, "7"));
    CHECK(ridge_past_nodes_with(ridge, then, "gold", &nodes) && nodes.count == 1 && nodes.data[0] == chest);
    CHECK(ridge_past_resource(ridge, then, "round", &bytes) && bytes_are(bytes, "1"));
    REFUSED(ridge_past_component(ridge, then, cart, "gold", NULL), NOT_FOUND, "gold");
    REFUSED(ridge_past_world_transform_of(ridge, then, later, NULL), STALE_HANDLE, "Node");
    REFUSED(ridge_past_read_node_poses(ridge, then, &chest, 1, pose, 6), BAD_ARGUMENT, "too small");
    CHECK(ridge_current_tick(ridge, &tick) && tick == 4 && ridge_free_snapshot(ridge, then));
    REFUSED(ridge_past_tick(ridge, then, NULL), STALE_HANDLE, "Snapshot");
}

static RidgeTemplate load_level(Ridge *ridge, const char *gltf) {
    RidgeTemplate level;
    CHECK(ridge_add_file(ridge, "level.gltf", (const uint8_t *)gltf, strlen(gltf)));
    CHECK(ridge_load_template(ridge, "level.gltf", &level));
    return level;
}

/* A floor of ten metres square, and one more node. */
#define LEVEL(floor_height, prop)                                                                                    \
    "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0, 1]}], \"nodes\": ["                            \
    "{\"name\": \"Floor\", \"translation\": [0, " floor_height ", 0], \"extensions\": {"                             \
    "\"KHR_physics_rigid_bodies\": {\"collider\": {\"geometry\": {\"shape\": 0}}}}}, " prop "], \"extensions\": {"   \
    "\"KHR_implicit_shapes\": {\"shapes\": [{\"type\": \"box\", \"box\": {\"size\": [10, 1, 10]}}]}}}"

static void patching(Ridge *ridge) {
    RidgeNode root, floor, poster, found;
    RidgeNavMap map;
    RidgeBake bake;
    RidgeUint8List save;
    CHECK(ridge_spawn(ridge, load_level(ridge, LEVEL("0", "{\"name\": \"Poster\"}")), NULL, &root));
    CHECK(ridge_find(ridge, "Floor", &floor) && ridge_find(ridge, "Poster", &poster));
    CHECK(ridge_create_map(ridge, &map) && ridge_start_bake(ridge, NULL, &bake) && ridge_finish_bake(ridge, bake, map));
    /* This lasts until the next call on the first runtime, and there is none. */
    CHECK(ridge_save(ridge, false, &save));

    RidgeLoadOptions exact = {.trusted = true, .exact = true};
    RidgeLoaded loaded;
    ridge = ridge_create();
    load_level(ridge, LEVEL("0", "{\"name\": \"Poster\"}"));
    CHECK(ridge_load_save_with(ridge, save.data, save.count, &exact, &loaded));
    CHECK(loaded.patched == 0 && !loaded.needs_nav_bake && !loaded.caches_rebuilt);
    REFUSED(ridge_patched_name(ridge, 0, NULL), NOT_FOUND, "patched 0");
    ridge_destroy(ridge);

    /* A change to what is not solid leaves the navigation mesh good. */
    ridge = ridge_create();
    load_level(ridge, LEVEL("0", "{\"name\": \"Poster\", \"translation\": [1, 0, 0]}"));
    CHECK(ridge_load_save_with(ridge, save.data, save.count, NULL, &loaded));
    CHECK(loaded.patched == 1 && !loaded.needs_nav_bake);
    ridge_destroy(ridge);

    RidgeText text;
    RidgePatchedNodeList nodes;
    ridge = ridge_create();
    load_level(ridge, LEVEL("2", "{\"name\": \"Lamp\", \"translation\": [1, 0, 0]}"));
    REFUSED(ridge_load_save_with(ridge, save.data, save.count, &exact, NULL), BAD_FILE, "has changed");
    CHECK(ridge_load_save_with(ridge, save.data, save.count, NULL, &loaded));
    CHECK(loaded.patched == 1 && loaded.needs_nav_bake && loaded.caches_rebuilt);
    CHECK(ridge_patched_name(ridge, 0, &text) && strcmp(text.data, "level.gltf") == 0);
    CHECK(ridge_patched_root(ridge, 0, &found) && found == root);
    CHECK(ridge_find(ridge, "Lamp", &found) && ridge_patched_nodes(ridge, 0, &nodes) && nodes.count == 3);
    CHECK(nodes.data[0].kind == RIDGE_PATCH_KIND_MATCHED && nodes.data[0].node == floor);
    CHECK(nodes.data[1].kind == RIDGE_PATCH_KIND_ADDED && nodes.data[1].node == found);
    CHECK(nodes.data[2].kind == RIDGE_PATCH_KIND_REMOVED && nodes.data[2].node == poster);
    CHECK(ridge_patched_removed_path(ridge, 0, poster, &text) && strcmp(text.data, "Poster") == 0);
    REFUSED(ridge_patched_removed_path(ridge, 0, floor, NULL), NOT_FOUND, "did not remove");
    ridge_destroy(ridge);
}

int main(void) {
    void (*tests[])(Ridge *) = {signals, past, patching};
    for (size_t test = 0; test < sizeof tests / sizeof *tests; test++) {
        Ridge *ridge = ridge_create();
        tests[test](ridge);
        ridge_destroy(ridge);
    }
    puts("C read payloads, the past and a patched save");
}
