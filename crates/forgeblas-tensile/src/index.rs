//! The index files, in Tensile's lazy layout. Keys that Tensile does not have hold our parameters.

use anyhow::Result;
use rmp::encode;

use crate::cost::Cost;
use crate::fit::Fit;
use crate::logic::{Logic, Row};
use crate::problem::{Kind, Transposes, Type};
use crate::shard::Shard;
use crate::solution::{Solution, Transfer};
use crate::target::Family;
use crate::{candidates, source};

/// `abi_version` of `forge/kernel_library_abi.h`, which also covers the keys written here.
const FORMAT: u32 = 2;

/// What MessagePack can hold, as far as an index needs it.
enum Value {
    Flag(bool),
    Number(u32),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(&'static str, Value)>),
}

use Value::{Flag, List, Number};

fn text(text: impl ToString) -> Value {
    Value::Text(text.to_string())
}

fn map<const N: usize>(entries: [(&'static str, Value); N]) -> Value {
    Value::Map(entries.into())
}

impl Value {
    fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Flag(flag) => encode::write_bool(out, *flag)?,
            Self::Number(number) => _ = encode::write_uint(out, (*number).into())?,
            Self::Text(text) => encode::write_str(out, text)?,
            Self::List(items) => {
                encode::write_array_len(out, items.len().try_into()?)?;
                items.iter().try_for_each(|item| item.encode(out))?;
            }
            Self::Map(entries) => {
                encode::write_map_len(out, entries.len().try_into()?)?;
                for (key, value) in entries {
                    encode::write_str(out, key)?;
                    value.encode(out)?;
                }
            }
        }
        Ok(())
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.encode(&mut out)?;
        Ok(out)
    }
}

fn node(kind: &str, value: Value) -> Value {
    map([("type", text(kind)), ("value", value)])
}

fn rows(kind: &str, rows: impl IntoIterator<Item = (Value, Value)>) -> Value {
    let row = |(predicate, library)| map([("predicate", predicate), ("library", library)]);
    map([("type", text(kind)), ("rows", List(rows.into_iter().map(row).collect()))])
}

/// `TensileLibrary_lazy_<processor>.dat`, which leads to the shards of each type.
pub(crate) fn root(processor: &str, logic: &Logic, shards: &[Shard]) -> Result<Vec<u8>> {
    let by_type = shards.iter().map(|shard| {
        (node("TypesEqual", List(vec![text(shard.input)])), node("Placeholder", text(&shard.stem)))
    });
    let hardware = node("AMDGPU", node("Processor", text(processor)));
    map([
        ("format", Number(FORMAT)),
        ("tuned", Flag(logic.device.is_some())),
        ("solutions", List(Vec::new())),
        ("library", rows("Hardware", [(hardware, rows("Problem", by_type))])),
    ])
    .bytes()
}

/// `<stem>.dat`: the solutions of one code object, and the sizes that lead to them.
pub(crate) fn shard(shard: &Shard, logic: &Logic) -> Result<Vec<u8>> {
    let family = logic.target.family;
    let mut costs = logic.costs();
    let (mut solutions, mut choices) = (Vec::new(), Vec::new());
    for (solution, index) in &shard.solutions {
        solutions.push(map([
            ("name", text(solution.kernel.symbol())),
            ("index", Number(*index)),
            ("sizeMapping", map([("sourceKernel", Flag(false))])),
            ("parameters", parameters(solution, family)?),
        ]));
        if let Some(Cost(coefficients)) = costs.remove(&solution.kernel) {
            let millionths = coefficients.map(|value| Number((value * 1e6).round() as u32));
            choices.push(map([("index", Number(*index)), ("cost", List(millionths.into()))]));
        }
    }
    let operations = Transposes::ALL
        .map(|transposes| (operation(transposes), matching(shard, logic, transposes)));
    let library = map([
        ("type", text("ProblemMap")),
        ("property", map([("type", text("OperationIdentifier"))])),
        ("map", map(operations)),
    ]);
    map([
        ("format", Number(FORMAT)),
        ("solutions", List(solutions)),
        ("library", library),
        ("choices", List(choices)),
        ("reduction", text(source::reduction_name(shard.input))),
        ("realignment", text(source::realignment_name(shard.input))),
        (
            "onDemand",
            List(if shard.is_first { on_demand(shard.input, family)? } else { Vec::new() }),
        ),
    ])
    .bytes()
}

/// Tensile's name for a pair of transposes.
fn operation(transposes: Transposes) -> &'static str {
    match (transposes.a, transposes.b) {
        (false, false) => "Contraction_l_Ailk_Bljk_Cijk_Dijk",
        (false, true) => "Contraction_l_Ailk_Bjlk_Cijk_Dijk",
        (true, false) => "Contraction_l_Alik_Bljk_Cijk_Dijk",
        (true, true) => "Contraction_l_Alik_Bjlk_Cijk_Dijk",
    }
}

/// Sizes that are left to the fallback have no place in Tensile's table, so they get their own.
fn matching(shard: &Shard, logic: &Logic, transposes: Transposes) -> Value {
    let (mut table, mut fallback) = (Vec::new(), Vec::new());
    for &Row { kind, size, solution, .. } in &logic.rows {
        let Some(size) =
            size.filter(|_| kind.input == shard.input && kind.transposes == transposes)
        else {
            continue;
        };
        let key = ("key", List([size.m, size.n, size.batch, size.k].map(Number).into()));
        let aligned =
            ("aligned", Flag(size.is_multiple_of(kind.input.widest_vector(), transposes)));
        match solution.map(|solution| shard.solutions.get(&solution)) {
            Some(Some(index)) => table.push(map([key, aligned, ("index", Number(*index))])),
            None if shard.is_first => fallback.push(map([key, aligned])),
            _ => {}
        }
    }
    let property = |name| map([("type", text(name)), ("index", Number(0))]);
    map([
        ("type", text("Matching")),
        (
            "properties",
            List(["FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize"].map(property).into()),
        ),
        ("distance", text("Ratio")),
        ("table", List(table)),
        ("fallbackTable", List(fallback)),
    ])
}

fn parameters(solution: &Solution, family: Family) -> Result<Value> {
    let kernel = &solution.kernel;
    let fit = Fit::of(kernel, family)?;
    Ok(map([
        ("description", text(format!("{} {solution}", kernel.kind))),
        ("transposeA", Flag(kernel.kind.transposes.a)),
        ("transposeB", Flag(kernel.kind.transposes.b)),
        ("blockM", Number(kernel.block.m)),
        ("blockN", Number(kernel.block.n)),
        ("depth", Number(kernel.depth)),
        ("vectorA", Number(fit.a.vector)),
        ("vectorB", Number(fit.b.vector)),
        ("vectorD", Number(fit.vector_d)),
        ("threads", Number(fit.threads)),
        ("sharedBytes", Number(fit.shared_bytes)),
        ("ringBytes", Number(fit.ring_bytes)),
        ("leastRows", Number(kernel.body().map_or(kernel.block.m, |body| *body.rows.start()))),
        ("split", Number(solution.split)),
        ("bulk", Flag(kernel.transfer == Transfer::Bulk)),
        ("overlaps", Flag(family == Family::Hopper)),
        ("splitsInCluster", Flag(fit.splits_in_cluster)),
        ("cluster", Number(kernel.cluster)),
        ("resident", Number(kernel.resident)),
    ]))
}

fn on_demand(input: Type, family: Family) -> Result<Vec<Value>> {
    let kinds = Transposes::ALL.map(|transposes| Kind { input, transposes });
    let kernels = kinds.into_iter().flat_map(|kind| candidates::on_demand(family, kind));
    kernels
        .map(|kernel| {
            Ok(map([
                ("name", text(kernel.symbol())),
                ("parameters", parameters(&Solution { kernel, split: 1 }, family)?),
                ("source", text(source::unit(&[kernel], None, family)?)),
            ]))
        })
        .collect()
}
