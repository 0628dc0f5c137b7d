//! The elements of a JUnit file.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::words::printable;

pub(crate) struct Suite {
    pub(crate) name: String,
    pub(crate) spec: Option<String>,
    pub(crate) cases: Vec<Case>,
}

pub(crate) struct Case {
    pub(crate) class: String,
    pub(crate) name: String,
    pub(crate) seconds: Option<f64>,
    pub(crate) status: Status,
    pub(crate) message: Option<String>,
    /// The finding's code.
    pub(crate) kind: Option<&'static str>,
    pub(crate) body: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Status {
    Passed,
    Failure,
    Error,
    Skipped,
}

type Xml = Writer<Vec<u8>>;

pub(crate) fn write(suites: &[Suite]) -> io::Result<String> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let cases: Vec<&Case> = suites.iter().flat_map(|suite| &suite.cases).collect();
    parent(&mut xml, "testsuites", &totals("gfxforge", &cases), &|xml| {
        suites.iter().try_for_each(|one| suite(xml, one))
    })?;
    String::from_utf8(xml.into_inner()).map(|text| text + "\n").map_err(io::Error::other)
}

fn suite(xml: &mut Xml, suite: &Suite) -> io::Result<()> {
    parent(xml, "testsuite", &totals(&suite.name, &Vec::from_iter(&suite.cases)), &|xml| {
        if let Some(spec) = &suite.spec {
            let property = [("name", "spec".to_owned()), ("value", spec.clone())];
            parent(xml, "properties", &[], &|xml| leaf(xml, "property", &property, ""))?;
        }
        suite.cases.iter().try_for_each(|one| case(xml, one))
    })
}

fn case(xml: &mut Xml, case: &Case) -> io::Result<()> {
    let mut attributes = vec![("name", case.name.clone()), ("classname", case.class.clone())];
    let seconds = case.seconds.filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
    attributes.extend(seconds.map(|seconds| ("time", format!("{:.3}", seconds.abs()))));
    let tag = match case.status {
        Status::Passed if case.body.is_empty() => return leaf(xml, "testcase", &attributes, ""),
        Status::Passed => "system-out",
        Status::Failure => "failure",
        Status::Error => "error",
        Status::Skipped => "skipped",
    };
    let mut details = Vec::from_iter(case.message.clone().map(|message| ("message", message)));
    details.extend(case.kind.map(|kind| ("type", kind.to_owned())));
    parent(xml, "testcase", &attributes, &|xml| leaf(xml, tag, &details, &case.body))
}

fn totals(name: &str, cases: &[&Case]) -> [(&'static str, String); 5] {
    let count = |status| cases.iter().filter(|case| case.status == status).count().to_string();
    [
        ("name", name.to_owned()),
        ("tests", cases.len().to_string()),
        ("skipped", count(Status::Skipped)),
        ("failures", count(Status::Failure)),
        ("errors", count(Status::Error)),
    ]
}

fn parent(
    xml: &mut Xml,
    tag: &str,
    attributes: &[(&str, String)],
    children: &dyn Fn(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    element(xml, tag, attributes).write_inner_content(children).map(drop)
}

fn leaf(xml: &mut Xml, tag: &str, attributes: &[(&str, String)], text: &str) -> io::Result<()> {
    let element = element(xml, tag, attributes);
    let text = Vec::from_iter(text.split('\n').map(printable)).join("\n");
    match &*text {
        "" => element.write_empty().map(drop),
        _ => element.write_text_content(BytesText::new(&text)).map(drop),
    }
}

fn element<'a>(
    xml: &'a mut Xml,
    tag: &'a str,
    attributes: &[(&str, String)],
) -> quick_xml::ElementWriter<'a, Vec<u8>> {
    attributes.iter().fold(xml.create_element(tag), |element, (name, value)| {
        element.with_attribute((*name, &*printable(value)))
    })
}
