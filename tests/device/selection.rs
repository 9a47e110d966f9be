//! Device trait lists.

use omp_map::ErrorCode;
use omp_map::device::{Device, Selection};
use proptest::prelude::*;

/// Three NVIDIA GPUs, two AMD GPUs and a host-plugin device.
fn devices() -> Vec<Device> {
    let archs = ["sm_80", "sm_90", "sm_90", "gfx90a", "gfx942", "host"];
    let device = |(index, arch): (usize, &str)| {
        Device::new(format!("dev-{index}"), arch.parse().unwrap(), &target_lexicon::HOST)
    };
    archs.into_iter().enumerate().map(device).collect()
}

fn matches(text: &str) -> Vec<usize> {
    let selection: Selection = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
    selection.matches(&devices())
}

#[test]
fn lists_match_their_devices() {
    let table: &[(&str, &[usize])] = &[
        ("", &[]),
        (" \t\r\n", &[]),
        ("*", &[0, 1, 2, 3, 4, 5]),
        ("4, 1,4 ,", &[1, 4]),
        ("6, 99999999999999999999999999", &[]),
        ("uid(dev-3)", &[3]),
        ("uid(DEV-3)", &[]),
        (" ! uid ( dev-0 ) && !uid(dev-1)", &[2, 3, 4, 5]),
        ("uid(dev-5) || uid(dev-0) || uid(none)", &[0, 5]),
        ("!(vendor(amd) || kind(cpu))", &[0, 1, 2]),
        ("(vendor(amd) || arch(sm_80)) && !arch(gfx942)", &[0, 3]),
        ("KIND(GPU)", &[0, 1, 2, 3, 4]),
        ("kind(any) && kind(nohost)", &[0, 1, 2, 3, 4, 5]),
        ("kind(host), kind(fpga)", &[]),
        ("arch(nvptx64)", &[0, 1, 2]),
        ("arch(amdgcn)[1]", &[4]),
        ("vendor(amd)[2]", &[]),
        ("!kind(gpu)[0]", &[1, 2, 3, 4, 5]),
        ("(!vendor(nvidia))[0]", &[3]),
        ("kind(gpu)[1:2]", &[1, 2]),
        ("kind(gpu)[0:2:3]", &[0, 3]),
        ("*[1::2]", &[1, 3, 5]),
        ("*[:2], *[5:]", &[0, 1, 5]),
        ("*[2:0]", &[]),
        ("*[1:99999999999999999999:99999999999999999999]", &[1]),
    ];
    for (text, expected) in table {
        assert_eq!(matches(text), *expected, "{text}");
    }
}

#[test]
fn errors_point_at_their_column() {
    let table = [
        (",", 1, "found ','"),
        ("1,,2", 3, "found ','"),
        ("1 2", 3, "expected `,`"),
        ("-1", 1, "found '-'"),
        ("1 && uid(a)", 3, "expected `,`"),
        ("uid(a) && uid(b) || uid(c)", 18, "without brackets"),
        ("uid(a) & uid(b)", 8, "found '&'"),
        ("uid(a) &&", 10, "found the end"),
        ("!!uid(a)", 2, "found '!'"),
        ("uid()", 5, "expected a word"),
        ("uid(é) x", 8, "found 'x'"),
        ("(uid(a)", 8, "expected `)`"),
        ("colour(red)", 1, "`vendor`"),
        ("*[]", 3, "expected a number"),
        ("*[0:1:0]", 7, "stride"),
        ("*[0:1:1:1]", 8, "expected `]`"),
    ];
    for (text, column, part) in table {
        let error = text.parse::<Selection>().expect_err(text);
        assert_eq!(error.code(), ErrorCode::InvalidSelection);
        assert_eq!(error.span().unwrap().column, column, "{text}: {error}");
        assert!(error.message().contains(part), "{text}: {error}");
    }
}

#[test]
fn nesting_is_limited_and_length_is_not() {
    let nested = |depth| format!("{}uid(dev-1){}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(matches(&nested(Selection::MAX_NESTING)), [1]);
    for depth in [Selection::MAX_NESTING + 1, 200_000] {
        assert!(nested(depth).parse::<Selection>().unwrap_err().to_string().contains("nest"));
    }
    assert_eq!(matches(&("kind(gpu) && ".repeat(100_000) + "vendor(amd)")), [3, 4]);
}

/// A text with the devices that it names, worked out while it is built.
type Known = (String, Vec<usize>);

fn selected(known: impl Strategy<Value = Known>) -> impl Strategy<Value = Known> {
    let selector = proptest::option::of((0..4usize, proptest::option::of(0..4usize), 1..4usize));
    (known, selector).prop_map(|((text, found), selector)| {
        let Some((start, length, stride)) = selector else { return (text, found) };
        let picked =
            found.into_iter().skip(start).step_by(stride).take(length.unwrap_or(usize::MAX));
        let length = length.map_or(String::new(), |length| length.to_string());
        (format!("{text}[{start}:{length}:{stride}]"), picked.collect())
    })
}

fn term(operand: impl Strategy<Value = Known>) -> impl Strategy<Value = Known> {
    (selected(operand), any::<bool>()).prop_map(|((text, found), negated)| match negated {
        true => (format!("! {text}"), (0..6).filter(|device| !found.contains(device)).collect()),
        false => (text, found),
    })
}

fn joined(parts: Vec<Known>, separator: &str) -> Known {
    let (texts, found): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let needed = if separator == "&&" { found.len() } else { 1 };
    let votes = |device: &usize| found.iter().filter(|found| found.contains(device)).count();
    (texts.join(separator), (0..6).filter(|device| votes(device) >= needed).collect())
}

fn list() -> impl Strategy<Value = Known> {
    let traits = [
        ("uid(dev-2)", vec![2]),
        ("kind(gpu)", vec![0, 1, 2, 3, 4]),
        ("vendor( amd )", vec![3, 4]),
        ("arch(sm_90)", vec![1, 2]),
    ];
    let leaf =
        proptest::sample::select(traits.map(|(text, found)| (text.to_owned(), found)).to_vec());
    let chain = term(leaf).prop_recursive(4, 24, 3, |chain| {
        let group = chain.prop_map(|(text, found)| (format!("({text})"), found));
        (proptest::collection::vec(term(group), 1..4), prop_oneof![Just("&&"), Just("||")])
            .prop_map(|(terms, join)| joined(terms, join))
    });
    let number = (0..8usize).prop_map(|n| (n.to_string(), if n < 6 { vec![n] } else { vec![] }));
    let item = prop_oneof![number, selected(Just(("*".to_owned(), (0..6).collect()))), chain];
    proptest::collection::vec(item, 0..4).prop_map(|items| joined(items, ","))
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_list_means_what_it_says_and_survives_printing((text, expected) in list()) {
        let selection: Selection = text.parse().unwrap();
        prop_assert_eq!(selection.matches(&devices()), expected);
        prop_assert_eq!(selection.to_string().parse::<Selection>().unwrap(), selection);
    }

    #[test]
    fn a_damaged_list_is_refused_or_survives_printing(
        (text, _) in list(),
        place in any::<proptest::sample::Index>(),
        cut in 0..3usize,
        insert in r"[\]\[(),:*!&|0-9aé ]{0,2}",
    ) {
        let at = place.index(text.len() + 1);
        let damaged = format!("{}{insert}{}", &text[..at], text.get(at + cut..).unwrap_or(""));
        match damaged.parse::<Selection>() {
            Ok(selection) => prop_assert_eq!(selection.to_string().parse::<Selection>().unwrap(), selection),
            Err(error) => prop_assert_eq!(error.code(), ErrorCode::InvalidSelection),
        }
    }
}
