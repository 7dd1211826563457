//! Sets of small numbers, packed into words.

pub const WORD: usize = u64::BITS as usize;

pub fn words_for(bits: usize) -> usize {
    bits.div_ceil(WORD)
}

pub fn has(words: &[u64], bit: usize) -> bool {
    words[bit / WORD] >> (bit % WORD) & 1 == 1
}

pub fn insert(words: &mut [u64], bit: usize) {
    words[bit / WORD] |= 1 << (bit % WORD);
}

/// The members of the word at `index`, lowest first.
pub fn in_word(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| index * WORD + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

pub fn members(words: &[u64]) -> impl Iterator<Item = usize> {
    words.iter().enumerate().flat_map(|(index, &word)| in_word(index, word))
}

#[inline(always)]
pub fn count(words: &[u64]) -> u64 {
    words.iter().map(|word| u64::from(word.count_ones())).sum()
}

/// How many members two sets share. The shorter one is taken to go on with zeros.
#[inline(always)]
pub fn count_shared(left: &[u64], right: &[u64]) -> u64 {
    left.iter().zip(right).map(|(left, right)| u64::from((left & right).count_ones())).sum()
}

pub fn toggle(words: &mut [u64], bit: usize) {
    words[bit / WORD] ^= 1 << (bit % WORD);
}
