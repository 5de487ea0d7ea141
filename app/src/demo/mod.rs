//! What only the demo shows.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use crate::ui::{Button, Dialog, Icon, task};
use crate::{Problem, links};

/// What the demo's button asks of the server.
pub trait Demo: Send + Sync {
    fn simulate_day(&self) -> Result<(), Problem>;
}

#[server(input = Json)]
async fn simulate_day() -> Result<(), Problem> {
    crate::call(tidemark_report::access::Role::Operator, |backend| backend.demo().simulate_day()).await
}

/// Sits in the header when the server is the demo.
#[component]
pub fn DemoButton() -> impl IntoView {
    let (day, shown) = (task(), RwSignal::new(false));
    let simulate = move || {
        day.run(async move {
            let outcome = simulate_day().await;
            shown.try_set(true);
            outcome
        });
    };
    let news = move |()| {
        view! {
            <p>
                "Customers joined, moved and left, and 300 payments were posted. Two more arrived days late, "
                "and an old one was corrected. Only the raw tables have changed."
            </p>
            <div class="dialog-actions" on:click=move |_| shown.set(false)>
                <a class="button" href=links::compare("fct_transactions")>"Compare the fact table"</a>
                <a class="button primary" href=format!("{}?tab=preview", links::snapshot("customers_history"))>
                    "Preview the snapshot"
                </a>
            </div>
        }
    };
    view! {
        <Button icon=Icon::Calendar busy=day.busy() on_click=simulate attr:aria-label="Simulate a day">
            <span class="wide-only">"Simulate a day"</span>
        </Button>
        <Dialog open=shown title="A day at the bank">{day.view(news)}</Dialog>
    }
}
