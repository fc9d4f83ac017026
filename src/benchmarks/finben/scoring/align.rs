//! The longest common subsequence of two lists.

/// A runaway reply must not take memory without bound.
const MOST_CELLS: usize = 20_000_000;

/// The longest run of items that `one` and `other` have in the same order, as pairs of positions.
pub fn align<T: PartialEq>(one: &[T], other: &[T]) -> Vec<(usize, usize)> {
    let other = &other[..other.len().min(MOST_CELLS / one.len().max(1))];
    // `longest[a][b]` is the length of that run for `one[a..]` and `other[b..]`.
    let mut longest = vec![vec![0_u32; other.len() + 1]; one.len() + 1];
    for a in (0..one.len()).rev() {
        for b in (0..other.len()).rev() {
            longest[a][b] = if one[a] == other[b] {
                longest[a + 1][b + 1] + 1
            } else {
                longest[a + 1][b].max(longest[a][b + 1])
            };
        }
    }
    let mut pairs = Vec::new();
    let mut a = 0;
    let mut b = 0;
    while a < one.len() && b < other.len() {
        if one[a] == other[b] {
            pairs.push((a, b));
            a += 1;
            b += 1;
        } else if longest[a + 1][b] >= longest[a][b + 1] {
            a += 1;
        } else {
            b += 1;
        }
    }
    pairs
}
