//! The launcher's command lines. An input is the user's line, then the driver's `-###` answer.

#![no_main]

use gfxforge_fixtures::Folder;
use gfxforge_launcher::fuzzing::{SCRATCH, check};

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("launcher", seeds), |data: &[u8]| {
    let (line, listing) = data.split_at(data.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    check(line, listing);
});

fn seeds() -> Vec<Vec<u8>> {
    let folder = Folder::default();
    folder.write("a.cpp", "");
    let scratch = folder.path("scratch/file").with_file_name("");
    let hip = "clang++-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a";
    let lines = [
        "g++ -g -MD -MP -MQ a$.o -DX=\"1\" -ffile-prefix-map=a=b -c a.cpp".to_owned(),
        "clang++-22 -g -MMD -MT a.o -I. -mllvm -inline-threshold=1 -c a.cpp".to_owned(),
        format!("{hip} --offload-arch=gfx1030 -MD -fdebug-prefix-map=a=b -c a.cpp"),
        format!("{hip} --cuda-device-only -cuid=1 -c a.cpp"),
        format!("{hip} --cuda-device-only --no-gpu-bundle-output -c a.cpp"),
        format!("{hip} -fgpu-rdc -c a.cpp"),
        "hipcc --offload-arch=gfx90a -c a.cpp".to_owned(),
    ];
    let seed = |line: String| {
        let answer = folder.command(&line).arg("-###").env("TMPDIR", &scratch).output().unwrap();
        let listing = String::from_utf8(answer.stderr).unwrap();
        let listing = listing.replace(scratch.to_str().unwrap().trim_end_matches('/'), SCRATCH);
        format!("{line}\n{listing}").into_bytes()
    };
    lines.map(seed).into()
}
