//! Damaged bytes give errors.

use fastrand::Rng;
use ridge_data::ErrorKind;
use ridge_value::{Schema, decode, encode, to_tree};

use crate::round_trips::{Everything, everything};
use crate::{stored, types};

#[test]
fn mutated_bytes_are_read_or_refused() {
    let schema = Schema::<Everything>::new().dropped("named.x");
    let mut rng = Rng::with_seed(1);
    let mut refused = 0;
    for (original, encoding) in stored(&everything()) {
        for _ in 0..10_000 {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..bytes.len());
                match rng.u8(..4) {
                    0 => bytes[at] = rng.u8(..),
                    1 => bytes[at] ^= 1 << rng.u8(..8),
                    2 => bytes.insert(at, rng.u8(0x80..)),
                    _ => drop(bytes.drain(at..bytes.len().min(at + rng.usize(..12)))),
                }
            }
            let tree = to_tree(&bytes);
            match schema.decode(&bytes, encoding, 1) {
                Ok(_) => assert!(tree.is_ok()),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::BadFile, "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!((10_000..20_000).contains(&refused), "{refused} were refused");
}

#[test]
fn a_value_cut_short_or_with_more_after_it_is_refused() {
    let mut bytes = encode(&everything()).unwrap();
    for length in 0..bytes.len() {
        assert!(decode::<Everything>(&bytes[..length]).is_err());
    }
    bytes.push(0);
    assert_eq!(decode::<Everything>(&bytes).unwrap_err().kind(), ErrorKind::BadFile);
}

#[test]
fn false_lengths_are_refused() {
    for first in [0x5b, 0x7b, 0x9b, 0xbb] {
        let bytes = [first, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0];
        assert_eq!(decode::<ciborium::Value>(&bytes).unwrap_err().kind(), ErrorKind::BadFile);
        assert_eq!(to_tree(&bytes).unwrap_err().kind(), ErrorKind::BadFile);
    }
}

#[test]
fn deep_nesting_is_refused() {
    for first in [0x81, 0x9f, 0xa1, 0xbf, 0xc6] {
        let bytes = vec![first; 100_000];
        assert_eq!(decode::<ciborium::Value>(&bytes).unwrap_err().kind(), ErrorKind::OverLimit);
        assert_eq!(to_tree(&bytes).unwrap_err().kind(), ErrorKind::OverLimit);
    }
    types! { struct Endless(Option<Box<Endless>>); }
    assert_eq!(decode::<Endless>(&[1]).unwrap_err().kind(), ErrorKind::OverLimit);
}

#[test]
fn a_wide_type_is_refused_before_it_overflows_the_stack() {
    types! { struct Wide { #[serde(skip)] room: [[u64; 32]; 16], next: Vec<Wide> } }
    let levels = 500;
    let bytes = [b"\xa1\x64next\x81".repeat(levels), b"\xa1\x64next\x80".to_vec()].concat();
    let read = move || decode::<Wide>(&bytes).map(drop);
    let outcome = std::thread::Builder::new().stack_size(2 << 20).spawn(read).unwrap().join().unwrap();
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OverLimit);
}
