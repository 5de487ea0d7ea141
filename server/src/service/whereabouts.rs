//! What a server knows of itself: its project and target, its settings and its address.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use tidemark_store::runs::Scope;
use tidemark_warehouse::Session;
use url::Url;

use crate::backend::State;
use crate::settings::{LiveSettings, Settings};

#[derive(Default)]
pub struct Listening(pub OnceLock<SocketAddr>);

impl State {
    /// The served project and target.
    pub fn scope(&self) -> Scope {
        let project = self.workspace.engine().project;
        Scope::new(project.name(), &project.target().name, &project.target().schema)
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.shared::<LiveSettings>().get()
    }

    /// For the server's own brief work, which must not wait behind the pages for a connection.
    pub fn own_session(&self) -> Session {
        self.workspace.warehouse().scope().session()
    }

    pub fn listens_on_loopback(&self) -> bool {
        self.shared::<Listening>().0.get().is_some_and(|address| address.ip().is_loopback())
    }

    pub fn public_url(&self) -> Option<Url> {
        let settings = self.settings();
        settings
            .server
            .url
            .as_ref()
            .filter(|_| settings.is_active_on(self.scope().target()))
            .map(|url| url.0.0.clone())
    }

    /// What links to this server start with.
    pub fn public_address(&self) -> String {
        let listening = || self.shared::<Listening>().0.get().map(|address| format!("http://{address}"));
        self.public_url().map(|url| url.origin().ascii_serialization()).or_else(listening).unwrap_or_default()
    }
}
