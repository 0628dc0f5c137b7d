//! Answers the stand-in's questions, for all the processes of one command.

use std::collections::BTreeMap;
use std::path::Path;

use gfxforge_inspect::device::KernelNeeds;
use gfxforge_report::Launch;
use gfxforge_target::{HipRelease, Target, TargetId};
use gfxforge_verify::{Code, Finding, Severity};

use crate::code::{DeviceCode, error_for};
use crate::gpu::{Gpu, LARGEST_GRID};
use crate::launch::{self, Shape, spelled};
use crate::misses::Sought;
use crate::protocol::{Answer, HipError, Question};
use crate::record::{Crash, Record};
use crate::source::{self, Binaries, Identity, Source};

type Reply = Result<Answer, HipError>;

/// The magic of the record of a bundle that lies in kpack archives.
const SPLIT_RECORD: u64 = u32::from_le_bytes(*b"HIPK") as u64;
/// The release that a process is told of if its SONAME has no last one.
const NEWEST_HIP: HipRelease = HipRelease::new(7, 0);

/// A file, the offset and split number of a bundle in it, and the GPU and HIP that it is loaded for.
type Registration = (Identity, usize, Option<u32>, Gpu, Option<u32>);

/// A kernel that a process has a handle for.
struct Kernel {
    name: String,
    code: usize,
    needs: KernelNeeds,
    is_hollow: bool,
}

/// A handle is a place in `codes` or `kernels`, counted from 1.
pub(crate) struct Session {
    target: TargetId,
    record: Record,
    codes: Vec<DeviceCode>,
    kernels: Vec<Kernel>,
    variables: u64,
    binaries: Binaries,
    /// Processes that load one library share what was read of it.
    registered: BTreeMap<Registration, u64>,
}

impl Session {
    pub(crate) fn new(target: TargetId) -> Self {
        let (record, codes, kernels, variables, binaries, registered) = Default::default();
        Self { target, record, codes, kernels, variables, binaries, registered }
    }

    /// Those that have asked anything.
    pub(crate) fn processes(&self) -> impl Iterator<Item = i32> {
        self.record.processes.keys().copied()
    }

    pub(crate) fn finish(mut self) -> Record {
        let unused = self.codes.iter().flat_map(DeviceCode::faults_if_unused);
        for finding in unused.filter(|finding| finding.code != Code::NotChecked) {
            let message = format!("{}; this run did not use that code", finding.message);
            self.record.add_once(Finding { message, ..finding }.severity(Severity::Warning));
        }
        self.record
    }

    pub(crate) fn answer(&mut self, question: &Question) -> Reply {
        let gpu = self.gpu_of(question);
        let [first, second, third, ..] = question.numbers;
        let path = || source::path_in(question.process, question.text.as_ref());
        self.record.process(question.process);
        match &*question.verb {
            "register" => return Ok(self.register(question, gpu).into()),
            "load-file" => return self.load_file(question, gpu, &path()),
            "load-memory" => return self.load_memory(question, gpu),
            "unload" => {
                self.code(first).filter(|code| code.is_module).ok_or(HipError::NotFound)?.unload()
            }
            "kernel" => return self.find_kernel(question),
            "variable" => return self.find_variable(question),
            "launch" => self.launch(question)?,
            "describe" => {
                let bytes = launch::attributes(&self.kernel(first)?.needs, gpu);
                return Ok(Answer { value: 0, bytes });
            }
            "occupancy" => {
                return Ok(launch::occupancy(&self.kernel(first)?.needs, gpu, second, third).into());
            }
            "properties" => return Ok(Answer { value: 0, bytes: gpu.properties(first != 0) }),
            "attribute" => {
                let unknown =
                    || self.unmodelled(&format!("hipDeviceGetAttribute for attribute {first}"));
                return gpu.attribute(first).map(Answer::from).ok_or_else(unknown);
            }
            "version" => {
                let last = question.hip_major.and_then(HipRelease::last_with_soname);
                let HipRelease { major, minor } = last.unwrap_or(NEWEST_HIP);
                return Ok(u64::from(major * 10_000_000 + minor * 100_000).into());
            }
            "opened" => self.note_opened(question.process, &path()),
            "absent" => self.note_absent(question.process, gpu, &path(), false),
            "crashed" => {
                let (program, signal) = (question.name(), first as i32);
                self.record.crashes.insert(Crash {
                    may_check_results: second != 0,
                    program,
                    signal,
                });
            }
            "results" => self.record.has_read_results = true,
            "exhausted" => self.record.refused_bytes = Some(first),
            _ => return Err(self.unmodelled(&question.name())),
        }
        Ok(Answer::default())
    }

    fn gpu_of(&mut self, question: &Question) -> Gpu {
        let (target, value) = (self.target, &question.gpu_override);
        Gpu::seen(target, value, &question.xnack).unwrap_or_else(|| {
            self.record.doubt(format!(
                "the program sets HSA_OVERRIDE_GFX_VERSION={value}, which names no GPU of the family of {target}"
            ));
            Gpu { target }
        })
    }

    fn unmodelled(&mut self, what: &str) -> HipError {
        self.record.doubt(format!("the program uses {what}, which is not modelled"));
        HipError::NotSupported
    }

    fn code(&mut self, handle: u64) -> Option<&mut DeviceCode> {
        self.codes.get_mut(handle.checked_sub(1)? as usize)
    }

    fn kernel(&self, handle: u64) -> Result<&Kernel, HipError> {
        let kernel = self.kernels.get(handle.wrapping_sub(1) as usize);
        kernel
            .filter(|kernel| !self.codes[kernel.code].is_unloaded())
            .ok_or(HipError::InvalidHandle)
    }

    fn add_code(&mut self, code: DeviceCode) -> u64 {
        self.codes.push(code);
        self.codes.len() as u64
    }

    fn register(&mut self, question: &Question, gpu: Gpu) -> u64 {
        let ([address, magic, number, ..], major) = (question.numbers, question.hip_major);
        let Some((file, offset)) = self.binaries.at(question.process, address) else {
            let (bytes, whole) = source::copy_from(question, address);
            let (name, source) = ("a fat binary in memory", Source::Copied(whole.map(|()| bytes)));
            return self.add_code(DeviceCode::new(name.to_owned(), source, false, gpu, major));
        };
        let split = (magic == SPLIT_RECORD).then_some(number as u32);
        let key = (file.identity, offset, split, gpu, major);
        if !self.registered.contains_key(&key) {
            let name = file.path.display().to_string();
            let source = Source::Mapped { file, offset, split };
            let handle = self.add_code(DeviceCode::new(name, source, false, gpu, major));
            self.registered.insert(key, handle);
        }
        self.registered[&key]
    }

    fn load_file(&mut self, question: &Question, gpu: Gpu, path: &Path) -> Reply {
        let Some(bytes) = path.is_file().then(|| std::fs::read(path).ok()).flatten() else {
            self.note_absent(question.process, gpu, path, true);
            return Err(HipError::FileNotFound);
        };
        self.record.open(question.process, path.to_owned());
        self.load_module(question, gpu, path, Source::Copied(Ok(bytes)))
    }

    fn load_memory(&mut self, question: &Question, gpu: Gpu) -> Reply {
        let address = question.numbers[0];
        let (bytes, whole) = source::copy_from(question, address);
        let mut opened = self.record.process(question.process).last_opened.iter();
        let from_file =
            opened.find_map(|path| Some((path.clone(), source::file_with(path, &bytes)?)));
        let (path, bytes) = match from_file {
            Some((path, data)) => (path, Ok(data.to_vec())),
            None => {
                let holder = self.binaries.at(question.process, address);
                let path =
                    holder.map_or("a module in memory".into(), |(file, _)| file.path.clone());
                (path, whole.map(|()| bytes))
            }
        };
        self.load_module(question, gpu, &path, Source::Copied(bytes))
    }

    fn load_module(&mut self, question: &Question, gpu: Gpu, path: &Path, source: Source) -> Reply {
        let name = path.display().to_string();
        let mut code = DeviceCode::new(name, source, true, gpu, question.hip_major);
        if let Err(refusal) = code.load() {
            return Err(self.refuse(question.process, Sought::file(path), refusal));
        }
        self.record.process(question.process).misses.find(Sought::file(path));
        Ok(self.add_code(code).into())
    }

    /// A program may offer code for several GPUs in turn. Any other refusal is a fault.
    fn refuse(&mut self, process: i32, sought: Sought, refusal: Vec<Finding>) -> HipError {
        let error = error_for(&refusal);
        match error {
            HipError::NoBinaryForGpu => self.record.process(process).misses.miss(sought, refusal),
            _ => self.record.findings.extend(refusal),
        }
        error
    }

    fn find_kernel(&mut self, question: &Question) -> Reply {
        let ([handle, is_launched, ..], name) = (question.numbers, question.name());
        let (sought, at) = (Sought::Symbol(name.clone()), handle.wrapping_sub(1) as usize);
        let code = self.codes.get_mut(at).ok_or(HipError::InvalidHandle)?;
        let loaded = match code.load() {
            Ok(loaded) => loaded,
            Err(refusal) if is_launched != 0 => {
                let error = error_for(&refusal);
                for finding in refusal {
                    let message = format!("{}, and kernel {name} is launched", finding.message);
                    let symbol = finding.symbol.clone().or_else(|| Some(name.clone()));
                    self.record.add_once(Finding { message, symbol, ..finding });
                }
                return Err(error);
            }
            Err(refusal) => return Err(self.refuse(question.process, sought, refusal)),
        };
        let misses = &mut self.record.processes.entry(question.process).or_default().misses;
        let Some(&needs) = loaded.contents.kernels.get(&name) else {
            let (file, target) = (&code.name, code.gpu.target);
            let message = format!(
                "the program asks for kernel {name}, which the code of {file} for {target} lacks"
            );
            let finding =
                code.finding(Code::MissingKernel, message).symbol(name).severity(Severity::Error);
            if code.is_module {
                misses.miss(sought, vec![finding]);
                return Err(HipError::NotFound);
            }
            // The real runtime aborts here.
            self.record.findings.insert(finding);
            return Err(HipError::InvalidDeviceFunction);
        };
        misses.find(sought);
        let is_hollow = loaded.hollow.contains(&name);
        let handle = loaded.handles.entry(name.clone()).or_insert_with(|| {
            self.kernels.push(Kernel { name, code: at, needs, is_hollow });
            self.kernels.len() as u64
        });
        Ok((*handle).into())
    }

    fn find_variable(&mut self, question: &Question) -> Reply {
        let (name, at) = (question.name(), question.numbers[0].wrapping_sub(1) as usize);
        let sought = Sought::Symbol(name.clone());
        let code = self.codes.get_mut(at).ok_or(HipError::InvalidHandle)?;
        let loaded = match code.load() {
            Ok(loaded) => loaded,
            Err(refusal) => {
                let error = error_for(&refusal);
                self.record.findings.extend(refusal);
                return Err(error);
            }
        };
        let misses = &mut self.record.processes.entry(question.process).or_default().misses;
        let Some(&size) = loaded.contents.variables.get(&name) else {
            let (file, target) = (&code.name, code.gpu.target);
            let message = format!(
                "the program asks for variable {name}, which the code of {file} for {target} lacks"
            );
            let finding = code.finding(Code::UnresolvedSymbol, message).symbol(name);
            if code.is_module {
                misses.miss(sought, vec![finding]);
                return Err(HipError::NotFound);
            }
            self.record.findings.insert(finding);
            return Err(HipError::InvalidSymbol);
        };
        misses.find(sought);
        self.variables += 1;
        let value = *loaded.handles.entry(name).or_insert(self.variables);
        Ok(Answer { value, bytes: size.to_ne_bytes().into() })
    }

    fn launch(&mut self, question: &Question) -> Result<(), HipError> {
        let Ok(kernel) = self.kernel(question.numbers[0]) else {
            // A call that is not modelled may have been meant to give the handle.
            if !self.record.has_doubt() {
                let message = "the program launches a kernel that was never found, or was unloaded";
                let finding = Finding::new(Code::InvalidLaunch, message);
                self.record.findings.insert(finding.target(Target::Amd(self.target)));
            }
            return Err(HipError::InvalidDeviceFunction);
        };
        let (code, shape) = (&self.codes[kernel.code], Shape::new(question.numbers));
        let (name, file, target) = (&kernel.name, &code.name, code.gpu.target);
        let about = |kind, what: String| {
            code.finding(kind, format!("kernel {name} of {file} {what}")).symbol(name)
        };
        let fault = shape.fault(&kernel.needs, code.gpu, question.hip_major).or_else(|| {
            let why = "its stream was destroyed";
            (!question.text.is_empty()).then(|| (HipError::StreamDestroyed, why.to_owned()))
        });
        if let Some((error, why)) = fault {
            let finding =
                about(Code::InvalidLaunch, format!("cannot be launched on {target}: {why}"));
            self.record.add_once(finding);
            return Err(error);
        }
        let mut warnings = Vec::new();
        if shape.is_past_reported_grid() {
            let (grid, most) = (spelled(shape.grid), spelled(LARGEST_GRID));
            let what = format!(
                "has a grid of {grid} blocks; HIP takes that on {target}, but promises only {most}"
            );
            warnings.push(about(Code::InvalidLaunch, what).severity(Severity::Warning));
        }
        if kernel.is_hollow {
            let what =
                format!("is launched, and does nothing on {target}, while it works on another GPU");
            warnings.push(about(Code::HollowKernel, what));
        }
        let launch = Launch {
            kernel: name.clone(),
            file: file.clone(),
            grid: shape.grid,
            block: shape.block,
            shared_bytes: shape.shared_bytes(&kernel.needs),
        };
        warnings.into_iter().for_each(|finding| self.record.add_once(finding));
        self.record.launch(question.process, launch);
        Ok(())
    }

    fn note_opened(&mut self, process: i32, path: &Path) {
        let is_system = ["/proc", "/sys", "/etc"].iter().any(|top| path.starts_with(top));
        if !is_system && path.is_file() {
            // Code counts as found only once it is loaded.
            if is_index(path) {
                self.record.process(process).misses.find(Sought::file(path));
            }
            self.record.open(process, path.to_owned());
        }
    }

    fn note_absent(&mut self, process: i32, gpu: Gpu, path: &Path, is_module: bool) {
        let is_code = path.extension().is_some_and(|end| end == "co" || end == "hsaco");
        if !(is_module || is_code || is_index(path)) {
            return;
        }
        let (sought, file, target) = (Sought::file(path), path.display(), gpu.target);
        let finding = if sought == Sought::Index {
            let message =
                format!("the program finds no Tensile index for {target}: it looks for {file}");
            Finding::new(Code::MissingKernelLibrary, message)
        } else {
            let message = format!("{file} is absent, and the program loads it on {target}");
            Finding::new(Code::MissingKernelFile, message)
        };
        let finding = finding.file(file.to_string()).target(Target::Amd(target));
        self.record.process(process).misses.miss(sought, vec![finding]);
    }
}

fn is_index(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "dat" || end == "yaml" || end == "zlib")
}
