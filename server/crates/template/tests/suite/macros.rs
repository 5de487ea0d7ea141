use tidemark_template::{Args, Library, Macro, Mode, Packages, Scope, Source, value};

use crate::{library, library_of, render, render_in, render_with, scope};

#[test]
fn every_built_in_macro_compiles() {
    let library = Library::empty();
    let errors: Vec<_> = library.macros().filter_map(|found| found.check().err()).collect();
    assert_eq!(errors, []);
    // A file that could not be scanned would be missing altogether.
    for file in fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/macros")).unwrap() {
        let text = fs_err::read_to_string(file.unwrap().path()).unwrap();
        for found in Macro::find_all("dbt", &Source::new("built in", text)).unwrap() {
            assert_eq!(library.find_in("dbt", found.name()).unwrap().source().text(), found.source().text());
        }
    }
}

#[test]
fn arguments_bind_as_in_jinja() {
    let macros = "{% macro m(a: int, b: list[str] = [a]): %}{% do b.append(0) %}{{ a }}{{ b }}{% endmacro %}\
                  {% macro rest(a=1) %}{{ a }}{{ varargs }}{{ kwargs }}{% endmacro %}";
    assert_eq!(render_with(macros, "{{ m(1) }} {{ m(2) }} {{ m(b=[]) }}").unwrap(), "1[1, 0] 2[2, 0] [0]");
    assert_eq!(
        render_with(macros, "{{ rest(missing, 2, z=3) }} {{ rest() }}").unwrap(),
        "(2,){'z': 3} 1(){}"
    );
    for (call, expected) in
        [("m(1, [], 3)", "at most 2"), ("m(c=1)", "no keyword argument `c`"), ("m(1, a=1)", "twice")]
    {
        let error = render_with(macros, &format!("{{{{ {call} }}}}")).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}

#[test]
fn call_blocks_see_their_surroundings_and_return_ends_the_callee() {
    let macros = "{% macro twice() %}{{ caller(1) }}{{ caller(2) }}{% endmacro %}\
                  {% macro wrap(word) %}{% call(n) twice() %}{{ word[n:] }}{{ caller() }}{% endcall %}{% endmacro %}";
    assert_eq!(render_with(macros, "{% call wrap('abc') %}!{% endcall %}").unwrap(), "bc!c!");
    assert_eq!(render_with(macros, "{% call(n) twice() %}{{ return([n]) }}{% endcall %}.").unwrap(), "[1].");
    assert!(render("{{ return(1) }}").unwrap_err().message.contains("outside a macro"));
}

#[test]
fn a_bare_name_is_the_nodes_package_then_the_root_then_dbt() {
    let library = library(&[
        (
            "shop",
            "{% macro a() %}root{% endmacro %}{% macro b() %}root{% endmacro %}{% macro log(x) %}[{{ builtins.log(x) }}]{% endmacro %}",
        ),
        ("kit", "{% macro a() %}kit{% endmacro %}{% macro type_int() %}kit{% endmacro %}"),
    ]);
    let text = "{{ a() }} {{ b() }} {{ type_int() }} {{ kit.a() }} {{ context['kit']['a']() }} {{ log(1) }}";
    assert_eq!(render_in(&library, scope(), text).unwrap(), "root root integer kit kit []");
    assert_eq!(
        render_in(&library, Scope { package: "kit".into(), ..scope() }, text).unwrap(),
        "kit root kit kit kit []"
    );
}

#[test]
fn dispatch_prefers_the_root_project_unless_an_order_is_set() {
    let files = [
        (
            "shop",
            "{% macro default__f() %}root{% endmacro %}{% macro default__hash(renamed) %}h({{ renamed }}){% endmacro %}",
        ),
        ("kit", "{% macro default__f() %}kit{% endmacro %}{% macro postgres__f() %}kit pg{% endmacro %}"),
    ];
    let text = "{{ adapter.dispatch('f', 'kit')() }} {{ dbt.hash(field='x') }}";
    assert_eq!(render_in(&library(&files), scope(), text).unwrap(), "root h(x)");
    let search_orders = [("kit".to_owned(), vec!["absent".to_owned(), "kit".to_owned()])].into();
    let ordered = library_of(Packages { root: "shop".into(), installed: Vec::new(), search_orders }, &files);
    assert_eq!(render_in(&ordered, scope(), text).unwrap(), "kit pg h(x)");
    assert!(render("{{ adapter.dispatch('nope')() }}").unwrap_err().to_string().contains("default__nope"));
}

#[test]
fn a_unit_test_can_fix_what_a_macro_returns() {
    let overrides =
        [("is_incremental".to_owned(), true.into()), ("dbt.hash".to_owned(), "fixed".into())].into();
    let text = "{{ is_incremental() }} {{ dbt.is_incremental() }} {{ hash(1) }}";
    assert_eq!(render_in(&library(&[]), Scope { overrides, ..scope() }, text).unwrap(), "True True fixed");
}

#[test]
fn parsing_forgives_undefined_names_only_in_a_nodes_own_text() {
    let library = library(&[(
        "shop",
        "{% macro name_of(x) %}{{ x.a.b }}{% endmacro %}{% macro broken() %}{{ nope.a }}{% endmacro %}",
    )]);
    let parse = |text| render_in(&library, Scope { mode: Mode::Parse, ..scope() }, text);
    assert_eq!(
        parse("{{ nope.a[0].b() }}{{ name_of(nope) }}{{ run_query('select 1') }}{{ execute }}")
            .unwrap()
            .trim(),
        "False"
    );
    assert_eq!(parse("{{ broken() }}").unwrap_err().message, "`nope` is undefined");
}

#[test]
fn errors_point_at_the_users_own_text() {
    let macros = "{% macro cents(x) %}\r\n  {% do 1 %}{{ x + 1 }}\r\n{% endmacro %}";
    for (text, expected) in [
        ("{{ cents('a') }}", "cannot combine str and int\n  --> macros/shop.sql:2:16"),
        ("{{ cents('a') }}", "note: in macro `shop.cents`, called at models/m.sql:1:4"),
        ("\n{{ cnets(1) }}", "`cnets` is undefined\n  --> models/m.sql:2:4"),
        ("{{ cnets(1) }}", "did you mean `cents`?"),
        ("{{ dbt.dateadd_() }}", "did you mean `dateadd`?"),
        ("{{ 1 | uper }}", "did you mean `upper`?"),
        ("\n\n{{ dbt.datediff('a', 'b', 'eon') }}", "--> models/m.sql:3:4"),
        (
            "a\n{% if x %}\n{{ 1 + }}",
            "Jinja syntax error: unexpected end of variable block\n  --> models/m.sql:3",
        ),
    ] {
        let error = render_with(macros, text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn rust_calls_a_macro_and_learns_which_others_ran() {
    let library =
        library(&[("shop", "{% macro m(n) %}{{ return({'n': n, 't': dbt.type_int()}) }}{% endmacro %}")]);
    let renderer = library.renderer(scope());
    let result = renderer.call(library.find("shop", "m").unwrap(), Args::default().with("n", 2)).unwrap();
    assert_eq!(value::to_json(&result).unwrap(), serde_json::json!({"n": 2, "t": "integer"}));
    assert_eq!(result.get_attr("n").unwrap().as_i64(), Some(2));
    assert_eq!(renderer.macros_called()[..2], ["macro.shop.m", "macro.dbt.type_int"]);
}

#[test]
fn a_macro_defined_twice_is_reported() {
    let file = Source::new("m.sql", "{% macro a() %}{% endmacro %}\n{% macro a() %}{% endmacro %}");
    let (_, errors) = Library::new(Packages::default(), Macro::find_all("shop", &file).unwrap());
    assert!(errors[0].to_string().contains("defined twice in `shop`\n  --> m.sql:2"), "{}", errors[0]);
}

#[test]
fn a_no_break_space_parts_words_in_a_tag_and_stays_in_text() {
    let pasted = |text: &str| text.replace(' ', "\u{a0}");
    let macros = pasted("{% macro pair(a, b) -%} {{ a }} {{ b }} {%- endmacro %}");
    let text = pasted("{% raw %}{{ x }}{% endraw %} {{ pair('New York', 2 + 1) }}");
    assert_eq!(render_with(&macros, &text).unwrap(), pasted("{{ x }} New York 3"));
}

#[test]
fn a_backslash_continues_a_string_on_the_next_line() {
    assert_eq!(render("{{ 'select \\\n1, \\\r\n2' }} \\\n.").unwrap(), "select 1, 2 \\\n.");
}
