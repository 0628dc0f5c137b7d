//! Tensile's indexes, and the two that hipBLASLt adds. They are streamed: rocBLAS has 317 MB.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::bytes::{Fields, text};
use crate::compress::{Method, expand_file};
use crate::msgpack::Reader;
use crate::problem::{Problem, Result, damaged, unsupported};
use crate::spelling::Spelling;

/// How deep an index's nodes may nest. hipBLASLt's go 7 deep.
pub const MAX_DEPTH: usize = 64;

/// The newest `format_version` that is read.
const NEWEST_FORMAT: u64 = 2;

/// How an index file is compressed: `zlib` or `zstd`.
pub fn compression(file: &[u8]) -> Option<&'static str> {
    Method::of(file).map(|method| if matches!(method, Method::Zstd) { "zstd" } else { "zlib" })
}

/// The MessagePack data of an index file, which may be a zlib or zstd stream of it.
pub fn expand(file: &[u8]) -> Result<Cow<'_, [u8]>> {
    Method::of(file).map_or(Ok(file.into()), |method| expand_file(method, file).map(Cow::Owned))
}

/// A way to compute a GEMM.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Solution<'a> {
    /// Its kernel, which other solutions may share.
    pub kernel: &'a [u8],
    /// Whether the kernel was compiled from source, into a `.hsaco`, and not assembled into a `.co`.
    pub from_source: bool,
}

/// What an index leads one processor to.
#[derive(Debug, Default)]
pub struct Reach<'a> {
    /// The solutions in the index itself.
    pub solutions: Vec<Solution<'a>>,
    /// The stems of the files that hold more.
    pub stems: BTreeSet<String>,
    /// The helper kernels that those solutions launch before their own.
    pub helpers: BTreeSet<String>,
}

/// A solution as an index lists it.
struct Entry<'a> {
    number: u64,
    solution: Solution<'a>,
    helper: Option<String>,
}

/// The processors that a predicate admits. `None` is all of them.
type Processors<'a> = Option<Vec<&'a [u8]>>;

#[derive(Default)]
struct Node<'a> {
    solutions: Vec<u64>,
    stems: Vec<&'a [u8]>,
    /// The rows that only some processors take.
    rows: Vec<(Vec<&'a [u8]>, Node<'a>)>,
}

/// One `.dat` file: a root or a shard.
pub struct Index<'a> {
    /// Sorted by number, which is sparse.
    solutions: Vec<Entry<'a>>,
    library: Node<'a>,
}

impl<'a> Index<'a> {
    /// Reads the solutions and the tree that selects among them.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        // The format may be stated last, and a newer one may hold anything before that.
        let mut spelling = Spelling::default();
        let index = Self::read(data, &mut spelling);
        spelling.check(data).and(index).map_err(|problem| {
            let format = Reader::new(data).map(|reader, key| match key {
                b"format_version" => check_format(reader),
                _ => reader.skip(),
            });
            format.err().filter(|why| matches!(why, Problem::Unsupported(_))).unwrap_or(problem)
        })
    }

    fn read(data: &'a [u8], spelling: &mut Spelling<'a>) -> Result<Self> {
        let (mut solutions, mut library) = (Vec::new(), None);
        let (mut places, mut blob) = (Vec::new(), &[][..]);
        Reader::new(data).map(|reader, key| match key {
            b"format_version" => check_format(reader),
            b"solutions" => {
                reader.array(|reader| solution(reader, spelling).map(|s| solutions.push(s)))
            }
            b"solutions_index" => reader.array(|reader| reader.integer().map(|n| places.push(n))),
            b"solutions_blob" => reader.binary().map(|bytes| blob = bytes),
            b"library" => library.insert(Node::default()).read(reader, 0, spelling),
            _ => spelling.skip(key, reader),
        })?;
        solutions.extend(solutions_in_blob(&places, blob, spelling)?);
        solutions.sort_unstable_by_key(|entry| entry.number);
        Ok(Self { solutions, library: library.ok_or_else(|| damaged("it has no `library`"))? })
    }

    /// Whether it only leads, by GPU, to other files.
    pub fn is_lazy_root(&self) -> bool {
        self.solutions.is_empty() && self.library.rows.iter().any(|row| !row.1.stems.is_empty())
    }

    /// The processors that have a row of their own.
    pub fn processors(&self) -> BTreeSet<String> {
        self.library.rows.iter().flat_map(|row| &row.0).map(|name| text(name)).collect()
    }

    /// Follows the rows of `processor` and the fallback row. A solution that no row reaches is
    /// never used, so its kernel need not exist.
    pub fn reach(&self, processor: &str) -> Result<Reach<'a>> {
        let (mut reach, mut numbers) = (Reach::default(), Vec::new());
        let mut pending = vec![&self.library];
        while let Some(node) = pending.pop() {
            numbers.extend_from_slice(&node.solutions);
            reach.stems.extend(node.stems.iter().map(|stem| text(stem)));
            let taken = node.rows.iter().filter(|row| row.0.contains(&processor.as_bytes()));
            pending.extend(taken.map(|row| &row.1));
        }
        numbers.sort_unstable();
        numbers.dedup();
        for number in numbers {
            let at = self.solutions.binary_search_by_key(&number, |entry| entry.number);
            let at =
                at.map_err(|_| damaged(format!("it selects solution {number}, which it lacks")))?;
            reach.solutions.push(self.solutions[at].solution);
            reach.helpers.extend(self.solutions[at].helper.clone());
        }
        Ok(reach)
    }
}

fn check_format(reader: &mut Reader<'_>) -> Result<()> {
    match reader.integer()? {
        ..=NEWEST_FORMAT => Ok(()),
        format => Err(unsupported(format!("index format {format} is not understood"))),
    }
}

/// Format 2 packs each solution by itself, and lists the number, offset and length of each.
fn solutions_in_blob<'a>(
    places: &[u64],
    blob: &'a [u8],
    spelling: &mut Spelling<'a>,
) -> Result<Vec<Entry<'a>>> {
    let (places, rest) = places.as_chunks();
    // Solutions that overlap would have the same bytes read again and again.
    let total = places.iter().try_fold(0_u64, |sum, [_, _, length]| sum.checked_add(*length));
    if !rest.is_empty() || total.is_none_or(|total| total > blob.len() as u64) {
        return Err(damaged("its `solutions_index` does not fit its `solutions_blob`"));
    }
    let read = |&[number, offset, length]: &[u64; 3]| {
        let packed = blob.part(offset, length);
        let packed =
            packed.ok_or_else(|| damaged(format!("solution {number} lies past the end")))?;
        Ok(Entry { number, ..solution(&mut Reader::new(packed), spelling)? })
    };
    places.iter().map(read).collect()
}

fn solution<'a>(reader: &mut Reader<'a>, spelling: &mut Spelling<'a>) -> Result<Entry<'a>> {
    let (mut number, mut name, mut kernel_name, mut from_source) = (None, None, None, false);
    let (mut parts, mut accumulation, mut problem) = (None, None, None);
    reader.map(|reader, key| match key {
        b"index" => reader.integer().map(|value| number = Some(value)),
        b"name" => reader.string().map(|value| name = Some(value)),
        b"kernelName" => reader.string().map(|value| kernel_name = Some(value)),
        b"problemType" => {
            problem = Some(*reader);
            spelling.skip(key, reader)
        }
        // Free text about how the kernel was made.
        b"info" => reader.skip(),
        b"sizeMapping" => reader.map(|reader, key| match key {
            b"globalSplitU" => reader.defer().map(|mut value| parts = value.integer().ok()),
            b"globalAccumulation" => {
                reader.defer().map(|mut value| accumulation = value.integer().ok())
            }
            b"sourceKernel" => reader.boolean().map(|value| from_source = value),
            _ => spelling.skip(key, reader),
        }),
        _ => spelling.skip(key, reader),
    })?;
    let solution = kernel_name.or(name).map(|kernel| Solution { kernel, from_source });
    let (number, solution) =
        number.zip(solution).ok_or_else(|| damaged("a solution has no index or no name"))?;
    // hipBLASLt, which has `kernelName`, names its helpers in other ways.
    let is_split =
        kernel_name.is_none() && parts > Some(1) && solution.kernel.starts_with(b"Cijk_");
    let helper = problem.zip(accumulation).filter(|_| is_split);
    let helper = helper.and_then(|(problem, accumulation)| first_helper(problem, accumulation));
    Ok(Entry { number, solution, helper })
}

/// The kernel that scales C by beta before a solution adds up its parts, as Tensile names it.
fn first_helper(mut problem: Reader<'_>, accumulation: u64) -> Option<String> {
    const IN_BUFFERS_OF_THEIR_OWN: u64 = 2;
    let (mut result_type, mut is_strided) = (&b""[..], true);
    let read = problem.map(|reader, key| match key {
        b"dType" => reader.string().map(|name| result_type = name),
        b"stridedBatched" => reader.boolean().map(|value| is_strided = value),
        _ => reader.skip(),
    });
    let letter = match result_type {
        b"Float" => 'S',
        b"Double" => 'D',
        b"ComplexFloat" => 'C',
        b"ComplexDouble" => 'Z',
        b"Half" => 'H',
        b"BFloat16" => 'B',
        b"Int32" => 'I',
        _ => return None,
    };
    let ending = if accumulation == 0 { "" } else { "_GA" };
    // Sound releases lack a helper of one solution for arrays of pointers, so those are left out.
    (read.is_ok() && is_strided && accumulation < IN_BUFFERS_OF_THEIR_OWN)
        .then(|| format!("Cijk_{letter}{ending}"))
}

fn deeper(depth: usize) -> Result<usize> {
    let too_deep = || unsupported(format!("it nests past the limit of {MAX_DEPTH} levels"));
    (depth < MAX_DEPTH).then_some(depth + 1).ok_or_else(too_deep)
}

impl<'a> Node<'a> {
    /// Adds what a library node leads to. Predicates and properties use the keys `index` and
    /// `value` too, so only the keys that hold nodes are entered.
    fn read(
        &mut self,
        reader: &mut Reader<'a>,
        depth: usize,
        spelling: &mut Spelling<'a>,
    ) -> Result<()> {
        let depth = deeper(depth)?;
        let (mut kind, mut index, mut value) = (&b""[..], None, None);
        reader.map(|reader, key| match key {
            b"type" => reader.string().map(|name| kind = name),
            b"index" => reader.defer().map(|field| index = Some(field)),
            b"value" => reader.defer().map(|field| value = Some(field)),
            b"rows" => reader.array(|reader| self.read_row(reader, depth, spelling)),
            b"map" => reader.map(|reader, operation| {
                spelling.note(operation);
                self.read(reader, depth, spelling)
            }),
            b"table" | b"trees" => {
                let first = self.solutions.len();
                reader.array(|reader| self.read_choice(reader, depth, spelling))?;
                thin_out(&mut self.solutions, first);
                Ok(())
            }
            b"nullValue" if reader.at_map() => self.read(reader, depth, spelling),
            _ => spelling.skip(key, reader),
        })?;
        spelling.note(kind);
        match (kind, index, value) {
            (b"Single", Some(mut index), _) => self.solutions.push(index.integer()?),
            (b"Placeholder", _, Some(mut stem)) => self.stems.push(stem.string()?),
            (b"Hardware" | b"Problem" | b"ProblemMap" | b"Matching" | b"DecisionTree", ..) => {}
            (b"FreeSize" | b"Prediction" | b"MLPClassification", ..) => {}
            (b"Single" | b"Placeholder" | b"", ..) => return Err(damaged("a node is incomplete")),
            _ => return Err(unsupported(format!("node type `{}` is not understood", text(kind)))),
        }
        Ok(())
    }

    fn read_row(
        &mut self,
        reader: &mut Reader<'a>,
        depth: usize,
        spelling: &mut Spelling<'a>,
    ) -> Result<()> {
        let (mut processors, mut node) = (None, Node::default());
        reader.map(|reader, key| match key {
            b"predicate" => {
                processors = predicate(&mut { *reader }, depth)?;
                spelling.skip(key, reader)
            }
            b"library" => node.read(reader, depth, spelling),
            _ => spelling.skip(key, reader),
        })?;
        if let Some(processors) = processors {
            self.rows.push((processors, node));
        } else {
            self.solutions.append(&mut node.solutions);
            self.stems.append(&mut node.stems);
            self.rows.append(&mut node.rows);
        }
        Ok(())
    }

    /// A table row or a tree: a solution's number, or a map that holds one or a node.
    fn read_choice(
        &mut self,
        reader: &mut Reader<'a>,
        depth: usize,
        spelling: &mut Spelling<'a>,
    ) -> Result<()> {
        if !reader.at_map() {
            return reader.integer().map(|number| self.solutions.push(number));
        }
        reader.map(|reader, key| match key {
            b"index" => reader.integer().map(|number| self.solutions.push(number)),
            // Tables have millions of these.
            b"key" | b"speed" => reader.skip(),
            b"value" if reader.at_map() => self.read(reader, depth, spelling),
            _ => spelling.skip(key, reader),
        })
    }
}

/// Drops most repeats from `first` on, for less than sorting costs: a table names each solution
/// many times.
fn thin_out(numbers: &mut Vec<u64>, first: usize) {
    let mut seen = vec![None; (numbers.len() - first).next_power_of_two().min(1 << 14)];
    let (mask, mut kept) = (seen.len() - 1, first);
    for at in first..numbers.len() {
        let number = numbers[at];
        if seen[number as usize & mask].replace(number) != Some(number) {
            numbers[kept] = number;
            kept += 1;
        }
    }
    numbers.truncate(kept);
}

fn predicate<'a>(reader: &mut Reader<'a>, depth: usize) -> Result<Processors<'a>> {
    let depth = deeper(depth)?;
    let (mut kind, mut value) = (&b""[..], None);
    reader.map(|reader, key| match key {
        b"type" => reader.string().map(|name| kind = name),
        b"value" => reader.defer().map(|field| value = Some(field)),
        _ => reader.skip(),
    })?;
    let Some(mut value) = value else { return Ok(None) };
    match kind {
        b"Processor" => Ok(Some(vec![value.string()?])),
        b"AMDGPU" => predicate(&mut value, depth),
        b"And" | b"Or" if value.at_array() => {
            let mut parts = Vec::new();
            value.array(|reader| predicate(reader, depth).map(|part| parts.push(part)))?;
            if kind == b"And" {
                return Ok(parts.into_iter().flatten().next());
            }
            Ok(parts.into_iter().collect::<Option<Vec<_>>>().map(|parts| parts.concat()))
        }
        _ => Ok(None),
    }
}

/// The shard stems in hipBLASLt's `TensileLiteLibrary_lazy_Mapping.dat`.
pub fn mapped_stems(data: &[u8]) -> Result<BTreeSet<String>> {
    let mut stems = BTreeSet::new();
    Reader::new(data).pairs(|reader| {
        reader.skip()?;
        reader.string().map(|stem| _ = stems.insert(text(stem)))
    })?;
    Ok(stems)
}

/// The files and kernels that `hipblasltExtOpLibrary.dat` names for `processor`.
pub fn extension_kernels<'a>(data: &'a [u8], processor: &str) -> Result<Vec<(String, &'a [u8])>> {
    let mut kernels = Vec::new();
    let mut entry = |reader: &mut Reader<'a>| {
        let (mut file, mut kernel) = (None, None);
        reader.map(|reader, key| match key {
            b"co_path" => reader.string().map(|path| file = Some(text(path))),
            b"func_name" => reader.string().map(|name| kernel = Some(name)),
            _ => reader.skip(),
        })?;
        kernels.push(file.zip(kernel).ok_or_else(|| damaged("an entry has no file or no kernel"))?);
        Ok(())
    };
    Reader::new(data).map(|reader, name| {
        if name.split(|&byte| byte == b':').next() != Some(processor.as_bytes()) {
            return reader.skip();
        }
        reader.map(|reader, _operation| reader.map(|reader, _type| reader.array(&mut entry)))
    })?;
    Ok(kernels)
}
