//! The code as written and as compiled.

use leptos::prelude::*;

use crate::catalog::{self, Kind, NodeDetail, requests, site};
use crate::ui::{Card, CodeBlock, Notice, Tab, Tabs, Tone, load, load_later, query};

fn block(code: catalog::Code) -> AnyView {
    view! { <CodeBlock code=code.text html=code.html /> }.into_any()
}

#[component]
pub fn Code(node: NodeDetail) -> impl IntoView {
    let form = query("form");
    let is_compiled = node.node.kind != Kind::Macro;
    let switch = move || {
        let tabs = vec![Tab::new("", "Source"), Tab::new("compiled", "Compiled")];
        is_compiled.then(|| view! { <Tabs query=form tabs label="Form of the code" segmented=true /> })
    };
    let (id, source) = (node.node.id, node.code.unwrap_or_default());
    let code = move || {
        if is_compiled && form.get() == "compiled" {
            view! { <CompiledCode id=id.clone() /> }.into_any()
        } else {
            block(source.clone())
        }
    };
    view! { <Card title=node.path actions=switch flush=true>{code}</Card> }
}

#[component]
pub fn CompiledCode(id: String) -> impl IntoView {
    let id = StoredValue::new(id);
    load(move || id.get_value(), requests::compiled).view(move |code| match code {
        Some(code) => block(code),
        None if site().is_some() => view! {
            <Notice tone=Tone::Unknown title="The compiled SQL is left out">
                "This node's Jinja queries the database, so its SQL could hold row data."
            </Notice>
        }
        .into_any(),
        None => load_later(move || id.get_value(), requests::catalog_compiled_with_database).view(block),
    })
}
