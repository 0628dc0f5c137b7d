//! The few tags of an RPM header that say what a package is and needs.

const NAME: u32 = 1000;
const VERSION: u32 = 1001;
const RELEASE: u32 = 1002;
const EPOCH: u32 = 1003;
const ARCHITECTURE: u32 = 1022;
const PROVIDED_NAMES: u32 = 1047;
const REQUIRED_FLAGS: u32 = 1048;
const REQUIRED_NAMES: u32 = 1049;
const REQUIRED_VERSIONS: u32 = 1050;

/// The bits of a requirement's flags.
const SIGNS: [(u32, char); 3] = [(2, '<'), (4, '>'), (8, '=')];

pub(super) struct Header<'a> {
    /// Each entry is a tag, a type, an offset into `data`, and a count.
    index: &'a [[u8; 4]],
    data: &'a [u8],
}

impl<'a> Header<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let entries = u32::from_be_bytes(*bytes.first_chunk()?) as usize;
        let (index, data) = bytes.get(8..)?.split_at_checked(entries.checked_mul(16)?)?;
        Some(Self { index: index.as_chunks().0, data })
    }

    /// The data from a tag's offset on, and how many values it has there.
    fn tag(&self, tag: u32) -> (&'a [u8], usize) {
        let mut entries =
            self.index.as_chunks::<4>().0.iter().map(|entry| entry.map(u32::from_be_bytes));
        let [.., offset, count] = entries.find(|entry| entry[0] == tag).unwrap_or_default();
        (self.data.get(offset as usize..).unwrap_or_default(), count as usize)
    }

    fn strings(&self, tag: u32) -> impl Iterator<Item = String> {
        let (data, count) = self.tag(tag);
        data.split(|&byte| byte == 0)
            .take(count)
            .map(|text| String::from_utf8_lossy(text).into_owned())
    }

    fn numbers(&self, tag: u32) -> impl Iterator<Item = u32> {
        let (data, count) = self.tag(tag);
        data.as_chunks().0.iter().take(count).copied().map(u32::from_be_bytes)
    }

    fn string(&self, tag: u32) -> String {
        self.strings(tag).next().unwrap_or_default()
    }

    pub(super) fn name(&self) -> String {
        self.string(NAME)
    }

    pub(super) fn version(&self) -> String {
        let epoch = self.numbers(EPOCH).next().map(|epoch| format!("{epoch}:")).unwrap_or_default();
        format!("{epoch}{}-{}", self.string(VERSION), self.string(RELEASE))
    }

    pub(super) fn architecture(&self) -> String {
        self.string(ARCHITECTURE)
    }

    pub(super) fn provides(&self) -> Vec<String> {
        self.strings(PROVIDED_NAMES).collect()
    }

    /// Each name, with any bound such as `>=1.2`.
    pub(super) fn requires(&self) -> Vec<(String, Option<String>)> {
        let mut bounds = self.numbers(REQUIRED_FLAGS).zip(self.strings(REQUIRED_VERSIONS)).map(
            |(flags, version)| {
                let sign: String = SIGNS
                    .iter()
                    .filter(|(bit, _)| flags & bit != 0)
                    .map(|(_, sign)| sign)
                    .collect();
                (!version.is_empty()).then(|| sign + &version)
            },
        );
        self.strings(REQUIRED_NAMES).map(|name| (name, bounds.next().flatten())).collect()
    }
}
