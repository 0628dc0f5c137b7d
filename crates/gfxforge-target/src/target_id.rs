//! AMD target IDs: a processor and the state of its features.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::processor::Processor;

/// A target ID such as `gfx90a:sramecc+:xnack-`. A feature that is `None` is unstated: "any".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    /// The GPU or generic family.
    pub processor: Processor,
    /// Whether the GPU's on-chip memory is error-corrected.
    pub sramecc: Option<bool>,
    /// Whether the GPU retries after a page fault.
    pub xnack: Option<bool>,
}

impl TargetId {
    /// Whether code built for this ID runs on `device`: the processor fits, and each feature that
    /// the code states has that value on the device.
    pub fn runs_on(self, device: Self) -> bool {
        let fits = |code: Option<bool>, device| code.is_none() || code == device;
        self.processor.runs_on(device.processor)
            && fits(self.sramecc, device.sramecc)
            && fits(self.xnack, device.xnack)
    }

    /// Every way of stating the features that this ID leaves open, the default mode first:
    /// `xnack` off and `sramecc` on.
    pub fn modes(self) -> Vec<Self> {
        let values = |stated: Option<bool>, exists: bool, default: bool| match stated {
            None if exists => vec![Some(default), Some(!default)],
            _ => vec![stated],
        };
        let mut modes = Vec::new();
        for xnack in values(self.xnack, self.processor.has_xnack(), false) {
            for sramecc in values(self.sramecc, self.processor.has_sramecc(), true) {
                modes.push(Self { processor: self.processor, sramecc, xnack });
            }
        }
        modes
    }

    /// Whether one bundle can hold both: for one processor, it cannot mix "any" with a stated value.
    pub fn can_share_bundle_with(self, other: Self) -> bool {
        self.processor != other.processor
            || (self.xnack.is_some() == other.xnack.is_some()
                && self.sramecc.is_some() == other.sramecc.is_some())
    }

    /// The spelling in Tensile's file names, with a dash for each colon: `gfx90a-xnack+`.
    pub fn file_name(self) -> String {
        self.to_string().replace(':', "-")
    }

    fn set_feature(&mut self, feature: &str, text: &str) -> Result<(), ParseError> {
        let processor = self.processor;
        let name = feature.trim_end_matches(['+', '-']);
        let sign = &feature[name.len()..];
        let respelled =
            |name: &str| Some(format!("{processor}:{name}{}", if sign == "+" { '+' } else { '-' }));
        let (slot, exists) = match name {
            "xnack" => (&mut self.xnack, processor.has_xnack()),
            "sramecc" => (&mut self.sramecc, processor.has_sramecc()),
            _ => {
                let meant = if name.starts_with(['s', 'e']) { "sramecc" } else { "xnack" };
                let problem = format!("unknown feature `{name}` in target `{text}`");
                return Err(ParseError::new(problem, respelled(meant)));
            }
        };
        if !exists {
            let problem = format!("{processor} has no `{name}` feature, in target `{text}`");
            return Err(ParseError::new(problem, Some(processor.to_string())));
        }
        if sign.len() != 1 {
            let problem = format!("`{name}` needs one `+` or `-` in target `{text}`");
            return Err(ParseError::new(problem, respelled(name)));
        }
        if slot.replace(sign == "+").is_some() {
            return Err(ParseError::new(format!("target `{text}` states `{name}` twice"), None));
        }
        Ok(())
    }
}

impl From<Processor> for TargetId {
    fn from(processor: Processor) -> Self {
        Self { processor, sramecc: None, xnack: None }
    }
}

impl FromStr for TargetId {
    type Err = ParseError;

    /// Takes either letter case, and the features in any order.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        let mut parts = lower.split(':');
        let processor = parts.next().unwrap_or_default().parse::<Processor>().map_err(|error| {
            let with_colons = lower.replace("-xnack", ":xnack").replace("-sramecc", ":sramecc");
            let from_file_name = (with_colons != lower).then_some(with_colons);
            ParseError::new(error.problem, from_file_name.or(error.suggestion))
        })?;
        let mut id = Self::from(processor);
        parts.try_for_each(|feature| id.set_feature(feature, text))?;
        Ok(id)
    }
}

impl fmt::Display for TargetId {
    /// The canonical form: lower case, features in alphabetical order.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.name().to_owned();
        for (name, value) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if let Some(on) = value {
                text.extend([name, if on { "+" } else { "-" }]);
            }
        }
        f.pad(&text)
    }
}
