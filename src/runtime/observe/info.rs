//! The lines of `LIBOMPTARGET_INFO`. People search them, so they have libomptarget's words.

use std::fmt::{self, Display, Write};

use super::event::{Action, Call, Change, Content, Event, Parcel, Part};
use super::origins;
use super::switches::{ABSENT, ARGUMENTS, CHANGED, EXISTS, Switches, TABLE, TRANSFERS};
use super::text::{Names, Place};
use crate::abi::MapType;
use crate::bytes::{Bytes, Rows};
use crate::device::Direction;
use crate::environment::{Block, Environment, PERMANENT};
use crate::fault::Name;

/// One item of a directive, as it was passed.
pub struct Argument {
    pub name: Name,
    pub ty: MapType,
    pub size: usize,
}

struct Lines {
    device: usize,
    text: String,
}

impl Lines {
    fn new(device: usize) -> Self {
        Self { device, text: String::new() }
    }

    fn add(&mut self, line: fmt::Arguments<'_>) {
        _ = writeln!(self.text, "omptarget device {} info: {line}", self.device);
    }

    fn print(self) {
        super::print(&self.text);
    }
}

struct Address(usize);

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

/// The dynamic count, and that of `ompx_hold`.
fn counts(block: &Block) -> [String; 2] {
    let text = |count: u32| if count == PERMANENT { "INF".into() } else { count.to_string() };
    [text(block.count.get()), text(block.holds.get())]
}

pub fn print_arguments(call: &Call, arguments: impl FnOnce() -> Vec<Argument>) {
    if !Switches::now().has(ARGUMENTS) {
        return;
    }
    let (mut lines, mut names) = (Lines::new(call.device), Names::default());
    let heading = match call.action {
        // The misspelling is libomptarget's.
        Action::Enter => "Entering OpenMP data region with being_mapper",
        Action::Exit => "Exiting OpenMP data region with end_mapper",
        Action::Update => "Updating data within the OpenMP data region with update_mapper",
        Action::Launch => "Entering OpenMP kernel",
    };
    let (place, arguments) = (Place::brief(call.place.as_ref()), arguments());
    lines.add(format_args!("{heading} at {place} with {} arguments:", arguments.len()));
    for Argument { name, ty, size } in arguments {
        let kind = match (ty.has(MapType::TO), ty.has(MapType::FROM)) {
            _ if ty.has(MapType::ATTACH) && !ty.has(MapType::PRIVATE) => "attach",
            _ if ty.has(MapType::LITERAL) => "firstprivate",
            (true, _) if ty.has(MapType::PRIVATE) => "firstprivate",
            _ if ty.has(MapType::PRIVATE) => "private",
            (true, true) => "tofrom",
            (true, false) => "to",
            (false, true) => "from",
            _ if size > 0 => "alloc",
            _ => "use_address",
        };
        let implicit = if ty.has(MapType::IMPLICIT) { "(implicit)" } else { "" };
        lines.add(format_args!("{kind}({})[{size}] {implicit}", names.item(name)));
    }
    lines.print();
}

pub(super) fn print_events(switches: Switches, device: usize, events: &[Event]) {
    let mut lines = Lines::new(device);
    for event in events {
        match event {
            Event::Made { block, item } if switches.has(CHANGED) => {
                let [base, host, device] =
                    [block.base, block.bytes.begin, block.device].map(Address);
                let (size, [count, holds]) = (block.bytes.len(), counts(block));
                lines.add(format_args!(
                    "Creating new map entry with HstPtrBase={base}, HstPtrBegin={host}, \
                     TgtAllocBegin={device}, TgtPtrBegin={device}, Size={size}, \
                     DynRefCount={count}, HoldRefCount={holds}, Name={item}"
                ));
            }
            Event::Freed { block, item } if switches.has(CHANGED) => {
                let [host, device] = [block.bytes.begin, block.device].map(Address);
                lines.add(format_args!(
                    "Removing map entry with HstPtrBegin={host}, TgtPtrBegin={device}, Size={}, \
                     Name={item}",
                    block.bytes.len()
                ));
            }
            Event::Counted { block, bytes, ty, change, item } if switches.has(EXISTS) => {
                let [host, device] = [bytes.begin, block.translate(bytes.begin)].map(Address);
                let mut counts = counts(block);
                counts[usize::from(ty.has(MapType::HOLD))] += match change {
                    Change::Incremented => " (incremented)",
                    _ if !block.is_uncounted() => " (decremented)",
                    _ if ty.has(MapType::DELETE) => " (reset, delayed deletion)",
                    _ => " (decremented, delayed deletion)",
                };
                let is_implicit = ty.has(MapType::IMPLICIT) && *change == Change::Incremented;
                let (implicit, [count, holds]) =
                    (if is_implicit { " (implicit)" } else { "" }, counts);
                lines.add(format_args!(
                    "Mapping exists{implicit} with HstPtrBegin={host}, TgtPtrBegin={device}, \
                     Size={}, DynRefCount={count}, HoldRefCount={holds}, Name={item}",
                    bytes.len()
                ));
            }
            Event::Absent { item } if switches.has(ABSENT) => {
                lines.add(format_args!("variable {item} does not have a valid device counterpart"));
            }
            Event::Copied(parcel) if switches.has(TRANSFERS) => add_copies(&mut lines, parcel),
            _ => {}
        }
    }
    lines.print();
}

/// A line for each contiguous range, and one for the rows of a strided one.
fn add_copies(lines: &mut Lines, parcel: &Parcel) {
    let mut parts = parcel.parts.clone();
    parts.dedup_by(|later, kept| {
        let follows = (kept.host.count, later.host.count) == (1, 1)
            && (later.host.first.begin, later.device)
                == (kept.host.first.end, kept.device + kept.len());
        if follows {
            kept.host = Rows::one(Bytes { end: later.host.first.end, ..kept.host.first });
        }
        follows
    });
    for part @ Part { host, device, .. } in parts {
        let item = match parcel.content {
            Content::Pointers => origins::item_at(lines.device, host.first.begin),
            _ => parcel.item.clone(),
        };
        let (host, device) = (Address(host.first.begin), Address(device));
        let route = match parcel.direction {
            Direction::In => format!("host to device, HstPtr={host}, TgtPtr={device}"),
            Direction::Back => format!("device to host, TgtPtr={device}, HstPtr={host}"),
        };
        lines.add(format_args!("Copying data from {route}, Size={}, Name={item}", part.len()));
    }
}

pub fn wants_table() -> bool {
    Switches::now().has(TABLE)
}

pub fn print_table_after(call: &Call, environment: &Environment) {
    let after = format!(" after block at {}", Place::brief(call.place.as_ref()));
    super::print(&table(call.device, environment, &after));
}

/// A device's blocks. Only those that were made under observation have names.
pub fn table(device: usize, environment: &Environment, when: &str) -> String {
    let mut lines = Lines::new(device);
    if environment.blocks.iter().next().is_none() {
        lines.add(format_args!("OpenMP Host-Device pointer mappings table empty"));
        return lines.text;
    }
    lines.add(format_args!("OpenMP Host-Device pointer mappings{when}:"));
    let (host, target) = ("Host Ptr", "Target Ptr");
    lines.add(format_args!("{host:18} {target:18} Size (B) DynRefCount HoldRefCount Declaration"));
    for block in environment.blocks.iter() {
        let (item, [count, holds]) = (origins::item_at(device, block.bytes.begin), counts(block));
        lines.add(format_args!(
            "{} {} {:<8} {count:<11} {holds:<12} {item} at {}",
            Address(block.bytes.begin),
            Address(block.device),
            block.bytes.len(),
            Place::brief(item.place.as_ref())
        ));
    }
    lines.text
}
