//! The AMD GPUs. A new one is one row here.
//!
//! Machine numbers, features and generic families are those of LLVM 23. Classes are those of
//! TheRock's list of targets, and releases those of the HIP runtime's table of processors.

use crate::hip::HipRelease;

/// Which of the `xnack` and `sramecc` features a processor has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Features {
    Plain,
    Xnack,
    Ecc,
    Both,
}

/// Processors that have the same matrix instructions and wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Architecture {
    /// gfx6 to gfx9, without matrix cores.
    Gcn,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx94x and gfx950.
    Cdna3,
    /// gfx10, without matrix cores.
    Rdna,
    /// gfx110x and gfx115x.
    Rdna3,
    /// gfx120x.
    Rdna4,
    /// Waves of 32, and matrix instructions that differ from all of the above.
    Later,
}

/// The word by which TheRock's family names take a processor in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    /// It is in none of those families.
    Other,
    Dcgpu,
    Dgpu,
    Igpu,
}

pub(crate) struct Row {
    pub(crate) name: &'static str,
    /// The low byte of a code object's `e_flags`.
    pub(crate) machine: u8,
    pub(crate) features: Features,
    pub(crate) architecture: Architecture,
    /// The generic processor whose code it also runs, or nothing.
    pub(crate) generic: &'static str,
    /// No HIP release before this one knows it.
    pub(crate) since: HipRelease,
    pub(crate) class: Class,
    /// What it is sold as, in lower case and with spaces between.
    pub(crate) products: &'static str,
}

macro_rules! rows {
    ($($name:literal $machine:literal $features:ident $architecture:ident $generic:literal
       ($major:literal, $minor:literal) $class:ident $products:literal)*) => {
        &[$(Row {
            name: $name,
            machine: $machine,
            features: Features::$features,
            architecture: Architecture::$architecture,
            generic: $generic,
            since: HipRelease::new($major, $minor),
            class: Class::$class,
            products: $products,
        }),*]
    };
}

/// In the order of the names, the generic processors last. (0, 0) is older than any HIP in use.
pub(crate) const TABLE: &[Row] = rows! {
    "gfx600"          0x20 Plain Gcn   ""                (0, 0) Other ""
    "gfx601"          0x21 Plain Gcn   ""                (0, 0) Other ""
    "gfx602"          0x3a Plain Gcn   ""                (0, 0) Other ""
    "gfx700"          0x22 Plain Gcn   ""                (0, 0) Other ""
    "gfx701"          0x23 Plain Gcn   ""                (0, 0) Other ""
    "gfx702"          0x24 Plain Gcn   ""                (0, 0) Other ""
    "gfx703"          0x25 Plain Gcn   ""                (0, 0) Other ""
    "gfx704"          0x26 Plain Gcn   ""                (0, 0) Other ""
    "gfx705"          0x3b Plain Gcn   ""                (0, 0) Other ""
    "gfx801"          0x28 Xnack Gcn   ""                (0, 0) Other ""
    "gfx802"          0x29 Plain Gcn   ""                (0, 0) Other ""
    "gfx803"          0x2a Plain Gcn   ""                (0, 0) Other "mi6 mi8 rx470 rx480 rx570 rx580 rx590"
    "gfx805"          0x3c Plain Gcn   ""                (0, 0) Other ""
    "gfx810"          0x2b Xnack Gcn   ""                (0, 0) Other ""
    "gfx900"          0x2c Xnack Gcn   "gfx9-generic"    (0, 0) Dgpu  "mi25 rxvega56 rxvega64"
    "gfx902"          0x2d Xnack Gcn   "gfx9-generic"    (0, 0) Other ""
    "gfx904"          0x2e Xnack Gcn   "gfx9-generic"    (0, 0) Other ""
    "gfx906"          0x2f Both  Gcn   "gfx9-generic"    (0, 0) Dgpu  "mi50 mi60 vii"
    "gfx908"          0x30 Both  Cdna1 ""                (0, 0) Dcgpu "mi100"
    "gfx909"          0x31 Xnack Gcn   "gfx9-generic"    (0, 0) Other ""
    "gfx90a"          0x3f Both  Cdna2 ""                (0, 0) Dcgpu "mi200 mi210 mi250 mi250x"
    "gfx90c"          0x32 Xnack Gcn   "gfx9-generic"    (0, 0) Igpu  ""
    "gfx940"          0x40 Both  Cdna3 ""                (5, 7) Other ""
    "gfx941"          0x4b Both  Cdna3 ""                (5, 7) Other ""
    "gfx942"          0x4c Both  Cdna3 "gfx9-4-generic"  (5, 7) Dcgpu "mi300 mi300a mi300x mi308x mi325 mi325x"
    "gfx950"          0x4f Both  Cdna3 "gfx9-4-generic"  (6, 4) Dcgpu "mi350 mi350x mi355 mi355x"
    "gfx1010"         0x33 Xnack Rdna  "gfx10-1-generic" (0, 0) Dgpu  "rx5600xt rx5700 rx5700xt"
    "gfx1011"         0x34 Xnack Rdna  "gfx10-1-generic" (0, 0) Dgpu  "v520"
    "gfx1012"         0x35 Xnack Rdna  "gfx10-1-generic" (0, 0) Dgpu  "rx5500 rx5500xt"
    "gfx1013"         0x42 Xnack Rdna  "gfx10-1-generic" (0, 0) Other ""
    "gfx1030"         0x36 Plain Rdna  "gfx10-3-generic" (0, 0) Dgpu  "rx6800 rx6800xt rx6900xt rx6950xt w6800 v620"
    "gfx1031"         0x37 Plain Rdna  "gfx10-3-generic" (0, 0) Dgpu  "rx6700 rx6700xt rx6750xt"
    "gfx1032"         0x38 Plain Rdna  "gfx10-3-generic" (0, 0) Dgpu  "rx6600 rx6600xt rx6650xt w6600"
    "gfx1033"         0x39 Plain Rdna  "gfx10-3-generic" (0, 0) Igpu  ""
    "gfx1034"         0x3e Plain Rdna  "gfx10-3-generic" (0, 0) Dgpu  "rx6400 rx6500xt"
    "gfx1035"         0x3d Plain Rdna  "gfx10-3-generic" (0, 0) Igpu  "680m"
    "gfx1036"         0x45 Plain Rdna  "gfx10-3-generic" (5, 3) Igpu  ""
    "gfx1100"         0x41 Plain Rdna3 "gfx11-generic"   (5, 3) Dgpu  "rx7900gre rx7900xt rx7900xtx w7800 w7900"
    "gfx1101"         0x46 Plain Rdna3 "gfx11-generic"   (5, 3) Dgpu  "rx7700xt rx7800xt w7700 v710"
    "gfx1102"         0x47 Plain Rdna3 "gfx11-generic"   (5, 3) Dgpu  "rx7600 rx7600xt rx7700s w7500 w7600"
    "gfx1103"         0x44 Plain Rdna3 "gfx11-generic"   (5, 3) Igpu  "760m 780m"
    "gfx1150"         0x43 Plain Rdna3 "gfx11-generic"   (6, 0) Igpu  "880m 890m"
    "gfx1151"         0x4a Plain Rdna3 "gfx11-generic"   (6, 0) Igpu  "8050s 8060s"
    "gfx1152"         0x55 Plain Rdna3 "gfx11-generic"   (6, 3) Igpu  "840m 860m"
    "gfx1153"         0x58 Plain Rdna3 "gfx11-generic"   (6, 4) Igpu  "820m"
    "gfx1154"         0x57 Plain Rdna3 "gfx11-generic"   (7, 0) Other ""
    "gfx1170"         0x5d Plain Later "gfx11-7-generic" (7, 0) Other ""
    "gfx1171"         0x5e Plain Later "gfx11-7-generic" (7, 0) Other ""
    "gfx1172"         0x5c Plain Later "gfx11-7-generic" (7, 0) Other ""
    "gfx1200"         0x48 Plain Rdna4 "gfx12-generic"   (6, 2) Dgpu  "rx9060 rx9060xt"
    "gfx1201"         0x4e Plain Rdna4 "gfx12-generic"   (6, 2) Dgpu  "rx9070 rx9070xt r9700"
    "gfx1250"         0x49 Ecc   Later "gfx12-5-generic" (7, 0) Dcgpu "mi450 mi450x mi455x"
    "gfx1251"         0x5a Ecc   Later "gfx12-5-generic" (7, 0) Other ""
    "gfx1310"         0x50 Plain Later "gfx13-generic"   (7, 0) Other ""
    "gfx9-generic"    0x51 Xnack Gcn   ""                (6, 3) Other ""
    "gfx9-4-generic"  0x5f Both  Cdna3 ""                (6, 3) Other ""
    "gfx10-1-generic" 0x52 Xnack Rdna  ""                (6, 3) Other ""
    "gfx10-3-generic" 0x53 Plain Rdna  ""                (6, 3) Other ""
    "gfx11-generic"   0x54 Plain Rdna3 ""                (6, 3) Other ""
    "gfx11-7-generic" 0x62 Plain Later ""                (7, 0) Other ""
    "gfx12-generic"   0x59 Plain Rdna4 ""                (6, 3) Other ""
    "gfx12-5-generic" 0x5b Ecc   Later ""                (7, 0) Other ""
    "gfx13-generic"   0x63 Plain Later ""                (7, 0) Other ""
};
