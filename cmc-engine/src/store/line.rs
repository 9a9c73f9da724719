//! Looks through a cache line of words at once, with no branch on what is found.

#[cfg(all(target_arch = "x86_64", not(thread_sanitizer)))]
use std::arch::{asm, x86_64::*};
#[cfg(all(target_arch = "x86_64", not(thread_sanitizer)))]
use std::sync::atomic::AtomicU64;

/// A bit for each word that equals `wanted`, in the whole or else in its top half, and how many
/// leading words have their top bit set. Both come from one reading of each word.
#[cfg(all(target_arch = "x86_64", not(thread_sanitizer)))]
#[inline(always)]
pub fn scan_line<const WHOLE: bool>(line: &[AtomicU64; 8], wanted: u64) -> (u32, usize) {
    // SAFETY: SSE2 is part of x86-64. The loads stay in the line, and the processor reads each
    // aligned word whole, as an atomic load would.
    unsafe {
        let (a, b, c, d): (__m128, __m128, __m128, __m128);
        asm!(
            "movups {}, [{line}]",
            "movups {}, [{line} + 16]",
            "movups {}, [{line} + 32]",
            "movups {}, [{line} + 48]",
            out(xmm_reg) a, out(xmm_reg) b, out(xmm_reg) c, out(xmm_reg) d,
            line = in(reg) line,
            options(nostack, readonly, preserves_flags),
        );
        let scan_four = |first, second| {
            let equal = |halves, half: u64| {
                _mm_cmpeq_epi32(_mm_castps_si128(halves), _mm_set1_epi32(half as i32))
            };
            let lows = _mm_shuffle_ps::<0b10_00_10_00>(first, second);
            let highs = _mm_shuffle_ps::<0b11_01_11_01>(first, second);
            let mut both = equal(highs, wanted >> 32);
            if WHOLE {
                both = _mm_and_si128(both, equal(lows, wanted));
            }
            [_mm_castsi128_ps(both), highs].map(|lanes| _mm_movemask_ps(lanes) as u32)
        };
        let (low, high) = (scan_four(a, b), scan_four(c, d));
        let marked = low[1] + 16 * high[1];
        (low[0] + 16 * high[0], marked.trailing_ones() as usize)
    }
}

/// A bit for each word in which two lines differ.
#[cfg(all(target_arch = "x86_64", not(thread_sanitizer)))]
#[inline(always)]
pub fn differences(a: &[u64; 8], b: &[u64; 8]) -> u8 {
    let [a, b]: [[__m128i; 4]; 2] = bytemuck::cast([*a, *b]);
    // SAFETY: SSE2 is part of x86-64.
    unsafe {
        let same = |pair: usize| _mm_cmpeq_epi32(a[pair], b[pair]);
        let halves = _mm_packs_epi16(
            _mm_packs_epi32(same(0), same(1)),
            _mm_packs_epi32(same(2), same(3)),
        );
        let words = _mm_cmpeq_epi16(halves, _mm_set1_epi16(-1));
        !_mm_movemask_epi8(_mm_packs_epi16(words, words)) as u8
    }
}

#[cfg(any(not(target_arch = "x86_64"), thread_sanitizer))]
pub use portable::{differences, scan_line};

#[cfg(any(test, not(target_arch = "x86_64"), thread_sanitizer))]
mod portable {
    use std::sync::atomic::{AtomicU64, Ordering};

    #[inline(always)]
    pub fn scan_line<const WHOLE: bool>(line: &[AtomicU64; 8], wanted: u64) -> (u32, usize) {
        let words = line.each_ref().map(|word| word.load(Ordering::Relaxed));
        let unmarked = !differences(&words.map(|word| word >> 63), &[0; 8]);
        let ignored = if WHOLE { 0 } else { 32 };
        let matches = !differences(&words.map(|word| word >> ignored), &[wanted >> ignored; 8]);
        (matches.into(), unmarked.trailing_zeros() as usize)
    }

    #[inline(always)]
    pub fn differences(a: &[u64; 8], b: &[u64; 8]) -> u8 {
        (0..8).fold(0, |bits, word| bits | u8::from(a[word] != b[word]) << word)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;

    use super::{differences, portable, scan_line};

    #[test]
    fn a_word_matches_only_if_both_halves_do() {
        let wanted = 0x8000_0001_0000_0002;
        let near = [wanted, wanted ^ 1, wanted ^ 1 << 32, 0];
        for choice in 0..1 << 16 {
            let words: [u64; 8] = std::array::from_fn(|word| near[choice >> (2 * word) & 3]);
            let matches = (0..8).filter(|&word| words[word] == wanted);
            let expected = (
                matches.map(|word| 1 << word).sum(),
                words.iter().take_while(|&&word| word != 0).count(),
            );
            let line = words.map(AtomicU64::new);
            assert_eq!(scan_line::<true>(&line, wanted), expected);
            assert_eq!(portable::scan_line::<true>(&line, wanted), expected);
            assert_eq!(
                scan_line::<false>(&line, wanted),
                portable::scan_line::<false>(&line, wanted)
            );
            assert_eq!(u32::from(!differences(&words, &[wanted; 8])), expected.0);
        }
    }
}
