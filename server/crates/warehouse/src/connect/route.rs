//! The ways to the server that the settings allow: each host, with TLS and without.

use std::time::Duration;

use itertools::Itertools;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection as _, PgConnection};
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use url::Url;

use super::relay::{self, Relayed, Stream};
use super::tls::{Encryption, Tls};
use super::variable;
use crate::error::refusal;
use crate::{Settings, sqlstate};

const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

pub(super) struct Route {
    options: PgConnectOptions,
    tls: Tls,
    encryption: Encryption,
    patience: Duration,
}

impl Route {
    /// The first route on which the server lets us in, and the session that proved it.
    pub async fn find(settings: &Settings) -> Result<(Self, Relayed)> {
        let tls = Tls::new(settings)?;
        let mut refusals = Vec::new();
        'hosts: for host in settings.host.split(',').map(str::trim) {
            let options = connect_options(settings, host)?;
            let attempts = if is_folder(options.get_host()) { &[Encryption::Off][..] } else { tls.attempts };
            for &encryption in attempts {
                let patience = settings.connect_timeout;
                let route = Self { options: options.clone(), tls: tls.clone(), encryption, patience };
                let error = match route.connect_relayed().await {
                    Ok((session, encryption)) => return Ok((Self { encryption, ..route }, session)),
                    Err(error) => error,
                };
                let code = error.code.clone();
                refusals.push(error);
                match code.as_deref() {
                    Some(sqlstate::TLS_FAILED | sqlstate::NOT_AUTHORIZED) => {}
                    Some(sqlstate::CANNOT_CONNECT | sqlstate::CANNOT_CONNECT_NOW) => continue 'hosts,
                    _ => break 'hosts,
                }
            }
        }
        let mut refusals = refusals.into_iter().unique_by(|refusal| refusal.message.clone());
        let first = refusals.next().unwrap_or_default();
        Err(refusals.fold(first, |error, later| error.note(format!("on the next try: {}", later.message))))
    }

    /// A connection without TLS needs no relay, and is quicker without one.
    pub async fn connect(&self) -> Result<PgConnection> {
        if self.encryption == Encryption::Off {
            return self
                .in_time(async { PgConnection::connect_with(&self.options).await.map_err(refusal) })
                .await;
        }
        Ok(self.connect_relayed().await?.0.sqlx)
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(self.patience, work).await.unwrap_or_else(|_| {
            let silence = format!("no answer within {} s", self.patience.as_secs());
            Err(Diagnostic::new(silence).code(sqlstate::CANNOT_CONNECT))
        })
    }

    /// Also says what the server agreed to.
    async fn connect_relayed(&self) -> Result<(Relayed, Encryption)> {
        self.in_time(async {
            let (stream, encryption) = self.dial().await?;
            Ok((relay::connect(&self.options, stream).await.map_err(refusal)?, encryption))
        })
        .await
    }

    async fn dial(&self) -> Result<(Box<dyn Stream>, Encryption)> {
        let (host, port) = (self.options.get_host().trim_matches(['[', ']']), self.options.get_port());
        if is_folder(host) {
            let socket = UnixStream::connect(format!("{host}/.s.PGSQL.{port}")).await.map_err(refusal)?;
            return Ok((Box::new(socket), Encryption::Off));
        }
        let address = variable("PGHOSTADDR").unwrap_or_else(|| host.to_owned());
        let mut socket = TcpStream::connect((address, port)).await.map_err(refusal)?;
        socket.set_nodelay(true).map_err(refusal)?;
        if self.encryption == Encryption::Off {
            return Ok((Box::new(socket), Encryption::Off));
        }
        socket.write_all(&TLS_REQUEST).await.map_err(refusal)?;
        match socket.read_u8().await.map_err(refusal)? {
            b'S' => Ok((Box::new(self.tls.shake_hands(host, socket).await?), Encryption::Required)),
            b'N' if self.encryption == Encryption::IfOffered => Ok((Box::new(socket), Encryption::Off)),
            b'N' => Err(Diagnostic::new("the server does not offer TLS")),
            _ => Err(Diagnostic::new("the answer is not PostgreSQL's").code(sqlstate::CANNOT_CONNECT)),
        }
    }
}

fn is_folder(host: &str) -> bool {
    host.starts_with('/')
}

/// Built through a URL, since sqlx consults `.pgpass` only when it parses one.
fn connect_options(settings: &Settings, host: &str) -> Result<PgConnectOptions> {
    let port = settings.port.to_string();
    let pairs = [
        // `.pgpass` knows a Unix socket by this name.
        ("host", if is_folder(host) { "localhost" } else { host }),
        ("port", &port),
        ("user", &settings.user),
        ("password", settings.password.expose()),
        ("dbname", &settings.database),
        ("application_name", &settings.application_name),
        ("sslmode", "disable"),
    ];
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    let url = Url::parse_with_params("postgres://", given).context("invalid connection settings")?;
    let options = PgConnectOptions::from_url(&url).context("invalid connection settings")?;
    let options = if is_folder(host) { options.host(host) } else { options };
    Ok(options.extra_float_digits(None).disable_statement_logging())
}
