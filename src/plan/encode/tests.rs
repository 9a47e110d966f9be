use super::directive;
use crate::OffloadMappingFlags as Flags;
use crate::clause::Directive;
use crate::clause::MapType::{From, To};
use crate::plan::fixture::Fixture;
use crate::plan::merge::tests::merged;

fn flags(fixture: &Fixture, given: &Directive) -> Vec<Flags> {
    let plan = directive(fixture.input(given), merged(fixture, given)).unwrap();
    plan.entries.iter().map(|entry| entry.flags).collect()
}

#[test]
fn a_member_names_the_position_of_its_combined_entry() {
    let (fixture, mut data) = (Fixture::new(), Directive::data());
    let [first, second] = ["first", "second"].map(|name| data.variable(name, fixture.row));
    data.map(From, &first).map(To, &second).map(From, second.field("sum"));
    let member = Flags::FROM | Flags::member_of(1).unwrap();
    assert_eq!(flags(&fixture, &data), [Flags::FROM, Flags::TO, member]);
}

#[test]
fn a_loop_follows_its_array_and_attaches_each_pointee() {
    let (fixture, mut enter) = (Fixture::new().with_mapper(), Directive::enter_data());
    let rows = enter.variable("rows", fixture.rows);
    assert_eq!(flags(&fixture, enter.map(To, &rows)), [Flags::TO, Flags::TO, Flags::ATTACH]);
}
