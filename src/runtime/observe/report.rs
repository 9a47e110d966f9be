//! The profile as its reader sees it: a table, and findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::origins;
use super::profile::{Family, Label, Profile, Row, Site, Tally, profile};
use crate::device::Direction;
use crate::tuning::{FINDINGS, NOTABLE_BYTES, NOTABLE_SHARE};

struct Finding {
    bytes: usize,
    text: String,
}

pub fn print_report() {
    let mut text = String::new();
    _ = write_report(&mut text, &profile());
    super::print(&text);
}

fn write_report(out: &mut String, profile: &Profile) -> fmt::Result {
    if profile.0.is_empty() {
        return writeln!(out, "omp-map profile: no directive ran on a device");
    }
    writeln!(out, "omp-map profile, longest first")?;
    write_table(out, profile)?;
    let kinds = [
        (
            "Copied in again, though neither side had changed it. Map it once, outside the loop,\n\
             with `target data` or `target enter data`, and update it only when it changes.",
            needless_copies(profile, Direction::In),
        ),
        (
            "Copied back, though the device had not changed it. Map it `to`, end its mapping with\n\
             `release`, or drop the update.",
            needless_copies(profile, Direction::Back),
        ),
        (
            "Still mapped at exit. Give each `target enter data` its `target exit data`.",
            leaks(profile),
        ),
    ];
    if kinds.iter().all(|(_, findings)| findings.is_empty()) {
        writeln!(out, "\nNo findings.")?;
    }
    for (heading, mut findings) in kinds.into_iter().filter(|(_, findings)| !findings.is_empty()) {
        writeln!(out, "\n{heading}")?;
        findings.sort_by_key(|finding| Reverse(finding.bytes));
        findings.iter().take(FINDINGS).try_for_each(|each| writeln!(out, "  {}", each.text))?;
        if let Some(rest @ [_, ..]) = findings.get(FINDINGS..) {
            let bytes = Size(rest.iter().map(|each| each.bytes).sum());
            writeln!(out, "  and {} more, {bytes} in all", rest.len())?;
        }
    }
    if profile.0.keys().any(|site| matches!(site, Site::Marked(..))) {
        writeln!(out, "\nCompile with -g or -gline-tables-only to see files, lines and names.")?;
    }
    Ok(())
}

/// The place comes last, since nothing says how wide its characters are.
fn write_table(out: &mut String, profile: &Profile) -> fmt::Result {
    let mut line = |[time, calls, sent, sends, received, receipts, kind, place]: [&dyn Display;
                        8]| {
        write!(out, "{time:>10} {calls:>8} {sent:>10} {sends:>9} {received:>10} {receipts:>9}")?;
        writeln!(out, "  {kind:<11} {place}")
    };
    let (transfers, kind) = (&"transfers", &"directive");
    line([&"time (ms)", &"calls", &"copied in", transfers, &"back", transfers, kind, &"where"])?;
    let mut rows: Vec<_> = profile.0.iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.time));
    rows.into_iter().try_for_each(|(site, row)| {
        let [inward, back] = row.traffic;
        line([
            &format!("{:.3}", row.time.as_secs_f64() * 1e3),
            &row.starts.max(row.ends),
            &Size(inward.bytes),
            &inward.transfers,
            &Size(back.bytes),
            &back.transfers,
            &directive(site, row),
            &place(profile, site),
        ])
    })
}

fn directive(site: &Site, row: &Row) -> &'static str {
    let (Site::At(_, family) | Site::Marked(_, family)) = site else { return "any" };
    match (family, row.starts, row.ends) {
        (Family::Launch, ..) => "target",
        (Family::Update, ..) => "update",
        (Family::Data, _, 0) => "enter data",
        (Family::Data, 0, _) => "exit data",
        (Family::Data, ..) => "target data",
    }
}

fn place(profile: &Profile, site: &Site) -> String {
    match (site, profile.0.get(site)) {
        (Site::At(place, _), _) => place.to_string(),
        (Site::Marked(..), Some(row)) => format!("directive {}", row.number),
        _ => "other directives".into(),
    }
}

fn needless_copies(profile: &Profile, direction: Direction) -> Vec<Finding> {
    let moved: usize = profile.0.values().flat_map(|row| row.traffic).map(|it| it.bytes).sum();
    let notable = NOTABLE_BYTES.max(moved / NOTABLE_SHARE);
    let mut findings = Vec::new();
    for (site, row) in &profile.0 {
        for (label, tally) in &row.items[direction as usize] {
            let Tally { copies, unchanged, unchanged_bytes: bytes, is_habit } = *tally;
            let is_mostly = 2 * unchanged >= copies;
            let is_needless = match direction {
                Direction::In => is_habit && is_mostly,
                Direction::Back if directive(site, row) == "update" => 2 * unchanged > copies,
                // A map type must suit every call.
                Direction::Back => unchanged == copies,
            };
            if is_needless && bytes >= notable {
                let (place, size) = (place(profile, site), Size(bytes));
                let text =
                    format!("{place}: {label}, {unchanged} of {}, {size}", count(copies, "time"));
                findings.push(Finding { bytes, text });
            }
        }
    }
    findings
}

/// `declare target` variables and associated memory have no origin, and so are not among these.
fn leaks(profile: &Profile) -> Vec<Finding> {
    let mut totals = BTreeMap::<_, (usize, usize)>::new();
    origins::for_each(|origin| {
        let key = (profile.site_of(&origin.call), Label::new(&origin.item, origin.bytes.len(), 0));
        let (blocks, bytes) = totals.entry(key).or_default();
        (*blocks, *bytes) = (*blocks + 1, *bytes + origin.bytes.len());
    });
    let finding = |((site, label), (blocks, bytes))| {
        let (place, blocks) = (place(profile, &site), count(blocks, "block"));
        Finding { bytes, text: format!("{place}: {label}, {blocks}, {}", Size(bytes)) }
    };
    totals.into_iter().map(finding).collect()
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "'{text}'"),
            Self::Unnamed { size, .. } => write!(f, "an item of {}", count(*size, "byte")),
        }
    }
}

struct Size(usize);

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let larger = ["KiB", "MiB", "GiB", "TiB"].into_iter().zip([10, 20, 30, 40]);
        f.pad(&match larger.take_while(|(_, shift)| self.0 >> shift > 0).last() {
            Some((unit, shift)) => format!("{:.1} {unit}", self.0 as f64 / (1_u64 << shift) as f64),
            None => format!("{} B", self.0),
        })
    }
}
