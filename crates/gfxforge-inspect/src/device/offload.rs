//! Device code that lies outside `.hip_fatbin`: that of `-fgpu-rdc` objects, and OpenMP's.

use super::facts::{Bundle, CodeObject, CodeTarget, Query};
use super::{amd, bundle, magic};
use crate::bytes::{Fields, text};
use crate::elf::Elf;
use crate::problem::{Result, damaged, unsupported};

const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const OPENMP: u16 = 1;

/// One image of LLVM's offload binary format.
struct Image<'a> {
    is_openmp: bool,
    target: String,
    payload: &'a [u8],
}

/// What an object file leaves for the link to compile. That is bitcode, so its label must do.
pub(crate) fn of_object(file: &Elf<'_>) -> Option<Bundle> {
    let labelled = |label: &str, size| {
        let target =
            label.parse().map_or_else(|_| CodeTarget::Other(label.into()), CodeTarget::Amd);
        CodeObject::new(target, size)
    };
    let sections = file.section_names_after(magic::BUNDLE).filter(|(id, _)| id.starts_with(b"hip"));
    let old_driver = sections.map(|(id, size)| labelled(bundle::target_id(&text(id)), size));
    gather(images(file).map(|images| {
        // OpenMP's own run-time archives have a member for each GPU, and no program needs them all.
        let hip = images.iter().filter(|image| !image.is_openmp);
        old_driver.chain(hip.map(|image| labelled(&image.target, image.payload.len()))).collect()
    }))
}

/// The code objects that OpenMP's runtime chooses from.
pub(crate) fn of_image(file: &Elf<'_>, query: &Query<'_>) -> Option<Bundle> {
    gather(images(file).map(|images| {
        let openmp = images.iter().filter(|image| image.is_openmp);
        openmp.map(|image| amd::read_labelled(image.payload, &image.target, query)).collect()
    }))
}

fn gather(objects: Result<Vec<CodeObject>>) -> Option<Bundle> {
    match objects {
        Ok(objects) => (!objects.is_empty()).then(|| Bundle { objects, ..Bundle::default() }),
        Err(problem) => Some(Bundle::unreadable(problem.within(".llvm.offloading"))),
    }
}

/// The images that are for AMD GPUs.
fn images<'a>(file: &Elf<'a>) -> Result<Vec<Image<'a>>> {
    let mut rest = file.section(".llvm.offloading").map_or(&[][..], |section| section.data);
    let mut images = Vec::new();
    while let Some(gap) = rest.iter().position(|&byte| byte != 0) {
        rest = &rest[gap..];
        if !rest.starts_with(MAGIC) || rest.u32_at(4) != Some(1) {
            return Err(unsupported("its format is not understood"));
        }
        let binary = rest.u64_at(8).and_then(|size| rest.part(0, size));
        let read = binary.and_then(|binary| Some((binary.len(), image(binary)?)));
        let (size, image) = read.ok_or_else(|| damaged("an image is cut short"))?;
        images.extend(Some(image).filter(|image| image.target.starts_with("gfx")));
        rest = &rest[size..];
    }
    Ok(images)
}

fn image(binary: &[u8]) -> Option<Image<'_>> {
    let entry = binary.tail(binary.u64_at(16)?)?;
    let strings = binary.part(entry.u64_at(8)?, entry.u64_at(16)?.checked_mul(16)?)?;
    let string = |pair: &[u8], at| binary.c_string(pair.u64_at(at)?);
    let pair = strings.chunks(16).find(|pair| string(pair, 0) == Some(b"arch"));
    Some(Image {
        is_openmp: entry.u16_at(2)? == OPENMP,
        target: pair.and_then(|pair| string(pair, 8)).map(text).unwrap_or_default(),
        payload: binary.part(entry.u64_at(24)?, entry.u64_at(32)?)?,
    })
}
