use std::fs;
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
