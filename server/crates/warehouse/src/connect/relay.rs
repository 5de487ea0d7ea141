//! Lets sqlx speak over a stream that was opened here, and starts the session as libpq would.
//!
//! sqlx takes no stream from its caller. Left to itself it forces UTC and month-first dates on a session,
//! after which PostgreSQL cannot tell what its own were, and it trusts every public authority beside
//! `sslrootcert`. So it is pointed at a loopback port, which passes all on but its first message.

use std::io;
use std::net::Ipv4Addr;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection as _, PgConnection};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::variable;

const PROTOCOL_3: u32 = 3 << 16;
/// PostgreSQL's own limit.
const MAX_STARTUP_BYTES: u32 = 10_000;
const BUFFER_BYTES: usize = 64 * 1024;

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub(super) struct Relayed {
    pub sqlx: PgConnection,
    /// Ends when both sides have closed.
    pub relay: JoinHandle<io::Result<()>>,
}

pub(super) async fn connect(options: &PgConnectOptions, server: Box<dyn Stream>) -> sqlx::Result<Relayed> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    // The stream may carry our identity, so no other process that finds the port may have it.
    let pass = hex::encode(rand::random::<[u8; 16]>());
    let local = options.clone().host("localhost").hostaddr(Ipv4Addr::LOCALHOST);
    let local = local.port(listener.local_addr()?.port()).application_name(&pass);
    let relay = tokio::spawn(relay(listener, pass, startup_message(options)?, server));
    match PgConnection::connect_with(&local).await {
        Ok(sqlx) => Ok(Relayed { sqlx, relay }),
        // sqlx sees only that the relay hung up, as it does when the server rejects our certificate.
        Err(sqlx::Error::Io(symptom)) if relay.is_finished() => {
            Err(relay.await.ok().and_then(Result::err).unwrap_or(symptom).into())
        }
        Err(error) => Err(error),
    }
}

async fn relay(
    listener: TcpListener,
    pass: String,
    startup: Vec<u8>,
    mut server: Box<dyn Stream>,
) -> io::Result<()> {
    let (mut client, _) = listener.accept().await?;
    drop(listener);
    client.set_nodelay(true)?;
    let length = client.read_u32().await?.min(MAX_STARTUP_BYTES).saturating_sub(4);
    let mut greeting = Vec::new();
    (&mut client).take(length.into()).read_to_end(&mut greeting).await?;
    if greeting.split(|byte| *byte == 0).any(|field| field == pass.as_bytes()) {
        server.write_all(&startup).await?;
        server.flush().await?;
        tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER_BYTES, BUFFER_BYTES)
            .await?;
    }
    Ok(())
}

fn startup_message(options: &PgConnectOptions) -> io::Result<Vec<u8>> {
    let [zone, date_style] = ["PGTZ", "PGDATESTYLE"]
        .map(|name| variable(name).filter(|value| !value.eq_ignore_ascii_case("default")));
    let parameters = [
        ("user", Some(options.get_username())),
        ("database", options.get_database()),
        ("client_encoding", Some("UTF8")),
        ("application_name", options.get_application_name()),
        ("options", options.get_options()),
        ("timezone", zone.as_deref()),
        ("datestyle", date_style.as_deref()),
    ];
    let fields = parameters.into_iter().filter_map(|(name, value)| Some([name, "\0", value?, "\0"]));
    let body: String = fields.flatten().chain(["\0"]).collect();
    let length = u32::try_from(body.len() + 8).map_err(io::Error::other)?;
    Ok([&length.to_be_bytes(), &PROTOCOL_3.to_be_bytes(), body.as_bytes()].concat())
}
