use std::fs;

use gfxforge_archive::{Error, Image, Kind, Unpacker};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::make::{self, Entry};

fn digest(content: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(content)))
}

/// The files of an image's archive.
#[derive(Default, Clone)]
struct Files(Vec<(String, Vec<u8>)>);

impl Files {
    fn put(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.0.retain(|file| file.0 != name);
        self.0.push((name.to_owned(), content.into()));
    }

    fn blob(&mut self, content: impl Into<Vec<u8>>) -> Value {
        let content = content.into();
        let digest = digest(&content);
        self.put(&format!("blobs/{}", digest.replace(':', "/")), content);
        json!({ "digest": digest })
    }

    fn manifest(&mut self, architecture: &str, layers: &[&[Entry]]) -> Value {
        let settings = json!({ "Env": ["A=1", "AB=2"], "WorkingDir": "/app" });
        let config = json!({ "os": "linux", "architecture": architecture, "config": settings });
        let config = self.blob(config.to_string());
        let layers: Vec<_> = layers.iter().map(|l| self.blob(make::gzip(&make::tar(l)))).collect();
        self.blob(json!({ "schemaVersion": 2, "config": config, "layers": layers }).to_string())
    }

    fn index(mut self, manifests: &[Value]) -> Self {
        self.put("oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
        self.put("index.json", json!({ "schemaVersion": 2, "manifests": manifests }).to_string());
        self
    }

    fn tar(&self) -> Vec<u8> {
        make::tar(&Vec::from_iter(self.0.iter().map(|(name, data)| Entry::File(name, data))))
    }
}

fn oci(layers: &[&[Entry]]) -> Files {
    let mut files = Files::default();
    let manifest = files.manifest("amd64", layers);
    files.index(&[manifest])
}

fn saved(layers: &[&[Entry]]) -> Files {
    let mut files = Files::default();
    let names: Vec<_> = (0..layers.len()).map(|at| format!("{at}/layer.tar")).collect();
    names.iter().zip(layers).for_each(|(name, layer)| files.put(name, make::tar(layer)));
    let digests: Vec<_> = files.0.iter().map(|file| digest(&file.1)).collect();
    files.put("c.json", json!({ "rootfs": { "diff_ids": digests } }).to_string());
    files.put("manifest.json", json!([{ "Config": "c.json", "Layers": names }]).to_string());
    files
}

/// The image's settings, and each regular file as `name=content`.
fn flatten(archive: &[u8], choice: &[&str]) -> Result<(Image, Vec<String>), Error> {
    let around = TempDir::new().unwrap();
    let (file, folder) = (around.path().join("image.tar"), around.path().join("root"));
    fs::write(&file, archive).unwrap();
    let image = &Vec::from_iter(choice.iter().map(ToString::to_string));
    let unpacker = Unpacker { is_wanted: &|_, _| true, image, progress: Default::default() };
    let outcome = unpacker.unpack(&file, &folder);
    let entries = WalkDir::new(&folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let line = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&folder).unwrap().display();
        format!("{name}={}", fs::read_to_string(entry.path()).unwrap())
    };
    let files: Vec<_> = entries.filter(|entry| entry.file_type().is_file()).map(line).collect();
    assert!(outcome.is_ok() || files.is_empty());
    assert_eq!(fs::read_dir(around.path()).unwrap().count(), 2);
    let Kind::Image(image) = outcome? else { panic!("it is no image") };
    Ok((image, files))
}

#[test]
fn layers_replace_and_white_out_what_is_below_them() {
    let lower = ["gone", "tree/a", "opaque/old", "opaque/deep/old", "folder/a", "file", "kept"];
    let lower = lower.map(|name| Entry::File(name, b"1"));
    let upper = [
        Entry::File(".wh.gone", b""),
        Entry::File("./.wh.tree", b""),
        Entry::File("opaque/deep/new", b"2"),
        Entry::File("opaque/.wh..wh..opq", b""),
        Entry::File("/folder", b"2"),
        Entry::File("file/a", b"2"),
        Entry::File("own", b"2"),
        Entry::File(".wh.own", b""),
        Entry::HardLink("twin", "kept"),
    ];
    let expected = ["file/a=2", "folder=2", "kept=1", "opaque/deep/new=2", "own=2", "twin=1"];
    for files in [oci(&[&lower, &upper]), saved(&[&lower, &upper])] {
        for archive in [files.tar(), make::zstd(&files.tar())] {
            assert_eq!(flatten(&archive, &[]).unwrap().1, expected);
        }
    }
}

#[test]
fn links_and_whiteouts_stay_inside_the_image() {
    let outside = TempDir::new().unwrap();
    fs::write(outside.path().join("mine"), "").unwrap();
    let links = [Entry::Link("out", outside.path().to_str().unwrap()), Entry::Link("up", "../..")];
    let upper = ["out/.wh.mine", "out/.wh..wh..opq", "out/x", "up/y"].map(|n| Entry::File(n, b""));
    let (_, files) = flatten(&oci(&[&links, &upper]).tar(), &[]).unwrap();
    assert!(files.contains(&"y=".to_owned()) && files.len() == 2, "{files:?}");
    assert!(outside.path().join("mine").exists() && !outside.path().join("x").exists());
    for name in ["../x", ".wh...", "../.wh.image.tar"] {
        flatten(&oci(&[&[Entry::File(name, b"")]]).tar(), &[]).unwrap_err();
    }
    let layer = outside.path().join("layer.tar");
    fs::write(&layer, make::tar(&[Entry::File("secret", b"")])).unwrap();
    let manifest = |name: &str| json!([{ "Layers": [name] }]).to_string();
    let (direct, linked) = (manifest(layer.to_str().unwrap()), manifest("link"));
    for manifest in [direct, linked] {
        let link = Entry::Link("link", layer.to_str().unwrap());
        let archive = make::tar(&[Entry::File("manifest.json", manifest.as_bytes()), link]);
        for archive in [make::gzip(&archive), archive] {
            assert!(flatten(&archive, &[]).unwrap_err().to_string().contains("is missing"));
        }
    }
}

#[test]
fn of_several_platforms_and_names_one_is_chosen_and_the_rest_are_named() {
    let mut files = Files::default();
    let mut manifest = |architecture, name: &str| {
        let mut descriptor = files.manifest(architecture, &[&[Entry::File(name, b"")]]);
        descriptor["annotations"] = json!({ "io.containerd.image.name": format!("hub/{name}") });
        descriptor
    };
    let (arm, amd, second) =
        (manifest("arm64", "a"), manifest("amd64", "b"), manifest("amd64", "c"));
    let attestation = json!({ "digest": digest(b""), "platform": { "os": "unknown" } });
    let nested = files.blob(json!({ "manifests": [arm, attestation, amd] }).to_string());
    let archive = files.index(&[nested, second]).tar();
    let (image, files) = flatten(&archive, &[]).unwrap();
    assert_eq!(files, ["b="]);
    assert_eq!((image.variable("A"), image.working_folder.to_str()), (Some("1"), Some("/app")));
    assert_eq!([image.other_platforms, image.other_images], [["linux/arm64"], ["hub/c"]]);
    assert_eq!(flatten(&archive, &["linux/arm64"]).unwrap().1, ["a="]);
    assert_eq!(flatten(&archive, &["c"]).unwrap().1, ["c="]);
    assert!(flatten(&archive, &["d"]).unwrap_err().to_string().contains("hub/a linux/arm64"));
}

#[test]
fn a_missing_altered_or_newer_part_is_named_and_is_no_damage() {
    let layers: [&[Entry]; 2] = [&[Entry::File("a", b"1")], &[Entry::File("b", b"1")]];
    let refusal = |files: &Files| match flatten(&files.tar(), &[]) {
        Err(Error::Image(why)) => why,
        other => panic!("{other:?}"),
    };
    for whole in [oci(&layers), saved(&layers)] {
        let is_blob = |name: &str| name.starts_with("blobs") || name.ends_with("layer.tar");
        for (name, content) in whole.0.iter().filter(|file| is_blob(&file.0)) {
            let mut files = whole.clone();
            files.put(name, [&content[..content.len() - 1], b"x"].concat());
            assert!(refusal(&files).contains(&format!("{name} was altered")));
            files.0.pop();
            assert_eq!(refusal(&files), format!("{name} is missing"));
        }
    }
    for (name, content, says) in [
        ("oci-layout", r#"{"imageLayoutVersion": "2.0.0"}"#, "version 2.0.0"),
        ("index.json", r#"{"schemaVersion": 3}"#, "schema version 3"),
        ("index.json", "{", "index.json is not understood"),
    ] {
        let mut files = oci(&layers);
        files.put(name, content);
        assert!(refusal(&files).contains(says));
    }
}

#[test]
fn a_platform_that_is_listed_and_was_not_saved_is_not_chosen() {
    let mut files = Files::default();
    let arm = files.manifest("arm64", &[&[Entry::File("a", b"")]]);
    let amd =
        json!({ "digest": digest(b""), "platform": { "os": "linux", "architecture": "amd64" } });
    let archive = files.index(&[amd, arm]).tar();
    let (image, files) = flatten(&archive, &[]).unwrap();
    assert_eq!([files, image.other_platforms], [["a="], ["linux/amd64"]]);
    assert!(flatten(&archive, &["linux/amd64"]).unwrap_err().to_string().contains("is missing"));
}
