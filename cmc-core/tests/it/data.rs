//! The canonical encoding.
#![forbid(unsafe_code)]

use std::collections::HashMap;
use std::num::NonZero;
use std::time::Duration;

use cmc_core::{ArrayString, ArrayVec, Data, Stored};

#[derive(Data, Debug, PartialEq)]
struct Unit;

#[derive(Data, Debug, PartialEq)]
struct Pair<T, const N: usize>(T, [bool; N]);

#[derive(Data, Debug, PartialEq)]
enum Never {}

#[derive(Data, Debug, PartialEq)]
enum Everything {
    Nothing,
    // Named like the derived code's own variables.
    Named { bytes: u8, head: i16, r#type: Unit },
    Nested(Option<Result<NonZero<u8>, Pair<u8, 2>>>, Option<Never>),
    Lists(ArrayVec<Option<u8>, 2>, ArrayString<2>),
    Wide(char, (usize, Duration)),
}

fn encoded<T: Data>(value: &T) -> Vec<u8> {
    let mut bytes = vec![0xaa; T::SIZE];
    value.encode(&mut bytes);
    bytes
}

#[test]
fn the_layout_is_as_documented() {
    assert_eq!(encoded(&Pair(0x0102_u16, [true, false])), [2, 1, 1, 0]);
    assert_eq!(encoded(&None::<u16>), [0, 0, 0]);
    assert_eq!(encoded(&Err::<u16, u8>(7)), [1, 7, 0]);
    assert_eq!(encoded(&3_usize), [3, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(ArrayVec::<u8, 255>::SIZE, 256);
    assert_eq!(ArrayVec::<u8, 256>::SIZE, 258);
    let long = ArrayVec::<u8, 300>::from_iter([9; 258]);
    assert_eq!(encoded(&long)[..3], [2, 1, 9]);
    assert_eq!(Data::decode(&encoded(&long)), Some(long));
}

#[test]
fn what_a_vector_once_held_leaves_no_trace() {
    let mut used = ArrayVec::from([1_u8, 2, 3]);
    used.truncate(1);
    assert_eq!(encoded(&used), [1, 1, 0, 0]);
}

#[test]
fn what_a_conversion_loses_is_lost_before_any_encoding() {
    #[derive(Data, Clone, Debug)]
    struct Seconds(u8);
    impl From<Duration> for Seconds {
        fn from(time: Duration) -> Self {
            Self(time.as_secs() as u8)
        }
    }
    impl From<Seconds> for Duration {
        fn from(seconds: Seconds) -> Self {
            Self::from_secs(seconds.0.into())
        }
    }
    let shipped = Stored::<_, Seconds>::new(Duration::from_millis(2500));
    assert_eq!(encoded(&shipped), [2]);
    let checked = Stored::<Duration, Seconds>::decode(&[2]).unwrap();
    assert_eq!([shipped.get(), checked.get()], [Duration::from_secs(2); 2]);
}

#[test]
fn bad_lengths_tags_and_counts_are_refused() {
    assert_eq!(u16::decode(&[1]), None);
    assert_eq!(u16::decode(&[1, 2, 3]), None);
    assert_eq!(bool::decode(&[2]), None);
    assert_eq!(Option::<u8>::decode(&[2, 0]), None);
    assert_eq!(ArrayVec::<u8, 2>::decode(&[3, 0, 0]), None);
    assert_eq!(ArrayString::<1>::decode(&[1, 0xff]), None);
    assert_eq!(Everything::decode(&[5; Everything::SIZE]), None);
}

/// Two values with one encoding would be one state to the checker, and could hide a bug.
#[test]
fn any_bytes_decode_to_nothing_or_to_a_value_with_an_encoding_of_its_own() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut values = HashMap::new();
    for _ in 0..50_000 {
        let bytes =
            [(); Everything::SIZE].map(|()| [0, 0, 0, 1, 1, 2, 3, 4, 200][random.usize(..9)]);
        let Some(value) = Everything::decode(&bytes) else {
            continue;
        };
        let canonical = encoded(&value);
        assert_eq!(Everything::decode(&canonical).as_ref(), Some(&value));
        let first = values
            .entry(format!("{value:?}"))
            .or_insert(canonical.clone());
        assert_eq!(*first, canonical);
    }
    for variant in ["Nothing", "Named", "Nested", "Lists", "Wide"] {
        assert!(
            values.keys().any(|value| value.starts_with(variant)),
            "no {variant}"
        );
    }
}
