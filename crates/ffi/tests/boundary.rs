//! What the other languages' tests cannot bring about natively, and a game's own additions to each binding.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;

use ridge_data::{ErrorKind, Invalid};
use ridge_ffi::abi::{Flag, List};
use ridge_ffi::{Blobs, Runtime, enums, functions, generate, structs};
use ridge3d::asset::Bytes;
use ridge3d::{Geometries, Transform, Vec3};

unsafe extern "C" {
    fn ridge_error(runtime: *const c_void) -> *const std::ffi::c_char;
    fn ridge_error_kind(runtime: *const c_void) -> u32;
    fn ridge_events(runtime: *mut c_void, out: *mut List<c_void>) -> bool;
    fn ridge_event_payload(runtime: *mut c_void, index: u32, out: *mut List<u8>) -> bool;
    fn ridge_news(runtime: *mut c_void, out: *mut List<c_void>) -> bool;
    fn ridge_news_payload(runtime: *mut c_void, index: u32, out: *mut List<u8>) -> bool;
    fn ridge_signal_name(runtime: *mut c_void, signal: u32, out: *mut List<u8>) -> bool;
    fn ridge_raise_signal_with(
        runtime: *mut c_void,
        name: *const std::ffi::c_char,
        node: u64,
        point: *const Vec3,
        payload: *const u8,
        size: usize,
    ) -> bool;
    fn ridge_snapshot(runtime: *mut c_void, out: *mut u64) -> bool;
    fn ridge_past_world_transform_of(runtime: *mut c_void, snapshot: u64, node: u64, out: *mut Transform) -> bool;
    fn ridge_past_component(
        runtime: *mut c_void,
        snapshot: u64,
        node: u64,
        name: *const std::ffi::c_char,
        out: *mut List<u8>,
    ) -> bool;
    fn ridge_load_save_with(
        runtime: *mut c_void,
        save: *const u8,
        size: usize,
        options: *const HostLoadOptions,
        out: *mut HostLoaded,
    ) -> bool;
}

/// As the C header declares it.
#[derive(Default)]
#[repr(C)]
struct HostLoadOptions {
    trusted: u32,
    exact: u32,
    drop_unknown_components: u32,
}

/// As the C header declares it.
#[derive(Debug, PartialEq)]
#[repr(C)]
struct HostLoaded {
    patched: u32,
    needs_nav_bake: u32,
    caches_rebuilt: u32,
}

/// The kind of the runtime's last error, as the C header names it.
fn error_kind_name(runtime: &Runtime) -> String {
    // SAFETY: the pointer is from a reference.
    let kind = unsafe { ridge_error_kind(std::ptr::from_ref(runtime).cast()) };
    let header = generate::c_header(FUNCTIONS);
    let mut names = header.lines().filter_map(|line| line.strip_prefix("    RIDGE_ERROR_KIND_"));
    names.nth(kind as usize).unwrap().trim_end_matches(',').into()
}

/// Calls a function as C does. The error is the name of its kind.
fn call<T>(runtime: &mut Runtime, function: impl FnOnce(*mut c_void, *mut T) -> bool) -> Result<T, String> {
    let mut result = MaybeUninit::uninit();
    if !function(std::ptr::from_mut(runtime).cast(), result.as_mut_ptr()) {
        return Err(error_kind_name(runtime));
    }
    // SAFETY: a call that succeeds has written its result.
    Ok(unsafe { result.assume_init() })
}

/// The same, for a function that returns bytes or text.
fn call_for_bytes(
    runtime: &mut Runtime,
    function: impl FnOnce(*mut c_void, *mut List<u8>) -> bool,
) -> Result<Vec<u8>, String> {
    let list = call(runtime, function)?;
    // SAFETY: a list lasts until the next call.
    Ok(unsafe { std::slice::from_raw_parts(list.data, list.count) }.to_vec())
}

enums! {
    /// A side.
    Team { Red, DeepBlue }
}

structs! {
    /// What a player does.
    Order { team: Team, fire: Flag = true, times: u32 = 3u32 }
}

functions! {
    /// Panics for the blue team.
    fn obey(ridge, order: Order) -> u64 {
        for _ in 0..order.times {
            ridge.world.step();
        }
        assert!(order.team.pick([true, false])?, "blue cannot play");
        ridge.world.tick()
    }

    /// Fails in one of the ways that a game's own function can.
    fn fail(ridge, way: &str) {
        match way {
            "text" => return Err("the rules say no".into()),
            "parse" => drop(way.parse::<u32>()?),
            "io" => return Err(std::io::Error::from(std::io::ErrorKind::NotFound).into()),
            "wrapped" => return Err(RulesError(Invalid::over_limit("too many turns")).into()),
            "desync" => return Err(ridge3d::Error::from(Invalid::new(ErrorKind::Desync, "peers differ")).into()),
            "device" => return Err(ridge3d::render::RenderError::Device("it is gone".into()).into()),
            "file" => drop(ridge3d::diff(b"junk", b"junk", 1)?),
            "physics" => {
                let body = ridge.world.physics_mut().create_body(ridge3d::BodyDesc::DYNAMIC, ridge3d::Vec3::ZERO)?;
                ridge.world.physics_mut().free_body(body)?;
                ridge.world.physics_mut().free_body(body)?;
            }
            _ => panic!("there is no such way"),
        }
    }
}

#[derive(Debug)]
struct RulesError(Invalid);

impl std::fmt::Display for RulesError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a rule was broken")
    }
}

impl std::error::Error for RulesError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn a_refused_call_has_the_kind_that_the_header_names() {
    let mut runtime = Runtime::default();
    for (way, name) in [
        (c"text", "BAD_ARGUMENT"),
        (c"io", "NOT_FOUND"),
        (c"parse", "BAD_ARGUMENT"),
        (c"wrapped", "OVER_LIMIT"),
        (c"desync", "DESYNC"),
        (c"device", "UNAVAILABLE"),
        (c"file", "BAD_FILE"),
        (c"physics", "STALE_HANDLE"),
        (c"panic", "PANIC"),
        (c"text", "PANIC"),
    ] {
        // SAFETY: the pointers are to a local and to a literal.
        assert!(!unsafe { fail(&mut runtime, way.as_ptr()) });
        assert_eq!(error_kind_name(&runtime), name, "{way:?}");
    }
}

#[test]
fn a_panic_is_an_error_and_the_runtime_refuses_all_calls_after_it() {
    let (mut runtime, mut tick) = (Runtime::default(), 0);
    // SAFETY: every pointer is null or is to a local.
    let message = unsafe {
        assert!(obey(&mut runtime, std::ptr::null(), &mut tick));
        assert!(!obey(&mut runtime, &Order { team: Team::DeepBlue, ..Order::default() }, &mut tick));
        assert!(!obey(&mut runtime, std::ptr::null(), &mut tick));
        CStr::from_ptr(ridge_error((&raw const runtime).cast()))
    };
    assert!(message.to_str().unwrap().ends_with("can now only be destroyed: blue cannot play"), "{message:?}");
    assert_eq!((tick, runtime.world.tick()), (3, 6));
}

#[test]
fn a_games_own_types_reach_every_language_with_their_defaults() {
    for (binding, line) in [
        (generate::c_header(FUNCTIONS), "#define RIDGE_ORDER_DEFAULT {0, 1, 3u}"),
        (generate::cpp_header(FUNCTIONS), "uint64_t obey(const Order &order = {}) {"),
        (generate::javascript(FUNCTIONS), "times: [u32, 8, 3],"),
        (generate::typescript(FUNCTIONS), r#"export type Team = "red" | "deepBlue";"#),
        (generate::dart(FUNCTIONS), "const Order({this.team = Team.red, this.fire = true, this.times = 3});"),
    ] {
        assert!(binding.contains(line), "{line}");
    }
}

#[test]
fn payloads_cross_between_rules_in_rust_and_a_host() {
    let mut runtime = Runtime::default();
    runtime.world.signal_with("bytes", None, Vec3::ZERO, &Bytes::from_static(&[1, 2])).unwrap();
    runtime.world.signal_with("vector", None, Vec3::ZERO, &vec![3u8, 200]).unwrap();
    runtime.world.signal("plain", None, Vec3::ZERO).unwrap();
    runtime.world.signal_with("number", None, Vec3::ZERO, &1.5f32).unwrap();
    let expected =
        [Ok(vec![1, 2]), Ok(vec![3, 200]), Ok(vec![]), Err("BAD_ARGUMENT"), Ok(vec![0, 9]), Err("NOT_FOUND")];

    // SAFETY: every pointer is null, or is to a local or a literal.
    unsafe {
        let payload = [0, 9];
        let host = (&raw mut runtime).cast();
        assert!(ridge_raise_signal_with(host, c"host".as_ptr(), 0, std::ptr::null(), payload.as_ptr(), payload.len()));
        runtime.world.step();
        assert_eq!(call(&mut runtime, |host, out| ridge_events(host, out)).unwrap().count, 5);
        assert_eq!(call(&mut runtime, |host, out| ridge_news(host, out)).unwrap().count, 5);
        for (index, expected) in (0..).zip(expected) {
            let expected = expected.map_err(String::from);
            assert_eq!(call_for_bytes(&mut runtime, |host, out| ridge_event_payload(host, index, out)), expected);
            assert_eq!(call_for_bytes(&mut runtime, |host, out| ridge_news_payload(host, index, out)), expected);
        }
        assert_eq!(call_for_bytes(&mut runtime, |host, out| ridge_signal_name(host, 4, out)).unwrap(), b"host");
        assert_eq!(call_for_bytes(&mut runtime, |host, out| ridge_signal_name(host, 5, out)).unwrap_err(), "NOT_FOUND");
    }
    let from_host = runtime.world.events().last().unwrap().payload;
    assert_eq!(from_host.read::<Vec<u8>>().unwrap(), [0, 9]);
}

#[test]
fn a_snapshot_answers_for_a_node_that_is_gone() {
    let mut runtime = Runtime::default();
    let node = runtime.world.create_node("Chest", Vec3::X).unwrap();
    runtime.world.insert(node, Blobs([("gold".into(), vec![7].into())].into())).unwrap();

    // SAFETY: every pointer is to a local or a literal.
    unsafe {
        let snapshot = call(&mut runtime, |host, out| ridge_snapshot(host, out)).unwrap();
        runtime.world.despawn(node).unwrap();
        let later = runtime.world.create_node("Later", Vec3::Y).unwrap().to_bits();
        let node = node.to_bits();
        let transform = call(&mut runtime, |host, out| ridge_past_world_transform_of(host, snapshot, node, out));
        assert_eq!(transform.unwrap().translation, Vec3::X);

        let mut component = |node, name: &CStr| {
            call_for_bytes(&mut runtime, |host, out| ridge_past_component(host, snapshot, node, name.as_ptr(), out))
        };
        assert_eq!(component(node, c"gold").unwrap(), [7]);
        assert_eq!(component(node, c"silver").unwrap_err(), "NOT_FOUND");
        assert_eq!(component(later, c"gold").unwrap_err(), "STALE_HANDLE");
    }
}

#[test]
fn a_host_can_load_a_save_with_components_that_only_rules_in_rust_know() {
    let mut server = Runtime::default().world;
    server.register::<u32>("health").unwrap();
    let node = server.create_node("Guard", Vec3::ZERO).unwrap();
    server.insert(node, 25u32).unwrap();
    let save = server.save(Geometries::Named).unwrap();

    let mut runtime = Runtime::default();
    let mut load = |options: HostLoadOptions| {
        // SAFETY: every pointer is to a local.
        call(&mut runtime, |host, out| unsafe { ridge_load_save_with(host, save.as_ptr(), save.len(), &options, out) })
    };
    assert!(load(HostLoadOptions::default()).is_err());
    let untrusted = load(HostLoadOptions { drop_unknown_components: 1, ..Default::default() });
    assert_eq!(untrusted, Ok(HostLoaded { patched: 0, needs_nav_bake: 0, caches_rebuilt: 1 }));
    let trusted = load(HostLoadOptions { trusted: 1, exact: 1, drop_unknown_components: 1 });
    assert_eq!(trusted, Ok(HostLoaded { patched: 0, needs_nav_bake: 0, caches_rebuilt: 0 }));
    assert_eq!(runtime.world.find("Guard").unwrap(), node);
}
