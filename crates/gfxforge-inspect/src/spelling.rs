//! Finds overwritten bytes among the keys and type names of a Tensile index.
//!
//! Tensile refuses a whole file for one key that it lacks, or one type that it does not know. Those
//! differ from release to release, so a file is compared with itself: it repeats few words many
//! times, and a damaged one is a single use of a word that is one byte from a usual one.

use memchr::memmem;

use crate::bytes::text;
use crate::msgpack::Reader;
use crate::problem::{Result, damaged};
use crate::repeats::{Records, Words};

/// The words that are known to be right, though a file may use them once.
const KNOWN: &str = "solutions library index name kernelName sizeMapping sourceKernel type value \
    problemType globalSplitU globalAccumulation info \
    rows predicate table trees nullValue properties property distance speed Hardware Problem \
    ProblemMap Matching DecisionTree Single Placeholder key \
    AMDGPU ArithmeticUnitCompatible BatchSize BoundSize BoundSizeMultiple \
    BufferLoadOffsetLimitCheck BufferStoreOffsetLimitCheck CUCount CUEfficiency DeterministicMode \
    EqualityMatching ExperimentalDTree ExperimentalGrid F32XdlMathOp Fp16AltImpl Fp16AltImplRound \
    Free0SizeMultiple Free1SizeMultiple FreeSizeA FreeSizeB GlobalSplitUCheckMinK \
    HighPrecisionAccumulate KernelLanguageCompatible LeadingFree0SizesGreaterOrEqual \
    LeadingFree1SizesGreaterOrEqual OperationIdentifier OperationIdentifierEqual \
    PersistentKernelCheck Processor SizeGreaterThan SizeLessThan StochasticRounding StrideAEqual \
    StrideBEqual StrideCEqual StrideDEqual StridedBatched TruePred TypesEqual WorkspaceCheck";
/// Debian's rocBLAS has up to 150 in a file. These bound the cost of comparing them.
const MOST_WORDS: usize = 1024;
const MOST_SUSPECTS: usize = 16;

#[derive(Default)]
pub(crate) struct Spelling<'a> {
    words: foldhash::HashSet<&'a [u8]>,
    garbled: Option<&'a [u8]>,
    recent_words: Words,
    recent_records: Records,
    /// The last value of each key, by the key's length. Solutions repeat most of theirs.
    last_values: [&'a [u8]; 32],
}

impl<'a> Spelling<'a> {
    #[inline]
    pub(crate) fn note(&mut self, word: &'a [u8]) {
        if !self.recent_words.repeats(word) {
            self.learn(word);
        }
    }

    #[inline(never)]
    fn learn(&mut self, word: &'a [u8]) {
        if self.words.contains(word) {
            return;
        }
        let is_stray = |c: char| c.is_control() && !c.is_ascii_whitespace();
        if str::from_utf8(word).ok().is_none_or(|word| word.contains(is_stray)) {
            self.garbled = Some(word);
        } else if self.words.len() < MOST_WORDS && !is_number_like(word) {
            self.words.insert(word);
        }
    }

    /// Skips the value of a key that is of no other use here.
    pub(crate) fn skip(&mut self, key: &'a [u8], reader: &mut Reader<'a>) -> Result<()> {
        self.note(key);
        if reader.skip_plain() {
            return Ok(());
        }
        let slot = key.len() % self.last_values.len();
        let mut last = self.last_values[slot];
        reader.unless_repeated(&mut last, |reader| {
            if !reader.at_map() {
                return self.skip_part(reader);
            }
            reader.pairs(|reader| self.skip_part(reader).and_then(|()| self.skip_part(reader)))
        })?;
        self.last_values[slot] = last;
        Ok(())
    }

    /// Lists hold the nodes of trees and the parts of predicates, which are most of an index.
    fn skip_part(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        if !reader.at_array() {
            return self.skip_words(reader);
        }
        reader.array(|reader| {
            let start = reader.rest();
            if let Some(size) = self.recent_records.size_of_repeat(start) {
                reader.advance(size);
            } else {
                self.skip_words(reader)?;
                self.recent_records.keep(start, start.len() - reader.rest().len());
            }
            Ok(())
        })
    }

    fn skip_words(&mut self, reader: &mut Reader<'a>) -> Result<()> {
        reader.skip_with(|word| self.note(word))
    }

    /// `data` is what the words came from.
    pub(crate) fn check(self, data: &[u8]) -> Result<()> {
        if let Some(word) = self.garbled {
            return Err(damaged(format!("`{}` is not text", word.escape_ascii())));
        }
        let known = || KNOWN.split(' ').map(str::as_bytes);
        let is_known = |word: &[u8]| known().any(|each| each == word);
        let mut words = Vec::from_iter(self.words.into_iter().chain(known()));
        words.sort_unstable_by_key(|word| (word.len(), *word));
        words.dedup();
        let pairs = words.chunk_by(|a, b| a.len() == b.len()).flat_map(|alike| {
            alike.iter().flat_map(move |&odd| alike.iter().map(move |&usual| (odd, usual)))
        });
        let suspects = pairs.filter_map(|(odd, usual)| Some((odd, usual, slip(odd, usual)?)));
        let uses = |word: &[u8], most: usize| {
            let length = if word.len() < 32 { 0xa0 + word.len() } else { word.len() };
            memmem::find_iter(data, &[&[length as u8], word].concat()).take(most).count()
        };
        for (odd, usual, byte) in suspects.filter(|pair| !is_known(pair.0)).take(MOST_SUSPECTS) {
            // A letter may belong to a word of a later release, so it takes more to condemn one.
            let enough = if byte.is_ascii_alphanumeric() || byte == b'_' { 4 } else { 1 };
            if (is_known(usual) || uses(usual, enough) == enough) && uses(odd, 2) == 1 {
                let (odd, usual) = (text(odd), text(usual));
                return Err(damaged(format!("it has `{odd}` where `{usual}` is meant")));
            }
        }
        Ok(())
    }
}

/// A word whose first letter alone was overwritten by a digit is not.
fn is_number_like(word: &[u8]) -> bool {
    matches!(word, [b'0'..=b'9', rest @ ..] if rest.len() < 2 || !rest.iter().all(u8::is_ascii_alphabetic))
}

/// The one byte of `odd` that is not as in `usual`, unless real words differ in that way:
/// `StrideAEqual` and `StrideBEqual`, `Index` and `index`,
/// `aType` and `eType`, `Float8` and `Float6`, `gfx908` and `gfx90a`.
fn slip(odd: &[u8], usual: &[u8]) -> Option<u8> {
    let mut differences = odd.iter().zip(usual).enumerate().filter(|(_, (a, b))| a != b);
    // Short words are often alike by chance, but every row of a table needs its `key`.
    let (at, (&a, &b)) = differences.next().filter(|_| odd.len() >= 4 || usual == b"key")?;
    let are_both = |test: fn(&u8) -> bool| test(&a) && test(&b);
    let is_own_part = odd[..at].last().is_none_or(|before| !before.is_ascii_lowercase())
        && odd.get(at + 1).is_none_or(|after| !after.is_ascii_lowercase());
    let is_sibling = a.eq_ignore_ascii_case(&b)
        || are_both(u8::is_ascii_uppercase)
        || are_both(u8::is_ascii_digit)
        || (are_both(u8::is_ascii_alphanumeric) && is_own_part);
    (differences.next().is_none() && !is_sibling).then_some(a)
}
