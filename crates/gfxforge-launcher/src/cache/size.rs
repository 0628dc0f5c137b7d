//! Sizes as people write them.

use std::fmt;
use std::str::FromStr;

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A number of bytes. `K`, `M`, `G` and `T` are powers of 1024, with or without `B` or `iB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes = parse_size::Config::new().with_binary().parse_size(text.trim());
        bytes.map(Self).map_err(|_| "write a size such as 500M or 1.5G".to_owned())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() / 10).min(4) {
            0 => write!(formatter, "{} B", self.0),
            power => {
                let number = self.0 as f64 / (1_u64 << (10 * power)) as f64;
                write!(formatter, "{number:.1} {}", UNITS[power as usize])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_prints_and_refuses_the_rest() {
        for (text, bytes) in [("0", 0), ("12 b", 12), ("2k", 2048), ("1.5 GiB", 3 << 29)] {
            assert_eq!(text.parse(), Ok(Size(bytes)));
            assert_eq!(Size(bytes).to_string().parse(), Ok(Size(bytes)));
        }
        for text in ["", "G", "-1G", "5X", "1e30T", "nan", "5é"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
