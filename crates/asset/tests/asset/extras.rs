//! Custom properties are read as Blender writes them.

use std::collections::BTreeMap;

use ridge_asset::NodeData;
use serde::Deserialize;
use serde::de::DeserializeOwned;

fn extra<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    let data = NodeData { extras: [("door".into(), json.into())].into(), ..Default::default() };
    data.extra("door").map(Option::unwrap).map_err(|error| error.to_string())
}

#[derive(Debug, PartialEq, Deserialize)]
struct Lock {
    shut: bool,
    pins: u8,
    barred: bool,
}

const LOCK: Lock = Lock { shut: true, pins: 1, barred: false };

#[test]
fn numbers_serve_as_bools_and_integers_at_any_depth() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Door {
        Locked(Option<Lock>),
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Locked(Lock),
    }
    let fields = r#""shut": 1, "pins": 1.0, "barred": 0.0"#;
    let nested = extra(&format!(r#"{{"7": [{{"Locked": {{{fields}}}}}]}}"#));
    assert_eq!(nested, Ok(BTreeMap::from([(7_u8, vec![Door::Locked(Some(LOCK))])])));
    assert_eq!(extra(&format!(r#"{{"type": "Locked", {fields}}}"#)), Ok(Tagged::Locked(LOCK)));
    assert_eq!(extra("[-10.0, 1, 1]"), Ok((-10_i32, 1.0_f32, true)));
}

#[test]
fn other_numbers_are_refused_by_their_field() {
    for (json, field) in [
        (r#"{"shut": 2, "pins": 1, "barred": 0}"#, "door.shut"),
        (r#"{"shut": 1, "pins": 1.5, "barred": 0}"#, "door.pins"),
        (r#"{"shut": 1, "pins": 256.0, "barred": 0}"#, "door.pins"),
    ] {
        let error = extra::<Lock>(json).unwrap_err();
        assert!(error.contains(field), "{error}");
    }
    assert!(extra::<u64>("9007199254740993.0").is_err());
}
