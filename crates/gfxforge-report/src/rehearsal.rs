//! The report of `rehearse`.

use gfxforge_target::Target;
use gfxforge_verify::{Code, FORMAT, FileKind, FileReport, Finding, Report, Verdict, Waived};
use serde::Serialize;

use crate::page::{self, Align, Block, Depth, Fold, Page, Table, Tone};
use crate::words::{count, file_name, number};
use crate::{Detail, Error, Format, Render, findings, junit, sarif, symbols};

const ROWS_SHOWN: usize = 10;

/// What a program did on the stand-in runtime.
#[derive(Debug, Serialize)]
pub struct Rehearsal {
    format: u32,
    /// Whether it would run on that GPU.
    pub verdict: Verdict,
    /// Why the verdict is `unchecked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    target: Target,
    program: String,
    findings: Vec<Finding>,
    waived: Vec<Waived>,
    /// The launches that the runtime would take, in order.
    pub launches: Vec<Launch>,
    /// How often each kernel was launched.
    pub kernels: Vec<LaunchedKernel>,
    /// The files that were opened for reading, sorted.
    pub files: Vec<String>,
}

/// One launch.
#[derive(Debug, Serialize)]
pub struct Launch {
    /// The mangled name.
    pub kernel: String,
    /// The file that holds its code.
    pub file: String,
    /// In blocks.
    pub grid: [u64; 3],
    /// In threads.
    pub block: [u64; 3],
    /// Static and dynamic together.
    pub shared_bytes: u64,
}

/// All the launches of one kernel.
#[derive(Debug, Serialize)]
pub struct LaunchedKernel {
    /// The mangled name.
    pub kernel: String,
    /// The file that holds its code.
    pub file: String,
    /// Their number.
    pub launches: usize,
}

impl Rehearsal {
    /// A rehearsal with the verdict and findings of `judged`, and no launch or file yet.
    pub fn new(program: String, target: Target, judged: Report) -> Self {
        let Report { verdict, findings, waived, .. } = judged;
        let reason = findings.iter().find(|finding| finding.code == Code::NotChecked);
        let error = reason.filter(|_| verdict == Verdict::Unchecked).map(|f| f.message.clone());
        let (format, launches, kernels, files) = (FORMAT, Vec::new(), Vec::new(), Vec::new());
        Self { format, verdict, error, target, program, findings, waived, launches, kernels, files }
    }

    /// For the formats that list findings by file. The program is listed as sound only if all is.
    fn as_report(&self) -> Report {
        let (verdict, path, mut findings) = (self.verdict, &self.program, self.findings.clone());
        findings
            .iter_mut()
            .for_each(|finding| _ = finding.file.get_or_insert_with(|| path.clone()));
        let program =
            FileReport { path: path.clone(), kind: FileKind::Program, ..FileReport::default() };
        let files = Vec::from_iter((verdict == Verdict::Complete).then_some(program));
        Report { verdict, findings, files, ..Report::default() }
    }

    fn page(&self, depth: Depth) -> Page {
        let mut blocks = findings::folds(&self.findings, depth, |one| Some(advice_on(one)));
        blocks.extend(findings::waived(&self.waived, depth));
        let launches: usize = self.kernels.iter().map(|kernel| kernel.launches).sum();
        let kernels = count(self.kernels.len(), "kernel");
        let times = if launches == 1 { "once".to_owned() } else { count(launches, "time") };
        if launches > 0 {
            let title = format!("{kernels}, {times}");
            blocks.push(Block::Fold(Fold::new("launched".into(), title, self.kernel_table(depth))));
        }
        if !self.files.is_empty() {
            let files =
                page::limit(self.files.iter().map(Block::line).collect(), ROWS_SHOWN, depth);
            let title = count(self.files.len(), "file");
            blocks.push(Block::Fold(Fold::new("opened".into(), title, files)));
        }
        blocks.push(Block::line(Tone::Muted.says("no kernel was run, and no result was computed")));
        let (tone, outlook) = match self.verdict {
            Verdict::Complete => (Tone::Good, "has all that it needs"),
            Verdict::Incomplete => (Tone::Bad, "would fail"),
            Verdict::Unchecked => (Tone::Warn, "could not be rehearsed in full"),
        };
        let headline = format!("{} {outlook} on {}", self.program, self.target);
        Page { command: "rehearse", verdict: tone.says(self.verdict.name()), headline, blocks }
    }

    fn kernel_table(&self, depth: Depth) -> Vec<Block> {
        let mut kernels = Vec::from_iter(&self.kernels);
        kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.launches));
        let is_brief = depth == Depth::Brief;
        let hidden = if is_brief { kernels.len().saturating_sub(ROWS_SHOWN) } else { 0 };
        let row = |each: &&LaunchedKernel| {
            let name = if is_brief { symbols::brief } else { symbols::demangle };
            let texts =
                [number(each.launches), name(&each.kernel), file_name(&each.file).to_owned()];
            texts.map(Into::into).into()
        };
        let columns = [("launches", Align::Right), ("kernel", Align::Left), ("in", Align::Left)];
        let rows = kernels[..kernels.len() - hidden].iter().map(row).collect();
        let more = format!("and {} more; --verbose lists all", number(hidden));
        let more = (hidden > 0).then(|| Block::line(Tone::Muted.says(more)));
        [Block::Table(Table::new(&columns, rows))].into_iter().chain(more).collect()
    }
}

/// The advice for an install names options of `verify`, and findings that may be out of reach.
fn advice_on(finding: &Finding) -> &'static str {
    match finding.code {
        Code::NotChecked => {
            "give a command that launches kernels and keeps clear of what is named; a program can \
             tell a rehearsal by GFXFORGE_REHEARSAL"
        }
        Code::MissingKernel | Code::UnresolvedSymbol => {
            "look for a device-side #if that leaves it out, a misspelt name, or code from another \
             build"
        }
        Code::MissingKernelLibrary => "install a kernel library that was built for this GPU",
        Code::MissingKernelFile => "install the file, or mend the path that the program is given",
        code => findings::advice(code),
    }
}

impl Render for Rehearsal {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => crate::json(self),
            Format::Junit => junit::install(&self.as_report()),
            Format::Sarif => sarif::install(&self.as_report(), std::slice::from_ref(&self.program)),
            _ => page::render(format, detail, |depth| self.page(depth)),
        }
    }
}
