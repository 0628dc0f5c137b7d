//! Drives `forgeblas-probe`, which runs GEMM calls in a process of its own. A kernel that brings
//! the process down costs one measurement, and nothing else.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::problem::{Kind, Size, Type};
use crate::target::Target;

/// The solution that leaves the choice to the library, and the one that means cuBLAS.
pub(crate) const CHOSEN: &str = "0";
pub(crate) const VENDOR: &str = "vendor";

/// One product, and how it is called.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Job {
    pub(crate) kind: Kind,
    pub(crate) size: Size,
    /// Whether D has the type of the sums.
    pub(crate) wide: bool,
    pub(crate) padding: u32,
    pub(crate) alpha: i32,
    pub(crate) beta: i32,
    /// strided, in-place, pointer-arrays, device-scalars, adjoint, or for gemmt lower or upper.
    pub(crate) call: &'static str,
}

impl Job {
    /// The call that a size is timed with.
    pub(crate) fn timed(kind: Kind, size: Size) -> Self {
        Self {
            kind,
            size,
            wide: false,
            padding: 0,
            alpha: 1,
            beta: size.is_update().into(),
            call: "in-place",
        }
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind: Kind { input, transposes },
            size: Size { m, n, k, batch },
            padding,
            alpha,
            beta,
            call,
            ..
        } = self;
        let output = if self.wide || *input == Type::I8 {
            input.sum_name().to_owned()
        } else {
            input.to_string()
        };
        write!(
            f,
            "{input} {output} {transposes} {m} {n} {k} {batch} {padding} {alpha} {beta} {call}"
        )
    }
}

/// How a job ended.
#[derive(Debug)]
pub(crate) enum Outcome {
    /// The solution does not suit the call.
    Declined,
    Wrong {
        name: String,
    },
    Crashed,
    Right {
        microseconds: f64,
    },
}

pub(crate) struct Probe {
    program: PathBuf,
    library: Option<PathBuf>,
    child: Child,
    answers: BufReader<ChildStdout>,
    pub(crate) target: Target,
    pub(crate) device: String,
}

impl Probe {
    /// Starts `program` on the kernel library in `library`, or else on the installed one.
    pub(crate) fn start(program: &Path, library: Option<&Path>) -> Result<Self> {
        let mut child = Command::new(program)
            .envs(library.map(|folder| ("ROCBLAS_TENSILE_LIBPATH", folder)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let mut answers = BufReader::new(child.stdout.take().context("the probe has no output")?);
        let mut greeting = String::new();
        answers.read_line(&mut greeting)?;
        let Some((target, device)) = greeting.trim().split_once(' ') else {
            drop(child.stdin.take());
            bail!("{} found no device ({})", program.display(), child.wait()?);
        };
        Ok(Self {
            program: program.into(),
            library: library.map(PathBuf::from),
            child,
            answers,
            target: target.parse()?,
            device: device.to_owned(),
        })
    }

    /// None if the probe died, in which case a new one has been started.
    fn ask(&mut self, question: &str) -> Result<Option<String>> {
        let questions = self.child.stdin.as_mut().context("the probe has no input")?;
        let mut answer = String::new();
        if questions.write_all(format!("{question}\n").as_bytes()).is_ok()
            && self.answers.read_line(&mut answer)? > 0
        {
            return Ok(Some(answer));
        }
        *self = Self::start(&self.program, self.library.as_deref())?;
        Ok(None)
    }

    /// The indices of the solutions for a type, the fallback's among them.
    pub(crate) fn solutions(&mut self, input: Type) -> Result<Vec<u32>> {
        let answer = self
            .ask(&format!("list {input}"))?
            .context("the probe died while listing solutions")?;
        Ok(answer.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    }

    /// Checks a job's result and, for about `milliseconds`, times it.
    pub(crate) fn run(
        &mut self,
        job: Job,
        solution: impl fmt::Display,
        milliseconds: f64,
    ) -> Result<Outcome> {
        let Some(answer) = self.ask(&format!("run {solution} {milliseconds} {job}"))? else {
            return Ok(Outcome::Crashed);
        };
        Ok(match *answer.split_whitespace().collect::<Vec<_>>() {
            ["declined"] => Outcome::Declined,
            ["wrong", name] => Outcome::Wrong { name: name.to_owned() },
            ["right", _, time] => Outcome::Right { microseconds: time.parse()? },
            _ => bail!("the probe answered `{}`", answer.trim()),
        })
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        // It ends when its input does.
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}
