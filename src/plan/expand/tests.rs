use super::{Action, Expanded, Marks, Role, directive};
use crate::clause::{Directive, MapType};
use crate::layout::{LONG, Record};
use crate::plan::data::Motion;
use crate::plan::fixture::Fixture;
use crate::plan::report::Report;

pub(in crate::plan) fn expanded(fixture: &Fixture, given: &Directive) -> Expanded {
    let mut report = Report::new(None);
    let expanded = directive(fixture.input(given), &Vec::from_iter(&given.items), &mut report);
    report.finish().unwrap();
    expanded
}

#[test]
fn a_mapper_on_one_value_is_inlined_and_its_map_type_decays() {
    let (fixture, mut data) = (Fixture::new().with_mapper(), Directive::data());
    let r = data.variable("r", fixture.row);
    let Expanded { root, .. } = expanded(&fixture, data.map(MapType::To, &r));
    assert!(root.actions.is_empty());
    let listed = root.ranges.iter().filter(|range| range.role == Role::Listed);
    let found = Vec::from_iter(listed.map(|range| (range.object.depth, range.request.motion)));
    assert_eq!(found, [(0, Motion::TO), (1, Motion::TO)]);
}

#[test]
fn a_mapper_on_an_array_loops_only_over_the_pointees() {
    let (fixture, mut data) = (Fixture::new().with_mapper(), Directive::data());
    let rows = data.variable("rows", fixture.rows);
    let Expanded { root, .. } = expanded(&fixture, data.map(MapType::ToFrom, &rows));
    assert!(matches!(&root.ranges[..], [whole] if whole.size.as_constant() == Some(4 * 24)));
    let [Action::Loop { count, body, .. }] = &root.actions[..] else { panic!("expected a loop") };
    assert_eq!(*count, 4.into());
    assert!(matches!(&body.ranges[..], [pointee] if pointee.object.depth == 1));
}

#[test]
fn a_struct_in_no_clause_is_mapped_implicitly() {
    let (fixture, mut target) = (Fixture::new(), Directive::target());
    target.variable("r", fixture.row);
    let Expanded { root, variables, .. } = expanded(&fixture, &target);
    let request = root.ranges[0].request;
    assert_eq!((request.motion, request.marks), (Motion::TO | Motion::FROM, Marks::IMPLICIT));
    assert!(matches!(&variables[..], [r] if r.translated));
}

#[test]
fn bytes_before_their_struct_have_no_footprint() {
    let (mut fixture, mut data) = (Fixture::new(), Directive::data());
    let tail = fixture.types.array_of(LONG, 0).unwrap();
    let flexible = fixture.types.record(Record::structure("S").field("tail", tail)).unwrap();
    let before = data.variable("s", flexible).field("tail").index(-1);
    let Expanded { footprints, .. } = expanded(&fixture, data.map(MapType::To, before));
    assert!(footprints.iter().flat_map(|each| &each.listed).all(|each| each.bytes.is_empty()));
}
