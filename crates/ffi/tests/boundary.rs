//! What the other languages' tests cannot bring about natively, and a game's own additions to each binding.
#![allow(unsafe_code)]

use std::ffi::CStr;

use ridge_ffi::abi::Flag;
use ridge_ffi::{Runtime, enums, functions, generate, structs};

unsafe extern "C" {
    fn ridge_error(runtime: *const std::ffi::c_void) -> *const std::ffi::c_char;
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
        (0..order.times).for_each(|_| ridge.world.step());
        assert!(order.team.pick([true, false])?, "blue cannot play");
        ridge.world.tick()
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
