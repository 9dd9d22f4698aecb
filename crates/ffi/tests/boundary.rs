//! What the other languages' tests cannot bring about natively, and a game's own additions to each binding.
#![allow(unsafe_code)]

use std::ffi::CStr;

use ridge_data::{ErrorKind, Invalid};
use ridge_ffi::abi::Flag;
use ridge_ffi::{Runtime, enums, functions, generate, structs};

unsafe extern "C" {
    fn ridge_error(runtime: *const std::ffi::c_void) -> *const std::ffi::c_char;
    fn ridge_error_kind(runtime: *const std::ffi::c_void) -> u32;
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
    let header = generate::c_header(FUNCTIONS);
    let names: Vec<_> = header.lines().filter_map(|line| line.strip_prefix("    RIDGE_ERROR_KIND_")).collect();
    let mut runtime = Runtime::default();
    for (way, name) in [
        (c"text", "BAD_ARGUMENT,"),
        (c"io", "NOT_FOUND,"),
        (c"parse", "BAD_ARGUMENT,"),
        (c"wrapped", "OVER_LIMIT,"),
        (c"desync", "DESYNC,"),
        (c"device", "UNAVAILABLE,"),
        (c"file", "BAD_FILE,"),
        (c"physics", "STALE_HANDLE,"),
        (c"panic", "PANIC,"),
        (c"text", "PANIC,"),
    ] {
        // SAFETY: the pointers are to a local and to a literal.
        let kind = unsafe {
            assert!(!fail(&mut runtime, way.as_ptr()));
            ridge_error_kind((&raw const runtime).cast())
        };
        assert_eq!(names[kind as usize], name, "{way:?}");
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
