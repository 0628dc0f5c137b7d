//! The C++ that instantiates the templates of `native/kernels`.

use std::collections::BTreeSet;
use std::fmt::Display;

use anyhow::{Context, Result};

use crate::fit::Fit;
use crate::instruction::Instruction;
use crate::problem::Type;
use crate::solution::{Body, Kernel, Transfer};
use crate::target::Family;

/// The kernel that adds up the parts of a split product.
pub(crate) fn reduction_name(input: Type) -> String {
    format!("gemm_{input}_add_partial_sums")
}

/// The kernel that makes aligned copies of A and B.
pub(crate) fn realignment_name(input: Type) -> String {
    format!("gemm_{input}_realign")
}

/// A translation unit with these kernels, and with the helpers for a type if one is given.
pub(crate) fn unit(kernels: &[Kernel], helpers: Option<Type>, family: Family) -> Result<String> {
    let mut headers: BTreeSet<_> = kernels.iter().flat_map(headers).copied().collect();
    headers.extend(helpers.map(|_| "helpers.h"));
    let mut text = "// Written by forgeblas-generator.\n".to_owned();
    text.extend(headers.iter().map(|header| format!("#include \"{header}\"\n")));
    text += "\nnamespace forge::tensile {\n";
    for (number, kernel) in kernels.iter().enumerate() {
        text += &definition(kernel, &format!("Config{number}"), family)
            .with_context(|| kernel.symbol())?;
    }
    if let Some(input) = helpers {
        for (name, arguments, template) in [
            (reduction_name(input), "Arguments", "reduce_partials"),
            (realignment_name(input), "RealignArguments", "realign"),
        ] {
            text += &format!(
                "\nFORGE_EXPORT FORGE_KERNEL(helper_threads) void {name}(FORGE_ARGS({arguments}) args) {{\n    \
                 {template}<{input}, {}>(args);\n}}\n",
                input.sum_name()
            );
        }
    }
    Ok(text + "\n} // namespace forge::tensile\n")
}

fn headers(kernel: &Kernel) -> &'static [&'static str] {
    match kernel.instruction {
        Instruction::Fma => &["tiled_gemm.h", "vector_core.h"],
        Instruction::Matrix(_) if kernel.kind.input.is_complex() => {
            &["tiled_gemm.h", "complex_core.h"]
        }
        Instruction::Matrix(_) => &["tiled_gemm.h", "matrix_core.h"],
        Instruction::Wgmma => &["warpgroup_gemm.h"],
    }
}

fn definition(kernel: &Kernel, config: &str, family: Family) -> Result<String> {
    let Kernel { kind, instruction, resident, .. } = *kernel;
    let core = match instruction {
        Instruction::Fma => format!("VectorCore<{config}>"),
        _ if kind.input.is_complex() => format!("ComplexCore<{config}, {instruction}>"),
        _ => format!("MatrixCore<{config}, {instruction}>"),
    };
    let (members, bounds, arguments, template) = match kernel.body() {
        Some(Body { rows, threads }) => (
            constants("int", [("least_rows", rows.start()), ("most_rows", rows.end())]),
            format!("{threads}, 1"),
            "BulkArguments",
            format!("warpgroup_gemm<{config}>"),
        ),
        None => {
            let fit = Fit::of(kernel, family)?;
            let bounds = format!("{}, {resident}", fit.threads);
            let template = format!("tiled_gemm<{config}, {core}>");
            (tiled_members(kernel, &fit, family), bounds, "Arguments", template)
        }
    };
    Ok(format!(
        "\nstruct {config} {{\n    using Input = {};\n    using Sum = {};\n{members}}};\n\
         FORGE_EXPORT FORGE_KERNEL_RESIDENT({bounds}) void\n\
         {}(FORGE_ARGS({arguments}) args) {{\n    {template}(args);\n}}\n",
        kind.input,
        kind.input.sum_name(),
        kernel.symbol()
    ))
}

fn constants<T: Display>(of: &str, all: impl IntoIterator<Item = (&'static str, T)>) -> String {
    let line = |(name, value)| format!("    static constexpr {of} {name} = {value};\n");
    all.into_iter().map(line).collect()
}

fn tiled_members(kernel: &Kernel, fit: &Fit, family: Family) -> String {
    let Kernel { kind, block, wave, .. } = *kernel;
    let steady = kernel.is_steady(family);
    let flags = [
        ("transpose_a", kind.transposes.a),
        ("transpose_b", kind.transposes.b),
        ("shared_a_along_k", fit.a.along_k),
        ("shared_b_along_k", fit.b.along_k),
        ("steady", steady),
        ("async_copy", kernel.transfer == Transfer::Async),
    ];
    let mut numbers = vec![
        ("block_m", block.m),
        ("block_n", block.n),
        ("wave_m", wave.m),
        ("wave_n", wave.n),
        ("depth", kernel.depth),
        ("stages", kernel.stages),
        ("wave_size", family.wave_size()),
        ("threads", fit.threads),
        ("vector_a", fit.a.vector),
        ("vector_b", fit.b.vector),
        ("vector_d", fit.vector_d),
        ("padding_a", fit.a.padding),
        ("padding_b", fit.b.padding),
        ("padding_sums", fit.padding_sums),
        ("slice_n", fit.slice_n),
        ("shared_bytes", fit.shared_bytes),
    ];
    numbers.extend(
        kernel.thread.iter().flat_map(|thread| [("thread_m", thread.m), ("thread_n", thread.n)]),
    );
    let reader = format!(
        "    template <class Tile, bool AlongK, int Width>\n    \
         using Reader = {}<Tile, AlongK, Width, threads>;\n",
        if steady { "SteadyStager" } else { "Stager" }
    );
    constants("bool", flags) + &constants("int", numbers) + &reader
}
