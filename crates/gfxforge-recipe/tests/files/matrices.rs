//! Expanding matrix files.

use gfxforge_recipe::{Matrix, Result};

use crate::{HEAD, assert_says, folder, load};

fn matrix(text: &str) -> Result<Matrix> {
    let blas = format!(
        "{HEAD}variants = {{ tensile.default = true, note.default = 'x', amdgpu_target = {{}} }}"
    );
    let repository =
        load(&[("blas.toml", &blas), ("solver.toml", &HEAD.replace("blas", "solver"))])?;
    Matrix::load(&folder(&[("matrix.toml", text)]).path().join("matrix.toml"), &repository)
}

fn names(text: &str) -> Vec<String> {
    matrix(text)
        .unwrap_or_else(|error| panic!("{error}"))
        .cells
        .into_iter()
        .map(|cell| cell.name)
        .collect()
}

#[test]
fn the_last_row_varies_fastest_and_excludes_ignore_defaults() {
    let text = "lists.gpus = ['amdgpu_target=GFX906', 'amdgpu_target=gfx90a:xnack+']
        [[matrix]]
        rows = [['+tensile', '~tensile', '*'], ['$gpus']]
        exclude = ['+tensile amdgpu_target=gfx906', '~tensile amdgpu_target=gfx90a']";
    assert_eq!(
        names(text),
        [
            "tensile-gfx90a-xnack_on",
            "no-tensile-gfx906",
            "no-tensile-gfx90a-xnack_on",
            "gfx906",
            "gfx90a-xnack_on"
        ]
    );
    let cell = &matrix(text).unwrap().cells[0];
    assert_eq!([&cell.row, &cell.column], ["+tensile", "gfx90a:xnack+"]);
}

#[test]
fn lists_take_sigils_and_matrices_nest() {
    let text =
        "lists = { compilers = ['hipcc', '$more'], more = ['clang@22'], kinds = ['blas~tensile'] }
        [[matrix]]
        rows = [['solver'], ['$^kinds', { rows = [['$%compilers']], exclude = ['%hipcc'] }]]
        [[cell]]
        spec = 'solver blas'";
    assert_eq!(names(text), ["solver-blas-no-tensile", "solver-clang-22", "solver-blas"]);
}

#[test]
fn a_cell_that_is_asked_for_twice_takes_the_later_expectation() {
    let text = "matrix = [{ rows = [['+tensile', '~tensile']] }]
        cell = [{ spec = '~tensile', name = 'bare', expect = 'missing-exprt' }]";
    assert_eq!(names(text), ["tensile", "bare"]);
    let error = matrix(text).unwrap().check_finding_codes(&["missing-export"]).unwrap_err();
    assert_says(&error, &["matrix.toml:2", "did you mean `missing-export`?"]);
}

#[test]
fn names_are_short_and_unique_whatever_the_order() {
    let long = format!("note={}", "x".repeat(80));
    let mut entries = vec!["note=a+b", "note=a:b", "note=A-B", &long];
    let forward = names(&format!("matrix = [{{ rows = [{entries:?}] }}]"));
    entries.reverse();
    let mut backward = names(&format!("matrix = [{{ rows = [{entries:?}] }}]"));
    backward.reverse();
    assert_eq!(forward, backward);
    assert!(
        forward.iter().all(|name| name.len() <= 60 && !name.contains([':', '+'])),
        "{forward:?}"
    );
}

#[test]
fn waivers_lie_beside_the_matrix_file() {
    let read = matrix("waivers = 'w.toml'\ndeny = ['a', 'b']\ncell = [{ spec = 'blas' }]").unwrap();
    let waivers = read.waivers.unwrap();
    assert_eq!(waivers.value, waivers.place.file.path.with_file_name("w.toml"));
    let denied: Vec<_> = read.deny.iter().map(|code| (code.as_str(), code.place.line())).collect();
    assert_eq!(denied, [("a", 2), ("b", 2)]);
}

#[test]
fn a_bad_matrix_is_refused() {
    let huge = format!("matrix = [{{ rows = {:?} }}]", [["+tensile"; 10]; 30]);
    for (text, advice) in [
        ("", "no cells"),
        ("cell = [{ spec = ' ' }]", "the spec is empty"),
        ("matrix = [{ rows = ['+tensile'] }]", "a row is a list"),
        ("matrix = [{ rows = [[]] }]", "this row is empty"),
        ("matrix = [{ rows = [['~tensle']] }]", "did you mean `tensile`?"),
        ("matrix = [{ rows = [['+tensile'], ['~tensile']] }]", "contradict each other"),
        ("lists.gpus = []\nmatrix = [{ rows = [['$gpu']] }]", "did you mean `gpus`?"),
        ("lists.a = ['$a', '$a']\nmatrix = [{ rows = [['$a']] }]", "splice in itself"),
        ("cell = [{ spec = 'blas', expect = [] }]", "names its finding"),
        ("cell = [{ spec = 'blas', expect = ['a', 'complete'] }]", "names its finding"),
        ("cell = [{ spec = 'blas', expect = 'incomplete' }]", "names its finding"),
        (
            "cell = [{ spec = 'blas' }]\nexpect = [{ when = '+tensile', finding = 'x' }]",
            "no cell satisfies",
        ),
        ("cell = [{ spec = 'blas', name = 'a' }, { spec = 'solver', name = 'A' }]", "two cells"),
        ("cell = [{ spec = 'blas' }]\nci.timeout = 5", "did you mean `timeout_minutes`?"),
        (&huge, "at most 100000 cells"),
    ] {
        assert_says(&matrix(text).unwrap_err(), &["matrix.toml:", advice]);
    }
}
