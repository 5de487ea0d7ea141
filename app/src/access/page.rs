//! The settings page: one's own account and API tokens, and for an admin the team.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use tidemark_report::access::{AccessOverview, Caller, Role, Token};

use super::team::{accounts_card, audit_card};
use super::{change_password, create_token, read_access, revoke_token};
use crate::ui::{
    Ago, Button, Card, CodeBlock, Field, Heading, Icon, Loaded, Notice, Page, Select, Table, Task, TextInput,
    Tone, load, task, use_caller,
};

#[component]
pub fn AccountPage() -> impl IntoView {
    let access = load(|| (), |()| read_access());
    let caller = use_caller();
    let caller = Memo::new(move |_| caller.get());
    let cards = move || {
        let caller = caller.get()?;
        let is_admin = caller.may(Role::Admin);
        Some(view! {
            {own_card(&caller)}
            {is_admin.then(|| accounts_card(access))}
            {tokens_card(access, caller)}
            {is_admin.then(|| audit_card(access))}
        })
    };
    view! { <Page title="Settings" subtitle="Accounts, API tokens, and who changed what.">{access.view(|_| ())}{cards}</Page> }
}

fn own_card(caller: &Caller) -> AnyView {
    if !caller.signed_in {
        return view! {
            <Notice tone=Tone::Info title="On this machine you need no account">
                "Anyone who comes from another machine, or through a proxy, must sign in with one."
            </Notice>
        }
        .into_any();
    }
    let (current, new, change) = (RwSignal::new(String::new()), RwSignal::new(String::new()), task());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        change.run(change_password(current.get_untracked(), new.get_untracked()));
    };
    // A new password ends every session, this one too.
    Effect::new(move || {
        if change.get().is_some() {
            window().location().set_href("/signin").ok();
        }
    });
    let sign_out = || view! { <form method="post" action="/signout"><Button>"Sign out"</Button></form> };
    view! {
        <Card title=caller.name.clone() subtitle=format!("You have the {} role.", caller.role) actions=sign_out>
            <form class="row end" on:submit=submit>
                <Field label="Current password"><TextInput value=current kind="password" /></Field>
                <Field label="New password"><TextInput value=new kind="password" /></Field>
                <Button busy=change.busy()>"Change password"</Button>
            </form>
            {change.view(|()| ())}
        </Card>
    }
    .into_any()
}

fn tokens_card(access: Loaded<AccessOverview>, caller: Caller) -> AnyView {
    let names = Memo::new(move |_| {
        access
            .map(|access| access.accounts.iter().map(|account| account.name.clone()).collect::<Vec<_>>())
            .unwrap_or_default()
    });
    let (label, chosen) =
        (RwSignal::new(String::new()), RwSignal::new(caller.signed_in.then_some(caller.name)));
    let account =
        Signal::derive(move || chosen.get().or_else(|| names.read().first().cloned()).unwrap_or_default());
    let (create, revoke) = (task(), task());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        create.run(create_token(account.get_untracked(), label.get_untracked()));
    };
    let owner = move || {
        let options: Vec<_> = names.get().into_iter().map(|name| (name.clone(), name)).collect();
        (!options.is_empty()).then(|| {
            view! { <Field label="Account"><Select options value=account on_change=move |name| chosen.set(Some(name)) /></Field> }
        })
    };
    let table = move || {
        let tokens = access.map(|access| access.tokens.clone()).filter(|tokens| !tokens.is_empty())?;
        let headings = ["Token", "Account", "Created", "Last used", "Actions"].map(Heading::from).to_vec();
        Some(
            view! { <Table label="API tokens" headings>{tokens.into_iter().map(|token| token_row(token, revoke)).collect_view()}</Table> },
        )
    };
    let secret = |code: String| view! { <Notice tone=Tone::Good title="Copy the token now: it is not shown again"><CodeBlock code /></Notice> };
    view! {
        <Card title="API tokens" subtitle="A token has the role of its account. Send it as Authorization: Bearer.">
            {table}
            <form class="row end new-token" on:submit=submit>
                <Field label="What it is for"><TextInput value=label placeholder="CI" /></Field>
                {owner}
                <Button icon=Icon::Plus busy=create.busy() disabled=Signal::derive(move || account.read().is_empty())>"Create token"</Button>
            </form>
            <Show when=move || account.read().is_empty()>
                <p class="muted small">"A token belongs to an account, so add one first."</p>
            </Show>
            {create.view(secret)}
            {revoke.view(|()| ())}
        </Card>
    }
    .into_any()
}

fn token_row(token: Token, revoke: Task<()>) -> AnyView {
    view! {
        <tr>
            <td>{token.label}</td>
            <td>{token.account}</td>
            <td><Ago at=token.created_at /></td>
            <td>{ago_or_never(token.last_used_at)}</td>
            <td><button type="button" class="button small danger" on:click=move |_| revoke.run(revoke_token(token.id))>"Revoke"</button></td>
        </tr>
    }
    .into_any()
}

pub(super) fn ago_or_never(at: Option<chrono::DateTime<chrono::Utc>>) -> AnyView {
    at.map_or_else(|| "Never".into_any(), |at| view! { <Ago at /> }.into_any())
}
