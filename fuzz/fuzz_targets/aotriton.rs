//! aotriton's packs of kernels.

#![no_main]

use gfxforge_inspect::aotriton::check_pack;

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("aotriton", seeds), |data: &[u8]| {
    if check_pack(data).is_ok() && data.starts_with(b"AKS2") {
        assert!(check_pack(&data[..data.len() - 1]).is_err());
    }
});

fn seeds() -> Vec<Vec<u8>> {
    vec![
        [&b"AKS2"[..], &[0; 12], b"\xfd7zXZ\0", &[0; 24], b"YZ"].concat(),
        [&b"PK\x05\x06"[..], &[0; 16], b"\x02\0hi"].concat(),
    ]
}
