//! Reads Chrome's trace format an event at a time, so that a file of any size fits.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::summary::{Span, Summary, Tally};

pub(super) fn summarize(path: &Path) -> Result<Summary> {
    let name = path.display();
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| format!("cannot open {name}"))?)
    };
    let mut reader = BufReader::with_capacity(1 << 16, source);
    match reader.fill_buf().with_context(|| format!("cannot read {name}"))? {
        [] => {
            bail!("{name} is empty; a trace is written when its program stops it or exits normally")
        }
        [0x1f, 0x8b, ..] => bail!("{name} is compressed; try `gzip -dc FILE | gfxforge trace -`"),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("{name} is UTF-16; save it as UTF-8"),
        [0xef, 0xbb, 0xbf, ..] => reader.consume(3),
        _ => {}
    }

    let mut tally = Tally::default();
    let mut json = serde_json::Deserializer::from_reader(reader);
    match json.deserialize_any(Document(&mut tally)).and_then(|()| json.end()) {
        Ok(()) => Ok(tally.summary()),
        Err(error) if error.is_io() => bail!("cannot read {name}: {error}"),
        Err(error) if error.is_eof() => bail!("{name} is cut short: {error}"),
        Err(error) => bail!("{name} is not a Chrome trace: {error}"),
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an event")]
struct Event {
    ph: Option<String>,
    cat: Option<String>,
    name: Option<String>,
    ts: Option<f64>,
    dur: Option<f64>,
    args: Option<Amounts>,
}

/// Other tools may use these names for other things.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an event's arguments")]
struct Amounts {
    flops: Value,
    bytes: Value,
}

/// A whole file: an object with `traceEvents`, or those events alone.
struct Document<'a>(&'a mut Tally);

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with `traceEvents`, or a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, events: A) -> Result<(), A::Error> {
        Events(self.0).visit_seq(events)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut has_events = false;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "traceEvents" => {
                    map.next_value_seed(Events(self.0))?;
                    has_events = true;
                }
                "otherData" => {
                    let other: Value = map.next_value()?;
                    self.0.dropped_events = other["dropped_events"].as_u64().unwrap_or(0);
                    self.0.lost_events = other["lost_events"].as_u64().unwrap_or(0);
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if has_events { Ok(()) } else { Err(Error::missing_field("traceEvents")) }
    }
}

struct Events<'a>(&'a mut Tally);

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element::<Event>()? {
            match event.ph.as_deref() {
                Some("X") => self.0.add(span(event).map_err(Error::custom)?),
                Some(_) => {}
                None => return Err(Error::missing_field("ph")),
            }
        }
        Ok(())
    }
}

fn span(event: Event) -> Result<Span, &'static str> {
    let (Some(name), Some(start), Some(duration)) = (event.name, event.ts, event.dur) else {
        return Err("an \"X\" event needs a `name`, a `ts` and a `dur`");
    };
    if duration < 0.0 {
        return Err("an event has a negative `dur`");
    }
    let Amounts { flops, bytes } = event.args.unwrap_or_default();
    let category = event.cat.unwrap_or_default();
    Ok(Span { category, name, start, duration, flops: flops.as_f64(), bytes: bytes.as_f64() })
}
