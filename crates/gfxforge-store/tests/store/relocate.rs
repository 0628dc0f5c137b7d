use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use gfxforge_store::Store;

use crate::{install_with, record};

fn compile(source: &str, output: &Path, flags: &[&str]) {
    fs::create_dir_all(output.parent().unwrap()).unwrap();
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    fs::write(&file, source).unwrap();
    let status = Command::new("cc").arg(file.path()).arg("-o").arg(output).args(flags).status();
    assert!(status.unwrap().success());
}

#[test]
fn a_moved_store_still_works() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("first store")).unwrap();
    let library = install_with(&store, record("seven", "", &[]), |staged| {
        compile("int seven() { return 7; }", &staged.join("lib/libseven.so"), &["-shared"]);
    });
    let lib = store.prefix(&library.id).join("lib").display().to_string();
    let app = install_with(&store, record("app", "", &[&library]), |staged| {
        let flags = [&format!("-L{lib}"), "-lseven", &format!("-Wl,-rpath,{lib}:{lib}")];
        compile("int seven(); int main() { return seven(); }", &staged.join("a/b/c/app"), &flags);
        symlink(&lib, staged.join("lib/theirs")).unwrap();
        fs::write(staged.join("lib/app.pc"), format!("libdir={lib}\n")).unwrap();
        fs::write(staged.join("lib/paths.txt"), &lib).unwrap();
    });
    assert_eq!(app.unmovable, ["lib/paths.txt"]);

    let moved = folder.path().join("moved");
    fs::rename(store.root(), &moved).unwrap();
    let prefix = moved.join(app.id.to_string());
    let status = Command::new(prefix.join("a/b/c/app")).env_clear().status().unwrap();
    assert_eq!(status.code(), Some(7));
    assert!(prefix.join("lib/theirs/libseven.so").exists());
    assert_eq!(
        fs::read_to_string(prefix.join("lib/app.pc")).unwrap(),
        format!("libdir=${{pcfiledir}}/../../{}/lib\n", library.id)
    );
}

#[test]
fn a_file_that_is_also_reached_at_another_depth_keeps_the_whole_path() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let prefix = store.prefix(&record("blas", "", &[]).id);
    let blas = install_with(&store, record("blas", "", &[]), |staged| {
        fs::create_dir_all(staged.join("share/blas/cmake")).unwrap();
        for name in ["lib/plain.pc", "share/blas/linked.pc", "share/blas/cmake/config.cmake"] {
            fs::write(staged.join(name), prefix.to_str().unwrap()).unwrap();
        }
        symlink("lib", staged.join("lib64")).unwrap();
        symlink("../share/blas/linked.pc", staged.join("lib/linked.pc")).unwrap();
        symlink(prefix.join("share/blas/cmake"), staged.join("lib/cmake")).unwrap();
    });
    assert_eq!(blas.unmovable, ["share/blas/cmake/config.cmake", "share/blas/linked.pc"]);
}

#[test]
fn the_path_is_found_in_compressed_files() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let prefix = store.prefix(&record("blas", "", &[]).id);
    let blas = install_with(&store, record("blas", "", &[]), |staged| {
        for (name, text) in [("tied", prefix.to_str().unwrap()), ("free", "/usr")] {
            let text = text.repeat(20);
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
            gzip.write_all(text.as_bytes()).unwrap();
            let gzip = gzip.finish().unwrap();
            let file = fs::File::create(staged.join(format!("{name}.zip"))).unwrap();
            let mut zip = zip::ZipWriter::new(file);
            zip.start_file("inner.gz", zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&gzip).unwrap();
            zip.finish().unwrap();
            fs::write(staged.join(format!("{name}.gz")), gzip).unwrap();
        }
    });
    assert_eq!(blas.unmovable, ["tied.gz", "tied.zip"]);
}
