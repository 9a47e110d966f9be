use super::{Names, Resolver};
use crate::clause::Directive;
use crate::layout::Scalar;
use crate::plan::data::Term;
use crate::plan::fixture::Fixture;

#[test]
fn members_and_elements_stay_in_one_object() {
    let (fixture, mut data) = (Fixture::new(), Directive::data());
    let place = data.variable("rows", fixture.rows).index(2).field("sum");
    let sum = Resolver::new(fixture.input(&data)).locate(&place, &Names::default()).unwrap();
    assert_eq!((sum.object.depth, sum.offset), (0, (2 * 24 + 16).into()));
    assert_eq!(sum.owner.map(|owner| (owner.ty, owner.offset)), Some((fixture.row, 48.into())));
}

#[test]
fn a_pointer_leads_to_another_object() {
    let (fixture, mut data) = (Fixture::new(), Directive::data());
    let place = data.variable("r", fixture.row).field("values").section(3, 5);
    let mut resolver = Resolver::new(fixture.input(&data));
    let values = resolver.locate(&place, &Names::default()).unwrap();
    assert_eq!((values.offset, values.count()), (24.into(), 5.into()));

    let pointer = resolver.address(values.holders().next().unwrap());
    assert_eq!(pointer.constant, 8);
    let base = &resolver.terms[values.object.base.term.unwrap()];
    assert_eq!(*base, Term::Load(Scalar::Pointer, pointer));
}
