//! No template may hang, exhaust memory or crash the process.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tidemark_template::{Macro, Source};

use crate::{render, render_with};

#[test]
fn endless_recursion_names_the_macro_chain_once() {
    let macros = "{% macro ping() %}{{ pong() }}{% endmacro %}\n{% macro pong() %}{{ ping() }}{% endmacro %}";
    let mut error = render_with(macros, "select\n{{ ping() }}").unwrap_err();
    assert!(error.message.contains("recursion is too deep"), "{error}");
    error.notes.sort();
    assert_eq!(
        error.notes,
        [
            "in macro `shop.ping`, called at macros/shop.sql:2:22",
            "in macro `shop.ping`, called at models/m.sql:2:4",
            "in macro `shop.pong`, called at macros/shop.sql:1:22"
        ]
    );
}

#[test]
fn runaway_templates_stop_with_a_place() {
    for (text, expected) in [
        ("{% set s = 'x' * 9999999 %}{% for _ in range(99999) %}{{ s }}{% endfor %}", "text grew"),
        ("{% set s = 'x' * 9999999 %}{% for _ in range(99999) %}{% do s ~ 1 %}{% endfor %}", "stopped after"),
        (
            "{% set n = namespace(s='x') %}{% for _ in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
            "text grew",
        ),
        ("{{ 'x' * 10 ** 12 }}", "text grew"),
        ("{{ [0] * 10 ** 12 }}", "list grew"),
        ("{{ '%99999999999d' % 1 }}", "too large"),
        ("{{ 9 ** 999 }}", "too large"),
        ("{% set n = namespace() %}{% set n.me = n %}{{ n }}", "contains itself"),
        ("{% set a = [] %}{% do a.append(a) %}{{ tojson(a) }}", "contains itself"),
        ("{% for x in [1] recursive %}{{ loop([x]) }}{% endfor %}", "recursion"),
        (&format!("{{{{ 1{} }}}}", " + 1".repeat(50_000)), "chained"),
        (&format!("{{{{ {}1 }}}}", "-".repeat(50_000)), "chained"),
    ] {
        let error = render(text).unwrap_err();
        assert!(error.message.contains(expected) && error.place.is_some(), "{error}");
    }
}

#[test]
fn very_deep_values_are_compared_and_freed() {
    let text = "{% set n = namespace(a=[], b=[]) %}\
                {% for _ in range(50000) %}{% set n.a = [n.a] %}{% set n.b = {'k': n.b} %}{% endfor %}{{ n.a == n.a[0] }}";
    assert_eq!(render(text).unwrap(), "False");
}

const PIECES: &[&str] = &[
    "{{", "}}", "{%", "%}", "{#", "#}", "-", "'", "\"", "é", "\u{a0}", "\\", "(", ")", "[", "]", ":", ",",
    " ", "\n", "macro m", "endmacro", "raw", "endraw", "for x in", "endfor", "do", "test", "1", "x", "|",
    "+",
];
const VALUES: &[&str] = &[
    "none",
    "missing",
    "0",
    "-1",
    "2 ** 126",
    "-1.5",
    "1e308",
    "''",
    "'é{%'",
    "'%(a'",
    "[]",
    "[1, 'a']",
    "{'a': 1}",
    "set([1])",
    "modules.datetime.datetime.max",
    "modules.datetime.timedelta(-99999999)",
    "api.Relation.create()",
];
const USES: &[&str] = &[
    "A + B",
    "A - B",
    "A * B",
    "A // B",
    "A % B",
    "A ** B",
    "A < B",
    "A in B",
    "A[B]",
    "A[B:C]",
    "'abc'[A:B:C]",
    "A.format(B, C)",
    "A.split(B, C)",
    "A.find(B, C)",
    "A.center(B)",
    "A.strftime(B)",
    "A.insert(B, C)",
    "A.pop(B)",
    "A | round(B)",
    "A | int(B, C)",
    "A | truncate(B)",
    "A | indent(B)",
    "A | batch(B, C)",
    "A | slice(B)",
    "A | sort(B)",
    "A | tojson(B)",
    "range(A, B, C)",
    "modules.re.sub(A, B, C)",
    "modules.datetime.datetime.fromtimestamp(A)",
    "modules.datetime.timedelta(A, B)",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_renders_or_fails_with_a_place(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        let text = pieces.concat();
        let errors = [render(&text).err(), Macro::find_all("shop", &Source::new("m.sql", text)).err()];
        prop_assert!(errors.iter().flatten().all(|error| error.place.is_some()));
    }

    #[test]
    fn any_yaml_is_read_or_fails_with_a_line(text in "[-a1 \n\t:,#&*!<>|'\"%é\\[\\]{}\\\\]{0,16}") {
        let error = tidemark_template::yaml::parse(&text, "a.yml").err();
        prop_assert!(error.is_none_or(|error| error.place.is_some_and(|place| place.line.is_some())));
    }

    #[test]
    fn any_operands_give_a_value_or_an_error(usage in prop::sample::select(USES), values in prop::array::uniform3(prop::sample::select(VALUES))) {
        let [a, b, c] = values;
        let outcome = render(&format!("{{% set A, B, C = {a}, {b}, {c} %}}{{{{ {usage} }}}}"));
        prop_assert!(outcome.err().is_none_or(|error| error.place.is_some() && !error.message.is_empty()));
    }
}
