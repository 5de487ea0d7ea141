//! Roles and accounts.

use std::fmt::{self, Display};
use std::str::FromStr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::{Diagnostic, Result};

/// Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads docs and statuses.
    Viewer,
    /// Also reads row data, and whatever may quote it: samples, exports, logs and database errors.
    Analyst,
    /// Also runs commands and writes.
    Operator,
    /// Also manages accounts.
    Admin,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Viewer, Self::Analyst, Self::Operator, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Analyst => "analyst",
            Self::Operator => "operator",
            Self::Admin => "admin",
        }
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Role {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|role| role.as_str().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            Diagnostic::new(format!("`{text}` is not a role")).hint("use viewer, analyst, operator or admin")
        })
    }
}

/// Who made a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    pub name: String,
    pub role: Role,
    /// False for the one person at the machine itself, who needs no account.
    pub signed_in: bool,
}

impl Caller {
    /// The person at the machine itself, named as the operating system names them.
    pub fn local() -> Self {
        let name = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        Self { name: name.unwrap_or_else(|| "local".to_owned()), role: Role::Admin, signed_in: false }
    }

    pub fn may(&self, role: Role) -> bool {
        self.role >= role
    }

    pub fn require(&self, role: Role) -> Result<()> {
        if self.may(role) {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "this needs the {role} role, and {} has the {} role",
            self.name, self.role
        ))
        .hint("ask an admin for a higher role"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub name: String,
    pub role: Role,
    pub created_at: DateTime<Utc>,
    pub last_sign_in_at: Option<DateTime<Utc>>,
}

/// An API token, without its secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub id: i64,
    pub account: String,
    pub label: String,
    pub created_at: DateTime<Utc>,
    pub last_used_at: Option<DateTime<Utc>>,
}

/// A write that someone asked the server for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub at: DateTime<Utc>,
    pub author: String,
    pub action: String,
    /// The HTTP status of the answer.
    pub status: u16,
}

/// What the settings page shows. Only an admin sees accounts, others' tokens and the audit log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessOverview {
    pub accounts: Vec<Account>,
    pub tokens: Vec<Token>,
    pub audit: Vec<AuditEntry>,
}
