//! The `ridge` command, as a shell runs it.

use std::process::Command;

use serde_json::{Value, json};

struct Folder(tempfile::TempDir);

impl Folder {
    /// With `drop.gltf`, in which a ball falls from five metres on to a floor.
    fn new() -> Self {
        let physics = |fields| json!({ "KHR_physics_rigid_bodies": fields });
        let collider = |shape| json!({ "geometry": { "shape": shape } });
        let ball = json!({ "motion": {}, "collider": collider(1) });
        let document = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0, 1] }],
            "nodes": [
                { "translation": [0, -0.5, 0], "extensions": physics(json!({ "collider": collider(0) })) },
                { "name": "Ball", "translation": [0, 5, 0], "extensions": physics(ball) },
            ],
            "extensions": { "KHR_implicit_shapes": { "shapes": [
                { "type": "box", "box": { "size": [9, 1, 9] } },
                { "type": "sphere", "sphere": { "radius": 0.5 } },
            ]}},
        });
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("drop.gltf"), document.to_string()).unwrap();
        Self(folder)
    }

    /// Writes a changed copy of `drop.gltf`.
    fn write_variation(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut document = serde_json::from_slice(&std::fs::read(self.0.path().join("drop.gltf")).unwrap()).unwrap();
        change(&mut document);
        std::fs::write(self.0.path().join(name), document.to_string()).unwrap();
    }

    fn output(&self, words: &str, variables: &[(&str, &str)]) -> std::process::Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ridge"));
        command.args(words.split(' ')).envs(variables.iter().copied()).current_dir(&self.0).output().unwrap()
    }

    /// Standard output, or standard error if that is empty.
    #[track_caller]
    fn run(&self, words: &str, variables: &[(&str, &str)], status: i32) -> String {
        let output = self.output(words, variables);
        let text = String::from_utf8(if output.stdout.is_empty() { output.stderr } else { output.stdout }).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    /// The status and standard error under `prlimit`'s limits, after some shell commands.
    #[cfg(target_os = "linux")]
    fn run_capped(&self, prelude: &str, limits: &str, words: &str) -> (Option<i32>, String) {
        let script = format!("{prelude} exec prlimit {limits} \"$0\" {words}");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_ridge")])
            .current_dir(&self.0)
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
    }
}

#[test]
fn a_run_is_the_same_with_rollbacks_and_across_a_save() {
    let folder = Folder::new();
    let straight = folder.run("sim drop.gltf --ticks 150 --json --save end", &[], 0);
    let height = serde_json::from_str::<Value>(&straight).unwrap()["bodies"][0]["position"][1].as_f64().unwrap();
    assert!((height - 0.5).abs() < 0.01, "{height}");
    assert_eq!(folder.run("sim drop.gltf --ticks 150 --json --rollback 8", &[], 0), straight);
    folder.run("sim drop.gltf --ticks 58 --save middle", &[], 0);
    assert_eq!(folder.run("sim drop.gltf --ticks 92 --json --load middle --save resumed", &[], 0), straight);
    assert_eq!(folder.run("diff end resumed", &[], 0), "");
    assert!(folder.run("diff middle end", &[], 1).contains("Ball"));
}

#[test]
fn a_save_opens_on_a_changed_scene_and_says_what_changed_unless_it_must_be_exact() {
    let folder = Folder::new();
    let with_node = |name: &'static str, x: f32| {
        move |document: &mut Value| {
            document["nodes"].as_array_mut().unwrap().truncate(2);
            document["nodes"].as_array_mut().unwrap().push(json!({ "name": name, "translation": [x, 0, 0] }));
            document["scenes"][0]["nodes"] = json!([0, 1, 2]);
        }
    };
    folder.write_variation("drop.gltf", with_node("Poster", 1.0));
    let saved = folder.run("sim drop.gltf --ticks 30 --save middle", &[], 0);
    assert_eq!(folder.run("sim drop.gltf --ticks 0 --load middle --exact", &[], 0), saved);

    folder.write_variation("drop.gltf", with_node("Lamp", 2.0));
    let output = folder.output("sim drop.gltf --ticks 0 --load middle", &[]);
    let warnings = String::from_utf8(output.stderr).unwrap();
    let report =
        r#"drop.gltf has changed since the save; of its nodes, 2 matched, 1 added ("Lamp"), 1 removed ("Poster")"#;
    assert!(output.status.success() && warnings.contains(report), "{warnings}");
    let resumed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(resumed.lines().next(), saved.lines().next(), "the ball is where it was saved");

    let refusal = folder.run("sim drop.gltf --ticks 0 --load middle --exact", &[], 1);
    assert!(refusal.starts_with("error: middle") && refusal.contains("drop.gltf"), "{refusal}");
}

#[test]
fn inspect_lists_what_is_solid_and_what_moves() {
    let folder = Folder::new();
    folder.write_variation("cart.gltf", |document| {
        let physics = |fields| json!({ "KHR_physics_rigid_bodies": fields });
        let cube = json!({ "geometry": { "shape": 0 } });
        let nodes = document["nodes"].as_array_mut().unwrap();
        nodes.extend([
            json!({ "name": "Cart", "children": [3], "extensions": physics(json!({ "motion": { "mass": 40 } })) }),
            json!({ "name": "Bed", "extensions": physics(json!({ "collider": cube, "trigger": cube })) }),
        ]);
        document["scenes"][0]["nodes"] = json!([0, 1, 2]);
    });
    let text = folder.run("inspect cart.gltf", &[], 0);
    let expected = [
        r#"solid       node 0: box, static"#,
        r#"solid       node 1 "Ball": sphere, moves"#,
        r#"solid       node 3 "Bed": box, moves with node 2 "Cart""#,
        r#"sensor      node 3 "Bed": box, moves with node 2 "Cart""#,
        r#"moves       node 1 "Ball": dynamic, 1 collider"#,
        r#"moves       node 2 "Cart": dynamic, 40 kg, 1 collider"#,
    ];
    assert_eq!(text.lines().skip_while(|line| !line.starts_with("solid")).collect::<Vec<_>>(), expected);

    let report: Value = serde_json::from_str(&folder.run("inspect cart.gltf --json", &[], 0)).unwrap();
    assert_eq!([&report["bodies"], &report["colliders"], &report["triggers"]], [2, 3, 1]);
    let cart = json!({ "node": 2, "name": "Cart", "instance": null });
    let bed = json!({ "node": 3, "name": "Bed", "instance": null, "shape": "box", "body": cart });
    assert_eq!([&report["solid"][2], &report["sensors"][0], &report["solid"][0]["body"]], [&bed, &bed, &Value::Null]);
    assert_eq!(
        report["moving"][1],
        json!({ "node": 2, "name": "Cart", "instance": null, "kind": "dynamic", "mass": 40.0, "colliders": 1 })
    );

    folder.run("compile cart.gltf -o cart.ridge", &[], 0);
    assert_eq!(folder.run("inspect cart.ridge", &[], 0), text);
}

#[test]
fn inspect_is_short_for_a_large_scene_and_its_json_is_whole() {
    let folder = Folder::new();
    folder.write_variation("rocks.gltf", |document| {
        let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
        document["nodes"][1] = json!({ "name": "Rock-rigid", "extensions": instancing });
        document["accessors"] = json!([{ "componentType": 5126, "count": 100_000, "type": "VEC3" }]);
    });
    let text = folder.run("inspect rocks.gltf", &[], 0);
    assert!(text.lines().count() < 40, "{text}");
    assert!(text.contains(r#"node 1 "Rock-rigid" instance 28: dynamic, no collider"#), "{text}");
    assert!(text.ends_with("moves       and 99971 more (99971 dynamic); --json lists all\n"), "{text}");
    let report: Value = serde_json::from_str(&folder.run("inspect rocks.gltf --json", &[], 0)).unwrap();
    assert_eq!(report["moving"][99_999]["instance"], 99_999);
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn a_picture_is_written_and_a_failure_keeps_the_old_one() {
    let folder = Folder::new();
    let picture = || std::fs::read(folder.0.path().join("out.png")).unwrap();
    folder.run("render drop.gltf -o out.png --size 48x32", &[], 0);
    let first = picture();
    assert_eq!(first[16..24], [0, 0, 0, 48, 0, 0, 0, 32]);
    assert!(folder.run("render drop.gltf -o out.png --environment drop.gltf", &[], 1).contains("drop.gltf"));
    assert!(folder.run("render absent.glb -o out.png", &[], 1).contains("absent.glb"));
    folder.run("render drop.gltf -o out.png --size 0x9", &[], 2);
    assert_eq!(picture(), first);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_it_says_what_to_install() {
    let no_driver = [("VK_DRIVER_FILES", "none.json")];
    assert!(Folder::new().run("render drop.gltf -o out.png", &no_driver, 1).contains("mesa-vulkan-drivers"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_killed_or_has_no_room_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    for words in ["compile drop.gltf -o kept", "sim drop.gltf --ticks 9 --save kept"] {
        // The kernel kills a process that writes past the limit, unless that signal is ignored: then the write fails.
        for (prelude, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
            std::fs::write(folder.0.path().join("kept"), "before").unwrap();
            assert_eq!(folder.run_capped(prelude, "--fsize=100 --core=0", words).0, status);
            assert_eq!(std::fs::read(folder.0.path().join("kept")).unwrap(), b"before");
            assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
        }
    }
}

#[test]
fn no_command_writes_over_its_source() {
    let folder = Folder::new();
    for words in ["compile drop.gltf -o", "render drop.gltf -o", "sim drop.gltf --ticks 0 --save"] {
        assert!(folder.run(&format!("{words} ./drop.gltf"), &[], 1).contains("it is the source"));
    }
    folder.run("compile drop.gltf -o out --nav=-1,1,1,45", &[], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn small_files_that_ask_for_too_much_are_refused_in_little_memory() {
    let folder = Folder::new();
    let zeros = |count: u64| json!({ "componentType": 5126, "count": count, "type": "VEC3" });
    let instanced = |mut node: Value| {
        node["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 1 } } });
        node
    };
    let mesh = |targets: usize| json!([{ "primitives": [{ "attributes": { "POSITION": 0 }, "targets": vec![json!({}); targets] }] }]);
    let files = [
        json!({ "nodes": [{ "mesh": 0 }], "meshes": mesh(0), "accessors": [zeros(1 << 40)] }),
        json!({ "nodes": [instanced(json!({}))], "accessors": [zeros(3), zeros(4_000_000)] }),
        json!({ "nodes": [instanced(json!({}))], "accessors": [zeros(3), zeros(3_900_000)] }),
        json!({ "nodes": [instanced(json!({ "mesh": 0 }))], "meshes": mesh(5000), "accessors": [zeros(3), zeros(100_000)] }),
        json!({
            "nodes": [instanced(json!({ "mesh": 0, "skin": 0 }))], "meshes": mesh(0),
            "skins": [{ "joints": vec![0; 4000] }], "accessors": [zeros(3), zeros(100_000)],
        }),
    ];
    for mut file in files {
        (file["asset"], file["scenes"]) = (json!({ "version": "2.0" }), json!([{ "nodes": [0] }]));
        std::fs::write(folder.0.path().join("greedy.gltf"), file.to_string()).unwrap();
        let (status, message) = folder.run_capped("", "--as=1000000000", "inspect greedy.gltf");
        assert!(
            status == Some(1) && message.contains("greedy.gltf") && message.contains("limit"),
            "{status:?} {message}"
        );
    }
    std::fs::write(
        folder.0.path().join("long.gltf"),
        format!(r#"{{"asset": {{"version": "2.0"}}, "samplers": [{}{{}}]}}"#, "{},".repeat(4_000_000)),
    )
    .unwrap();
    std::fs::File::create(folder.0.path().join("huge")).unwrap().set_len(5 << 30).unwrap();
    for (words, cause) in [
        ("inspect long.gltf", "limit"),
        ("inspect huge", "limit"),
        ("sim drop.gltf --ticks 0 --load huge", "oversized"),
    ] {
        assert!(folder.run_capped("", "--as=1000000000", words).1.contains(cause));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_is_the_same_on_another_maths_library() {
    let (folder, mut nodes, mut joints) = (Folder::new(), Vec::new(), Vec::new());
    let physics = |fields| json!({ "KHR_physics_rigid_bodies": fields });
    let collider = |shape| json!({ "geometry": { "shape": shape } });
    // Hulls that taper, some stretched, each with a tilted second collider, on a hinge whose limits are not centred.
    for at in 0..24 {
        let (body, odd) = (3 * at, at as f32 / 37.0);
        let scale = if at % 2 == 0 { [1.0 + odd, 1.0, 0.7] } else { [1.0; 3] };
        let hinge = json!({ "connectedNode": body + 2, "joint": at });
        nodes.extend([
            json!({ "translation": [4 * at, 2, 0], "scale": scale, "children": [body + 1],
                "extensions": physics(json!({ "motion": { "angularVelocity": [4, 0, 0] }, "collider": collider(0), "joint": hinge })) }),
            json!({ "translation": [0.3, odd, 0.5], "rotation": [0.48, 0.64, odd / 1000.0, 0.6],
                "extensions": physics(json!({ "collider": collider(1) })) }),
            json!({ "translation": [4 * at, 2, 0] }),
        ]);
        let stops = json!({ "angularAxes": [0], "min": -0.1, "max": 0.2 + odd });
        joints.push(json!({ "limits": [{ "linearAxes": [0, 1, 2], "max": 0 }, stops] }));
    }
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": (0..nodes.len()).collect::<Vec<_>>() }],
        "nodes": nodes,
        "extensions": {
            "KHR_implicit_shapes": { "shapes": [{ "type": "cylinder", "cylinder": { "radiusTop": 0.1 } }, { "type": "box" }] },
            "KHR_physics_rigid_bodies": { "physicsJoints": joints },
        },
    });
    std::fs::write(folder.0.path().join("hinges.gltf"), document.to_string()).unwrap();
    let (source, library) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/other_libm.c"), folder.0.path().join("libm.so"));
    let built =
        Command::new("cc").args(["-shared", "-fPIC", "-fno-builtin", source, "-lm", "-o"]).arg(&library).status();
    assert!(built.unwrap().success());
    let run = |variables: &[(&str, &str)]| folder.run("sim hinges.gltf --ticks 90 --json", variables, 0);
    assert!(run(&[]) == run(&[("LD_PRELOAD", library.to_str().unwrap())]));
}
