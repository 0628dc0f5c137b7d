//! A plan for a thin product compiles its own kernel.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{
    CPU_LIBRARY, ask, copy_of_library, edit, names, sample, scratch, write_script,
};

const THIN: &str = "run 0 0 f32 f32 NN 8 1024 512 1 0 1 1 plan";
const OTHER_THIN: &str = "run 0 0 f32 f32 NN 12 1024 512 1 0 1 1 plan";
const TALL: &str = "run 0 0 f32 f32 NN 1024 8 512 1 0 1 1 plan";

/// A kernel library whose compiler notes each of its runs, and a cache.
struct Setup {
    library: TempDir,
    home: TempDir,
}

impl Setup {
    fn new() -> Self {
        let setup = Self { library: copy_of_library(), home: scratch() };
        let real = CPU_LIBRARY.join("forgeblas-compile");
        write_script(
            &setup.compiler(),
            &format!("echo >>\"$0.runs\"\nexec '{}' \"$@\"", real.display()),
        );
        setup
    }

    fn compiler(&self) -> PathBuf {
        self.library.path().join("forgeblas-compile")
    }

    fn cache(&self) -> PathBuf {
        self.home.path().join("not/yet/there")
    }

    fn runs(&self) -> usize {
        fs::read(self.compiler().with_extension("runs")).map_or(0, |lines| lines.len())
    }

    /// The first word of each answer, and the warnings.
    fn ask(&self, more: &[(&str, &Path)], questions: &[&str]) -> (String, String) {
        let cache = self.cache();
        let own =
            [("ROCBLAS_TENSILE_LIBPATH", self.library.path()), ("FORGEBLAS_CACHE_DIR", &cache)];
        let (answers, warnings) = ask(&[&own, more].concat(), questions);
        (answers.iter().map(|answer| &answer[..5]).collect::<Vec<_>>().join(" "), warnings)
    }
}

fn right(count: usize) -> (String, String) {
    (vec!["right"; count].join(" "), String::new())
}

#[test]
fn a_kernel_is_compiled_once_and_again_only_if_its_file_is_damaged() {
    let setup = Setup::new();
    assert_eq!(setup.ask(&[], &[THIN, OTHER_THIN]), right(2));
    assert_eq!(setup.ask(&[], &[THIN]), right(1));
    assert_eq!(setup.runs(), 1);
    let files = names(&setup.cache(), "");
    assert!(files.len() == 2 && files[0].ends_with(".co"), "{files:?}");

    let object = setup.cache().join(&files[0]);
    let mut bytes = fs::read(&object).unwrap();
    bytes[5000] ^= 1;
    fs::write(&object, bytes).unwrap();
    assert_eq!(setup.ask(&[], &[THIN]), right(1));
    assert_eq!(setup.runs(), 2);
}

#[test]
fn a_cache_entry_of_format_1_is_taken_and_a_newer_one_is_left_alone() {
    let setup = Setup::new();
    assert_eq!(setup.ask(&[], &[THIN]), right(1));
    let object = setup.cache().join(&names(&setup.cache(), ".co")[0]);
    let record = object.with_extension("sum");
    fs::copy(sample("cache/entry.co"), &object).unwrap();
    fs::copy(sample("cache/entry.sum"), &record).unwrap();
    // It is not compiled again, and so the loader gets the sample's stand-in for code.
    assert!(setup.ask(&[], &[THIN]).1.contains(".co: the code object is cut short"));

    edit(&record, "format = 1", "format = 2");
    let stored = || [&object, &record].map(|path| fs::read(path).unwrap());
    let before = stored();
    let (verdict, warning) = setup.ask(&[], &[THIN]);
    assert!(warning.contains(".sum: format 2 is newer than this forgeblas"), "{warning}");
    assert_eq!((verdict.as_str(), setup.runs(), stored()), ("right", 1, before));
}

#[test]
fn the_compiled_kernel_is_the_one_that_runs() {
    let setup = Setup::new();
    edit(&setup.library.path().join("source/output.h"), "alpha_ * sum +", "2 * alpha_ * sum +");
    assert_eq!(setup.ask(&[], &[THIN]).0, "wrong");
}

#[test]
fn nothing_is_compiled_without_need_or_leave() {
    let setup = Setup::new();
    let square = "run 0 0 f32 f32 NN 192 192 192 1 0 1 1 plan";
    let tiny = "run 0 0 f32 f32 NN 8 64 64 1 0 1 1 plan";
    assert_eq!(setup.ask(&[], &[square, tiny, &THIN.replace("plan", "strided")]), right(3));
    assert_eq!(setup.ask(&[("FORGEBLAS_COMPILE", Path::new("0"))], &[THIN]), right(1));
    assert_eq!(setup.runs(), 0);
}

#[test]
fn a_compiler_that_is_absent_or_crashes_leaves_the_prebuilt_kernel_in_use() {
    for (script, reason) in [
        (None, "No such file"),
        (Some("ulimit -c 0; kill -SEGV $$"), "crashed"),
        (Some("echo no such GPU; exit 1"), "failed, see"),
        (Some("echo nonsense >\"$4\""), "cut short or damaged"),
    ] {
        let setup = Setup::new();
        match script {
            Some(script) => write_script(&setup.compiler(), script),
            None => fs::remove_file(setup.compiler()).unwrap(),
        }
        let (verdicts, warnings) = setup.ask(&[], &[THIN, TALL]);
        assert_eq!(verdicts, "right right");
        assert_eq!(warnings.lines().count(), 1, "{warnings}");
        assert!(warnings.contains(reason) && warnings.contains("prebuilt"), "{warnings}");
        assert_eq!(names(&setup.cache(), ""), names(&setup.cache(), ".log"));
    }
}
