//! A typed value that a law asks for.

use std::fmt;
use std::str::FromStr;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::words::words;

words! {
    /// The type of a draw, in the order of the shim's numbers.
    Kind {
        Bool = "bool",
        I8 = "i8",
        U8 = "u8",
        I16 = "i16",
        U16 = "u16",
        I32 = "i32",
        U32 = "u32",
        I64 = "i64",
        U64 = "u64",
        F32 = "f32",
        F64 = "f64",
        /// 1 if an allocation fails.
        Allocation = "allocation",
    }
}

impl Kind {
    pub const ALL: [Self; 12] = {
        use Kind::*;
        [
            Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Allocation,
        ]
    };

    /// The number comes from memory that a law could have overwritten.
    pub(super) fn numbered(number: u32) -> Self {
        Self::ALL[number as usize % Self::ALL.len()]
    }

    pub fn width(self) -> u32 {
        [1, 8, 8, 16, 16, 32, 32, 64, 64, 32, 64, 1][self as usize]
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The bits of the nearest value of this kind.
    pub fn bits_of_real(self, value: f64) -> u64 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => value as i64 as u64 & self.mask(),
        }
    }

    /// The bits of an integer converted to this kind, as C converts it.
    pub fn bits_of_integer(self, value: i64) -> u64 {
        if self.is_float() {
            self.bits_of_real(value as f64)
        } else {
            value as u64 & self.mask()
        }
    }
}

/// One answer to a nondet call or an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct Draw {
    pub bits: u64,
    /// The address of the call that asked.
    pub site: u32,
    kind: u32,
}

impl Draw {
    pub fn kind(self) -> Kind {
        Kind::numbered(self.kind)
    }

    pub fn with_bits(self, bits: u64) -> Self {
        Self {
            bits: bits & self.kind().mask(),
            ..self
        }
    }

    /// The value of an integer draw, extended as its type says.
    pub fn integer(self) -> i64 {
        let unused = if self.kind().is_signed() {
            64 - self.kind().width()
        } else {
            0
        };
        (self.bits << unused) as i64 >> unused
    }

    pub fn real(self) -> f64 {
        match self.kind() {
            Kind::F32 => f32::from_bits(self.bits as u32).into(),
            Kind::F64 => f64::from_bits(self.bits),
            _ => self.integer() as f64,
        }
    }

    pub fn is_failed_allocation(self) -> bool {
        self.kind() == Kind::Allocation && self.bits != 0
    }

    /// The value as C's `strtod` and `strtoull` read it.
    pub fn literal(self) -> String {
        match self.kind() {
            Kind::F32 | Kind::F64 if self.real().is_nan() => "nan".to_owned(),
            Kind::F32 => format!("{:?}", f32::from_bits(self.bits as u32)),
            Kind::F64 => format!("{:?}", self.real()),
            kind if kind.is_signed() => self.integer().to_string(),
            _ => self.bits.to_string(),
        }
    }
}

/// `i32 -7`, `f64 0.1`, `allocation fails`. An unusual NaN is given by its bits, as `f32 0x7fc00001`.
impl fmt::Display for Draw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind() {
            Kind::Allocation => write!(
                f,
                "allocation {}",
                if self.bits == 0 { "succeeds" } else { "fails" }
            ),
            kind if self.real().is_nan() && self.bits != kind.bits_of_real(f64::NAN) => {
                write!(f, "{kind} {:#x}", self.bits)
            }
            kind => write!(f, "{kind} {}", self.literal()),
        }
    }
}

impl FromStr for Draw {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [kind, value] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err(format!(
                "{text:?} is not a type and a value, such as \"i32 7\""
            ));
        };
        let kind: Kind = kind.parse()?;
        let bits = match (kind, value.strip_prefix("0x")) {
            (Kind::Allocation, _) => ["succeeds", "fails"]
                .iter()
                .position(|word| *word == value)
                .map(|index| index as u64),
            (_, Some(digits)) => u64::from_str_radix(digits, 16).ok(),
            (Kind::F32, _) => value.parse::<f32>().ok().map(|real| real.to_bits().into()),
            (Kind::F64, _) => value.parse::<f64>().ok().map(f64::to_bits),
            _ if kind.is_signed() => {
                let fits = |number: &i64| matches!(number >> (kind.width() - 1), 0 | -1);
                value
                    .parse()
                    .ok()
                    .filter(fits)
                    .map(|number| kind.bits_of_integer(number))
            }
            _ => value.parse().ok(),
        };
        let bits = bits
            .filter(|&bits| bits <= kind.mask())
            .ok_or(format!("{value:?} is not a value of {kind}"))?;
        Ok(Self {
            bits,
            site: 0,
            kind: kind as u32,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_draw_reads_back_bit_for_bit(kind in 0..12u32, bits: u64, exponent in prop::sample::select(&[0, 0x7ff << 52, 0xff << 23][..])) {
            let draw = Draw { bits: 0, site: 0, kind }.with_bits(bits | exponent);
            prop_assert_eq!(draw.to_string().parse(), Ok(draw));
        }

        #[test]
        fn whatever_is_read_fits_its_type(text in "(i8|u8|bool|f32|allocation|\\PC{0,4}) (0x)?-?[0-9a-f.]{0,5}") {
            if let Ok(draw) = text.parse::<Draw>() {
                prop_assert!(draw.bits <= draw.kind().mask());
            }
        }
    }
}
