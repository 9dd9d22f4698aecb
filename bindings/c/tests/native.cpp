// The C++ header, and what only a native build has: rendering, updatable meshes and audio.
#include <algorithm>
#include <array>
#include <cassert>
#include <iostream>
#include <ridge.hpp>

using namespace ridge;

template <class Call> static bool refused(Call call, ErrorKind kind, const std::string &words) {
    try {
        call();
    } catch (const Error &error) {
        return error.kind() == kind && std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

// Which of red, green and blue is strongest in the middle of the picture.
static long hue(Runtime &runtime) {
    std::array<uint8_t, 32 * 32 * 4> pixels;
    runtime.draw(1);
    runtime.read_image(pixels);
    auto middle = pixels.begin() + (16 * 32 + 16) * 4;
    return std::max_element(middle, middle + 3) - middle;
}

static void draws(Runtime &runtime, Node barrel) {
    assert(refused([&] { runtime.draw(1); }, ErrorKind::BadArgument, "no view is open"));
    runtime.open_offscreen(32, 32);
    runtime.set_camera({.eye = {4, 1.5f, 2}, .target = {4, 1.5f, -4}});
    runtime.set_look({.sky = false, .background = {0, 0, 1}, .shadows = false});
    assert(hue(runtime) == 0 && runtime.pick(16, 16).node == barrel);

    Snapshot before = runtime.snapshot();
    runtime.despawn(barrel);
    assert(hue(runtime) == 2);
    runtime.restore(before);

    std::array<float, 9> corners{3, 0, 0, 5, 0, 0, 4, 0.1f, 0};
    Mesh mesh = runtime.create_mesh(corners, {}, {}, {}, {});
    Instance instance = runtime.create_instance(mesh, runtime.create_material({.color = {0, 1, 0}, .unlit = true}), {}, {});
    assert(hue(runtime) == 0);
    runtime.update_mesh(mesh, Attribute::Positions, 2, std::array<float, 3>{4, 3, 0});
    assert(hue(runtime) == 1);
    assert(refused([&] { runtime.update_mesh(mesh, Attribute::Positions, 1, corners); }, ErrorKind::BadArgument, "Mesh"));
    runtime.free_instance(instance);
    assert(hue(runtime) == 0);
    std::array<uint8_t, 100> few;
    assert(refused([&] { runtime.read_image(few); }, ErrorKind::BadArgument, "too small"));
    assert(refused([&] { runtime.free_instance(instance); }, ErrorKind::StaleHandle, "Instance"));
    assert(refused([&] { runtime.resize_view(1 << 30, 1); }, ErrorKind::OverLimit, "pixels"));
}

static void sounds(Runtime &runtime) {
    runtime.open_audio(6000);
    Bus bus = runtime.create_bus(runtime.master_bus(), {.volume = 0.5f});
    runtime.cue_signal("bang", {.sound = runtime.create_sound(6000, std::vector<float>(12000, 0.4f)), .bus = bus});
    Snapshot before = runtime.snapshot();
    std::array<float, 1200> samples;
    for (bool happens : {true, true, false}) {
        runtime.restore(before);
        if (happens) runtime.raise_signal_with("bang", {}, {}, std::array<uint8_t, 1>{7});
        runtime.step();
        // Every replay lists the signal among its events, and it is still heard only once.
        assert(runtime.events().size() == (happens ? 1 : 0));
        if (happens) assert(runtime.event_payload(0) == std::vector<uint8_t>{7});
        for (const News &news : runtime.news()) assert(runtime.signal_name(news.event.signal) == "bang");
        assert(runtime.update_audio(0).empty());
        runtime.mix(samples);
        assert(std::abs(samples.back() - (happens ? 0.2f : 0)) < 1e-3f);
    }
}

int main(int, char **arguments) {
    Runtime runtime;
    runtime.use_folder(arguments[1]);
    assert(refused([&] { runtime.load_template("absent.glb"); }, ErrorKind::NotFound, "absent.glb"));
    Node root = runtime.spawn(runtime.load_template("yard.gltf"));
    std::vector<Node> nodes = runtime.children_of(root);
    assert(nodes.size() == 4 && runtime.extra_of(nodes[3], "worth") == "5");
    assert(runtime.cast_ray({4, 9, -4}, {0, -1, 0}, 20).node == nodes[3]);
    draws(runtime, nodes[3]);
    sounds(runtime);
    std::cout << "C++ drew and mixed what it should\n";
}
