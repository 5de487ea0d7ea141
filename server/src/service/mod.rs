//! A running server: what surrounds its routes, the work that it does by itself, and how it stops.

mod background;
mod health;
mod limits;
mod logs;
mod whereabouts;

use std::time::Duration;

use axum::Router;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
pub use background::Alarm;
pub use logs::start_logging;
use tidemark_diagnostic::Result;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;

use self::background::Background;
use self::whereabouts::Listening;
use crate::backend::runs::Workers;
use crate::backend::{State, access};
use crate::settings::LiveSettings;

/// How long a client may fall silent in the middle of a request's body.
const BODY_SILENCE: Duration = Duration::from_secs(30);

/// How long cancelled runs and requests get to undo their work and say so.
const WIND_DOWN: Duration = Duration::from_secs(10);

/// Serves until SIGINT or SIGTERM. `on_ready` is called once both can be heeded.
pub async fn serve(
    listener: TcpListener,
    routes: Router<State>,
    state: &State,
    on_ready: impl FnOnce(),
) -> Result<()> {
    // Freed memory goes back at once. After any delay each of the many threads takes its share again, and
    // the server only ever grows.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let settings = state.shared::<LiveSettings>();
    settings.refresh(state.workspace.root());
    settings.problem().map_or(Ok(()), Err)?;
    let address = listener.local_addr()?;
    state.shared::<Listening>().0.get_or_init(|| address);
    let checks = tower::ServiceBuilder::new()
        .layer(from_fn_with_state(state.clone(), limits::enforce))
        .layer(from_fn_with_state(state.clone(), access::guard))
        .layer(CatchPanicLayer::new());
    let guarded = routes
        .merge(access::public_routes())
        .route("/healthz", get(health::check))
        .layer(checks)
        .layer(RequestBodyTimeoutLayer::new(BODY_SILENCE))
        .layer(from_fn(logs::log_request))
        .with_state(state.clone());
    let mut signals =
        Signals { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? };
    let background = Background::start(state)?;
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let server = axum::serve(listener, guarded).with_graceful_shutdown(async { drop(stopped.await) });
    let requests = tokio::spawn(server.into_future());
    on_ready();

    let is_patient = signals.next().await;
    tracing::info!("stopping");
    drop(stop);
    state.workspace.close();
    background.stop();
    let workers = state.shared::<Workers>();
    let finished = async || {
        while !(requests.is_finished() && workers.is_idle()) {
            sleep(Duration::from_millis(20)).await;
        }
    };
    if is_patient {
        tokio::select! {
            () = finished() => {}
            () = sleep(Duration::from_secs(state.settings().server.shutdown_seconds.into())) => {}
            _ = signals.next() => {}
        }
    }
    workers.cancel_all();
    state.workspace.warehouse().cancel();
    if timeout(WIND_DOWN, finished()).await.is_err() {
        tracing::warn!("some work did not stop in time; PostgreSQL undoes it when its connection closes");
    }
    Ok(())
}

struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    /// Whether the signal leaves time for runs to finish, as SIGTERM does and Ctrl-C does not.
    async fn next(&mut self) -> bool {
        tokio::select! {
            _ = self.interrupt.recv() => false,
            _ = self.terminate.recv() => true,
        }
    }
}
