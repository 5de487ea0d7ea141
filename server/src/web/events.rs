//! Tells open pages when to load again.

use axum::extract;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};

use crate::backend::State;

/// Sends the current revision at once, so that a page which was hidden or cut off catches up.
pub(super) async fn changes(extract::State(state): extract::State<State>) -> impl IntoResponse {
    let mut revisions = state.workspace.revisions();
    revisions.mark_changed();
    let events = futures::stream::unfold(revisions, |mut revisions| async move {
        revisions.changed().await.ok()?;
        let revision = (*revisions.borrow_and_update())?;
        Some((Ok::<_, !>(Event::default().data(revision.to_string())), revisions))
    });
    // Without the header, nginx holds events back until its buffer fills.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
}
