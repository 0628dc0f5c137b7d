//! Shapes drawn from a seed: those that the survey reports on, and those that the tuner fits to.

use crate::problem::{Kind, Size, Transposes, Type};

/// SplitMix64, so that a seed gives the same shapes in every release.
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    /// From 0 up to 1.
    fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[(self.fraction() * all.len() as f64) as usize]
    }

    /// A multiple of `unit` from `least` to `most`, with each doubling as likely as the next.
    fn extent(&mut self, least: u32, most: u32, unit: u32) -> u32 {
        let ratio = f64::from(most + unit) / f64::from(least);
        (f64::from(least) * ratio.powf(self.fraction())) as u32 / unit * unit
    }

    fn size(&mut self, most: u32, unit: u32) -> Size {
        let [m, n, k] = [(); 3].map(|()| self.extent(64, most, unit));
        Size::new(m, n, k)
    }
}

/// A kind of work that users bring: one row of the survey.
#[derive(Clone, Copy)]
pub(crate) enum Group {
    /// Any m, n and k from 64 to 8192 that are multiples of this number.
    Random(Type, u32),
    /// A language model's layers, for so few to so many tokens.
    Layers(u32, u32),
    /// The trailing update of a factorization.
    Updates,
    Squares(Type),
}

pub(crate) const GROUPS: [Group; 11] = [
    Group::Random(Type::F32, 8),
    Group::Random(Type::F64, 8),
    Group::Random(Type::F16, 8),
    Group::Random(Type::F32, 1),
    Group::Random(Type::F64, 1),
    Group::Random(Type::F16, 1),
    Group::Layers(1, 32),
    Group::Layers(128, 3000),
    Group::Updates,
    Group::Squares(Type::C32),
    Group::Squares(Type::C64),
];

/// The width, the feed-forward width and the vocabulary of some well-known models.
const MODELS: [[u32; 3]; 6] = [
    [2048, 8192, 128_256],
    [3072, 8192, 32_064],
    [4096, 11_008, 32_000],
    [4096, 14_336, 128_256],
    [5120, 13_824, 32_000],
    [8192, 28_672, 128_256],
];

impl Group {
    pub(crate) fn title(self) -> String {
        match self {
            Self::Random(input, 1) => format!("{input}, any size"),
            Self::Random(input, unit) => format!("{input}, multiples of {unit}"),
            Self::Layers(least, most) => format!("bf16 layers, {least} to {most} tokens"),
            Self::Updates => "f64 updates, k from 32 to 128".to_owned(),
            Self::Squares(input) => format!("complex {}, square", input.real()),
        }
    }

    pub(crate) fn draw(self, dice: &mut Dice) -> (Kind, Size) {
        let [nn, nt, tn, _] = Transposes::ALL;
        let any = dice.pick(&Transposes::ALL);
        let (input, transposes, size) = match self {
            Self::Random(input, unit) => (input, any, dice.size(8192, unit)),
            Self::Layers(least, most) => {
                let [width, inner, words] = dice.pick(&MODELS);
                let [m, k] = dice.pick(&[
                    [3 * width, width],
                    [width, width],
                    [inner, width],
                    [width, inner],
                    [words, width],
                ]);
                (Type::Bf16, tn, Size::new(m, dice.extent(least, most, 1), k))
            }
            Self::Updates => {
                let side = dice.extent(1024, 8192, 8);
                let size = Size::new(side, side, dice.extent(32, 128, 16));
                (Type::F64, dice.pick(&[nn, nt]), size)
            }
            Self::Squares(input) => (input, any, Size::cube(dice.extent(128, 4096, 1))),
        };
        (Kind { input, transposes }, size)
    }
}

/// Sizes of all sorts for one kind of problem. Those that would take long to time are left out.
pub(crate) fn for_tuning(kind: Kind, count: usize) -> Vec<Size> {
    let place = Kind::all().position(|other| other == kind).unwrap_or_default();
    let mut dice = Dice(u64::MAX / 3 + 1_000_003 * place as u64);
    let is_narrow = kind.input.bytes() <= 2;
    let draw = |turn: usize| match turn % 8 {
        0..=2 => dice.size(8192, 8),
        3 | 4 => dice.size(8192, 1),
        5 if turn % 32 == 5 => Size { m: dice.extent(1, 64, 1), ..dice.size(16_384, 64) },
        5 => {
            let [m, k] = [32_768, 16_384].map(|most| dice.extent(1024, most, 256));
            Size::new(m, dice.extent(1, 64, 1), k)
        }
        6 | 7 if is_narrow => {
            let [m, k] = [16_384, 8192].map(|most| dice.extent(1024, most, 256));
            let unit = if kind.transposes.b { 8 } else { 1 };
            Size::new(m, dice.extent(128, 3000, unit), k)
        }
        6 => Size { k: dice.extent(32, 512, 16), ..Size::cube(dice.extent(512, 8192, 8)) },
        _ => Size::cube(dice.extent(128, 2048, 1)),
    };
    let most_products = if is_narrow { 1e11 } else { 1.2e10 };
    let is_quick =
        |size: &Size| size.products() * f64::from(kind.input.real_products()) <= most_products;
    (0..).map(draw).filter(is_quick).take(count).collect()
}
