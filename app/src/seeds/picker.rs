//! Takes a dropped file, a chosen file or pasted cells, and sends it to the server.

use leptos::ev::DragEvent;
use leptos::prelude::*;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::seed::{MAX_UPLOAD_BYTES, Staged, too_large};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileList, HtmlInputElement, ProgressEvent, XmlHttpRequest};

use crate::links;
use crate::ui::{Button, Card, ErrorView, Field, Icon, icon};

#[derive(Clone, Copy)]
struct Transfer {
    /// The share that has been sent, while a file is on its way.
    progress: RwSignal<Option<f64>>,
    error: RwSignal<Option<Diagnostic>>,
    staged: RwSignal<Option<Staged>>,
}

impl Transfer {
    fn send_first(self, files: Option<FileList>) {
        match files.map(|files| (files.get(0), files.length())) {
            Some((Some(file), 1)) => self.send(&file.name(), &file),
            Some((Some(_), _)) => {
                self.error.set(Some(Diagnostic::new("A seed is one file").hint("Drop one at a time.")));
            }
            _ => {}
        }
    }

    fn send(self, name: &str, content: &Blob) {
        if self.progress.get_untracked().is_some() {
            return;
        }
        self.error.set((content.size() > MAX_UPLOAD_BYTES as f64).then(too_large));
        if self.error.read_untracked().is_some() {
            return;
        }
        self.progress.set(Some(0.0));
        if self.start(name, content).is_err() {
            self.finish(None);
        }
    }

    /// `fetch` cannot report how much it has sent.
    fn start(self, name: &str, content: &Blob) -> Result<(), JsValue> {
        let request = XmlHttpRequest::new()?;
        request.open("POST", &format!("/uploads/seeds?file={}", links::encode(name)))?;
        request.set_request_header("Content-Type", "application/octet-stream")?;
        let report = Closure::<dyn Fn(ProgressEvent)>::new(move |event: ProgressEvent| {
            self.progress.try_set(Some(event.loaded() / event.total().max(1.0)));
        });
        request.upload()?.set_onprogress(Some(report.into_js_value().unchecked_ref()));
        let ended = request.clone();
        let finish = Closure::once_into_js(move || self.finish(Some(&ended)));
        request.set_onloadend(Some(finish.unchecked_ref()));
        request.send_with_opt_blob(Some(content))
    }

    fn finish(self, request: Option<&XmlHttpRequest>) {
        let answer = request.and_then(|request| request.response_text().ok()?).unwrap_or_default();
        self.progress.try_set(None);
        if let Ok(staged) = serde_json::from_str(&answer) {
            self.staged.try_set(Some(staged));
        } else {
            let lost = || {
                Diagnostic::new("The file did not reach the server")
                    .hint("Reload the page, then choose it again.")
            };
            self.error.try_set(Some(serde_json::from_str(&answer).unwrap_or_else(|_| lost())));
        }
    }
}

#[component]
pub fn Picker(staged: RwSignal<Option<Staged>>, #[prop(into)] title: String) -> impl IntoView {
    let transfer = Transfer { progress: RwSignal::new(None), error: RwSignal::new(None), staged };
    let (is_over, pasted) = (RwSignal::new(false), RwSignal::new(String::new()));
    let hover = move |event: DragEvent, over: bool| {
        event.prevent_default();
        is_over.set(over);
        event
    };
    let choose = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        transfer.send_first(input.files());
        // The same file, once corrected, must count as a change.
        input.set_value("");
    };
    let send_pasted = move || {
        if let Ok(content) = Blob::new_with_str_sequence(&js_sys::Array::of1(&pasted.get().into())) {
            transfer.send("Pasted cells", &content);
        }
    };
    let limit = format!(
        "CSV, TSV or Excel (.xlsx), up to {} MB. Nothing changes until you have seen a preview.",
        MAX_UPLOAD_BYTES / 1_000_000
    );
    view! {
        <Card>
            <div class="stack">
                <label
                    class="drop-zone"
                    class:over=is_over
                    on:dragover=move |event| drop(hover(event, true))
                    on:dragleave=move |event| drop(hover(event, false))
                    on:drop=move |event| transfer.send_first(hover(event, false).data_transfer().and_then(|data| data.files()))
                >
                    {icon(Icon::Upload)}
                    <strong>{title}</strong>
                    <span>"Drop it here, or "<span class="drop-link">"choose a file"</span></span>
                    <span class="muted small">{limit}</span>
                    <input type="file" accept=".csv,.tsv,.tab,.txt,.xlsx,.xlsm" on:change=choose />
                </label>
                {move || transfer.progress.get().map(|share| view! {
                    <div class="row" role="status">
                        <progress aria-label="Sent" max="1" value=share></progress>
                        {format!("Sending… {:.0}%", share * 100.0)}
                    </div>
                })}
                {move || transfer.error.get().map(|diagnostic| view! { <ErrorView diagnostic /> })}
                <details class="paste">
                    <summary>"Or paste cells from a spreadsheet"</summary>
                    <div class="stack">
                        <Field label="Cells, with the column names in the first row">
                            <textarea rows="6" spellcheck="false" on:input=move |event| pasted.set(event_target_value(&event))></textarea>
                        </Field>
                        <div class="row">
                            <Button disabled=Signal::derive(move || pasted.read().trim().is_empty()) on_click=send_pasted>
                                "Preview these cells"
                            </Button>
                        </div>
                    </div>
                </details>
            </div>
        </Card>
    }
}
