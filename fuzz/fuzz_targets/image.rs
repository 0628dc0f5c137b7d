//! A container image. The first byte says which part the rest stands for.

#![no_main]

use std::sync::LazyLock;

use gfxforge_fixtures::Folder;
use gfxforge_verify::{Options, Promise, examine};

const PARTS: [&str; 4] = ["image/manifest.json", "image/config.json", "image/top.tar", CACHE];
const CACHE: &str = "top/etc/ld.so.cache";

static FOLDER: LazyLock<Folder> = LazyLock::new(sound_image);
static SOUND: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| PARTS.map(|name| FOLDER.read(name)));

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("image", seeds), |data: &[u8]| {
    let Some((&choice, content)) = data.split_first() else { return };
    PARTS.iter().zip(&*SOUND).for_each(|(name, sound)| FOLDER.write(name, sound));
    let part = PARTS[usize::from(choice) % PARTS.len()];
    FOLDER.write(part, content);
    if part == CACHE {
        FOLDER.run("tar -b1 -C top -cf image/top.tar etc");
    }
    let promise = Promise { files: vec![FOLDER.path("image")], ..Promise::default() };
    let _ = examine(&[promise], &Options::default());
});

fn sound_image() -> Folder {
    let folder = Folder::default();
    folder.library("base/opt/libx.so.1", "", "-nostdlib");
    folder.library("base/app/liby.so", "", "-nostdlib base/opt/libx.so.1");
    let numbers = [1, 25, 0, 0, 0, 0, 0, 1, 72, 82, 0, 0, 0].map(u32::to_le_bytes);
    let strings = b"libx.so.1\0/opt/libx.so.1\0";
    folder.write(CACHE, [b"glibc-ld.so.cache1.1", numbers.as_flattened(), strings].concat());
    folder.write(PARTS[0], r#"[{"Config":"config.json","Layers":["base.tar","top.tar"]}]"#);
    folder.write(PARTS[1], r#"{"config":{"Env":["LD_LIBRARY_PATH=a:/b"],"WorkingDir":"/opt"}}"#);
    folder.run("tar -C base -cf image/base.tar .");
    folder.run("tar -b1 -C top -cf image/top.tar etc");
    folder
}

fn seeds() -> Vec<Vec<u8>> {
    (0..).zip(&*SOUND).map(|(choice, sound)| [&[choice], &sound[..]].concat()).collect()
}
