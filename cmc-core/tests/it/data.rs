//! The canonical encoding.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::num::NonZero;
use std::time::Duration;

use cmc_core::{ArrayString, ArrayVec, Codec, Data, Encoded, Stored};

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

#[derive(Data, Debug, PartialEq)]
enum Tree {
    Leaf,
    Text(String, Box<str>),
    Boxed(Option<Box<Tree>>),
    Lists(Vec<Tree>, VecDeque<Unit>, Box<[u8]>),
    Ordered(BTreeMap<u8, String>, BTreeSet<bool>),
    Hashed(HashMap<u8, Tree>, HashSet<String>),
    Bounded(
        [String; 2],
        ArrayVec<Result<u8, String>, 1>,
        Pair<String, 1>,
    ),
}

impl Tree {
    fn random(random: &mut fastrand::Rng, depth: u8) -> Self {
        fn some<T, All: FromIterator<T>>(
            random: &mut fastrand::Rng,
            item: impl Fn(&mut fastrand::Rng) -> T,
        ) -> All {
            (0..random.u8(..3)).map(|_| item(random)).collect()
        }
        let text = |random: &mut _| some::<_, String>(random, |it| ['\0', 'é'][it.usize(..2)]);
        let tree = |random: &mut _| Self::random(random, depth - 1);
        match random.u8(..if depth == 0 { 2 } else { 7 }) {
            0 => Self::Leaf,
            1 => Self::Text(text(random), text(random).into()),
            2 => Self::Boxed(random.bool().then(|| Box::new(tree(random)))),
            3 => Self::Lists(
                some(random, tree),
                some(random, |_| Unit),
                some(random, |it| it.u8(..2)),
            ),
            4 => Self::Ordered(
                some(random, |it| (it.u8(..2), text(it))),
                some(random, |it| it.bool()),
            ),
            5 => Self::Hashed(
                some(random, |it| (it.u8(..2), tree(it))),
                some(random, text),
            ),
            _ => {
                let item = [Ok(1), Err(text(random))]
                    .into_iter()
                    .nth(random.usize(..3));
                let pair = Pair(text(random), [random.bool()]);
                Self::Bounded(
                    [text(random), text(random)],
                    item.into_iter().collect(),
                    pair,
                )
            }
        }
    }
}

#[test]
fn values_of_any_size_come_back_whole_and_damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let tree = Tree::random(&mut random, 3);
        let mut bytes = tree.to_bytes();
        // Its hash tables have other keys, and so another order.
        let copy = Tree::decode(&bytes).unwrap();
        assert_eq!((&copy, &copy.to_bytes()), (&tree, &bytes));
        assert_eq!(Tree::decode(&bytes[..random.usize(..bytes.len())]), None);

        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        if let Some(other) = Tree::decode(&bytes) {
            assert_eq!(other.to_bytes().len(), bytes.len());
        }
    }
}

#[test]
fn the_layout_of_a_type_that_varies_is_as_documented() {
    const { assert!(Everything::IS_FIXED && !Tree::IS_FIXED) };
    assert_eq!(Tree::Leaf.to_bytes(), [0]);
    let pair = (None::<u8>, Some(String::from("a")));
    assert_eq!(pair.to_bytes(), [0, 0, 1, 1, 0, 0, 0, b'a']);
    assert_eq!(
        Everything::Nothing.to_bytes(),
        encoded(&Everything::Nothing)
    );
}

#[test]
fn huge_counts_repeated_keys_and_endless_nesting_are_refused() {
    assert_eq!(Vec::<()>::decode(&[0xff; 4]), None);
    assert_eq!(Vec::<u64>::decode(&[0xff; 12]), None);
    assert_eq!(BTreeSet::<u8>::decode(&[2, 0, 0, 0, 7, 7]), None);
    assert_eq!(HashMap::<u8, u8>::decode(&[2, 0, 0, 0, 7, 1, 7, 2]), None);
    assert_eq!(String::decode(&[0, 0, 0, 0, 0]), None);
    let nested = |depth| Tree::decode(&[[2, 1].repeat(depth), vec![0]].concat());
    assert!(nested(128).is_some());
    assert!(nested(129).is_none() && nested(500_000).is_none());
}

#[test]
fn what_a_codec_loses_is_lost_before_any_encoding() {
    struct Seconds;
    impl Codec<Duration> for Seconds {
        fn encode(time: &Duration) -> Vec<u8> {
            vec![time.as_secs() as u8]
        }

        fn decode(bytes: &[u8]) -> Option<Duration> {
            u8::decode(bytes).map(|seconds| Duration::from_secs(seconds.into()))
        }
    }
    type Time = Encoded<Duration, Seconds>;
    let shipped = Time::from(Duration::from_millis(2500));
    assert_eq!(format!("{shipped:?}"), "2s");
    assert_eq!(Time::decode(&shipped.to_bytes()), Some(shipped));
    assert_eq!(Time::decode(&[2, 0, 0, 0, 1, 1]), None);
}
