//! The C++ that instantiates the templates of `native/kernels`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use crate::fit::Fit;
use crate::instruction::Instruction;
use crate::problem::Type;
use crate::solution::{Kernel, Transfer};
use crate::target::Family;

/// The kernel that adds up the parts of a split product.
pub(crate) fn reduction_name(input: Type) -> String {
    format!("gemm_{input}_add_partial_sums")
}

/// A translation unit with these kernels, and with the reduction for a type if one is given.
pub(crate) fn unit(kernels: &[Kernel], reduction: Option<Type>, family: Family) -> Result<String> {
    let headers: BTreeSet<_> =
        kernels.iter().flat_map(|kernel| headers(kernel.instruction)).collect();
    let mut text = "// Written by forgeblas-generator.\n".to_owned();
    text.extend(headers.iter().map(|header| format!("#include \"{header}\"\n")));
    text += "\nnamespace forge::tensile {\n";
    for (number, kernel) in kernels.iter().enumerate() {
        text += &definition(kernel, &format!("Config{number}"), family)
            .with_context(|| kernel.name())?;
    }
    if let Some(input) = reduction {
        text += &format!(
            "\nFORGE_EXPORT FORGE_KERNEL(reduce_threads) void {}(FORGE_ARGS(Arguments) args) {{\n    \
             reduce_partials<{input}, {}>(args);\n}}\n",
            reduction_name(input),
            input.sum_name()
        );
    }
    Ok(text + "\n} // namespace forge::tensile\n")
}

fn headers(instruction: Instruction) -> &'static [&'static str] {
    match instruction {
        Instruction::Fma => &["tiled_gemm.h", "vector_core.h"],
        Instruction::Matrix(_) => &["tiled_gemm.h", "matrix_core.h"],
        Instruction::Wgmma => &["warpgroup_gemm.h"],
    }
}

fn definition(kernel: &Kernel, config: &str, family: Family) -> Result<String> {
    let fit = Fit::of(kernel, family)?;
    let Kernel { kind, instruction, block, wave, cluster, resident, .. } = *kernel;
    let flags = [
        ("transpose_a", kind.transposes.a),
        ("transpose_b", kind.transposes.b),
        ("shared_a_along_k", fit.a.along_k),
        ("shared_b_along_k", fit.b.along_k),
        ("async_copy", kernel.transfer == Transfer::Async),
    ];
    let mut numbers = vec![
        ("block_m", block.m),
        ("block_n", block.n),
        ("wave_m", wave.m),
        ("wave_n", wave.n),
        ("depth", kernel.depth),
        ("stages", kernel.stages),
        ("cluster", cluster),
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

    let mut text = format!(
        "\nstruct {config} {{\n    using Input = {};\n    using Sum = {};\n",
        kind.input,
        kind.input.sum_name()
    );
    text.extend(
        flags.map(|(name, value)| format!("    static constexpr bool {name} = {value};\n")),
    );
    text.extend(
        numbers.iter().map(|(name, value)| format!("    static constexpr int {name} = {value};\n")),
    );

    let (arguments, template) = match instruction {
        Instruction::Fma => ("Arguments", format!("tiled_gemm<{config}, VectorCore<{config}>>")),
        Instruction::Matrix(_) => {
            ("Arguments", format!("tiled_gemm<{config}, MatrixCore<{config}, {instruction}>>"))
        }
        Instruction::Wgmma => ("BulkArguments", format!("warpgroup_gemm<{config}>")),
    };
    let clustered =
        if cluster > 1 { format!(" __cluster_dims__({cluster}, 1, 1)") } else { String::new() };
    Ok(text
        + &format!(
            "}};\nFORGE_EXPORT FORGE_KERNEL_RESIDENT({}, {resident}) void{clustered}\n\
             {}(FORGE_ARGS({arguments}) args) {{\n    {template}(args);\n}}\n",
            fit.threads,
            kernel.name()
        ))
}
