//! The lengths of runs of bytes. Most of a node is such runs, so they are read many bytes at a time.

const CHUNK: usize = size_of::<u128>();

/// How many bytes two slices have in common at their start.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a
        .as_chunks::<CHUNK>()
        .0
        .iter()
        .zip(b.as_chunks::<CHUNK>().0);
    let whole = CHUNK * chunks.take_while(|(a, b)| a == b).count();
    let rest = a[whole..].iter().zip(&b[whole..]);
    whole + rest.take_while(|(a, b)| a == b).count()
}

/// How many bytes at the start equal the first.
#[inline]
pub fn first_run(bytes: &[u8]) -> usize {
    (bytes.get(1..)).map_or(0, |rest| 1 + common_prefix(bytes, rest))
}
