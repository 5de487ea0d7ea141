//! What only an admin sees: the accounts and the audit log.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use tidemark_report::access::{AccessOverview, Account, AuditEntry, Role};

use super::page::ago_or_never;
use super::{add_account, remove_account, set_role};
use crate::ui::{
    Ago, Badge, Button, Card, Confirm, Empty, Field, Heading, Icon, Loaded, Select, Table, Task, TextInput,
    Tone, task,
};

const ROLES: &str = "A viewer sees docs and statuses, an analyst also row data, an operator also runs and writes, \
                     and an admin also manages accounts.";

pub(super) fn accounts_card(access: Loaded<AccessOverview>) -> AnyView {
    let (name, password) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (role, add, change) = (RwSignal::new(Role::Viewer), task(), task());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        add.run(add_account(name.get_untracked(), role.get_untracked(), password.get_untracked()));
    };
    Effect::new(move || {
        if add.get().is_some() {
            name.set(String::new());
            password.set(String::new());
        }
    });
    let (asking, doomed) = (RwSignal::new(false), RwSignal::new(String::new()));
    let ask = Callback::new(move |name| {
        doomed.set(name);
        asking.set(true);
    });
    let table = move || {
        let accounts =
            access.map(|access| access.accounts.clone()).filter(|accounts| !accounts.is_empty())?;
        let rows = accounts.into_iter().map(|account| account_row(account, change, ask)).collect_view();
        let headings = ["Account", "Role", "Last sign-in", "Actions"].map(Heading::from).to_vec();
        Some(view! { <Table label="Accounts" headings>{rows}</Table> })
    };
    view! {
        <Card title="Accounts" subtitle=ROLES>
            {table}
            <form class="row end new-account" on:submit=submit>
                <Field label="Name"><TextInput value=name /></Field>
                <Field label="Password"><TextInput value=password kind="password" /></Field>
                <Field label="Role">{role_select(role.into(), move |chosen| role.set(chosen))}</Field>
                <Button icon=Icon::Plus busy=add.busy()>"Add account"</Button>
            </form>
            {add.view(|()| ())}
            {change.view(|()| ())}
            <Confirm
                open=asking
                title=Signal::derive(move || format!("Remove {}?", doomed.read()))
                question="Its sessions and tokens end at once. The history of its runs stays."
                action="Remove account"
                on_confirm=move || change.run(remove_account(doomed.get_untracked()))
            />
        </Card>
    }
    .into_any()
}

fn role_select(role: Signal<Role>, choose: impl Fn(Role) + Send + Sync + 'static) -> AnyView {
    let options = Role::ALL.map(|role| (role.to_string(), role.to_string())).to_vec();
    let on_change = move |chosen: String| chosen.parse().into_iter().for_each(&choose);
    view! { <Select options value=Signal::derive(move || role.get().to_string()) on_change /> }.into_any()
}

fn account_row(account: Account, change: Task<()>, ask_to_remove: Callback<String>) -> AnyView {
    let name = StoredValue::new(account.name.clone());
    let select = role_select(account.role.into(), move |role| change.run(set_role(name.get_value(), role)));
    view! {
        <tr>
            <td>{account.name.clone()}</td>
            <td><label><span class="visually-hidden">{format!("Role of {}", account.name)}</span>{select}</label></td>
            <td>{ago_or_never(account.last_sign_in_at)}</td>
            <td><button type="button" class="button small danger" on:click=move |_| ask_to_remove.run(name.get_value())>"Remove"</button></td>
        </tr>
    }
    .into_any()
}

pub(super) fn audit_card(access: Loaded<AccessOverview>) -> AnyView {
    let body = move || {
        let entries = access.map(|access| access.audit.clone()).unwrap_or_default();
        if entries.is_empty() {
            return view! { <Empty title="Nobody has changed anything through this server yet" /> }
                .into_any();
        }
        let headings = ["When", "Who", "What", "Outcome"].map(Heading::from).to_vec();
        view! { <Table label="Audit log" headings>{entries.into_iter().map(audit_row).collect_view()}</Table> }.into_any()
    };
    view! { <Card title="Audit log" subtitle="The latest sign-ins and writes." flush=true>{body}</Card> }
        .into_any()
}

fn audit_row(AuditEntry { at, author, action, status }: AuditEntry) -> AnyView {
    let (tone, label) = match status {
        ..=399 => (Tone::Good, "Accepted"),
        401 | 403 | 429 => (Tone::Warn, "Refused"),
        _ => (Tone::Bad, "Failed"),
    };
    view! { <tr><td><Ago at /></td><td>{author}</td><td class="run-result"><code>{action}</code></td><td><Badge tone label /></td></tr> }.into_any()
}
