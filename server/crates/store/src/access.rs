//! Accounts, their sessions and tokens, and the audit log. Secrets arrive here already hashed.

use std::time::Duration;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::access::{Account, AuditEntry, Caller, Role, Token};
use tidemark_warehouse::args;

use crate::Store;

/// A secret that stands for an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    /// A browser's cookie.
    Session,
    /// An API token.
    Token,
}

impl Credential {
    fn as_str(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Token => "token",
        }
    }
}

impl Store {
    pub fn accounts(&self) -> Result<Vec<Account>> {
        self.read(
            "select name, role, created_at, last_sign_in_at from tidemark.accounts order by name",
            args![],
        )
    }

    pub fn add_account(&self, name: &str, role: Role, password_hash: &str) -> Result<()> {
        const ADD: &str = "insert into tidemark.accounts values ($1, $2, $3) on conflict do nothing";
        if self.session.execute_with(ADD, args![name, role.as_str(), password_hash])? == 0 {
            return Err(Diagnostic::new(format!("the account `{name}` already exists"))
                .hint("change it with `tidemark user role` or `tidemark user password`"));
        }
        Ok(())
    }

    pub fn set_role(&self, name: &str, role: Role) -> Result<()> {
        const SET: &str = "update tidemark.accounts set role = $2 where name = $1";
        self.found(name, self.session.execute_with(SET, args![name, role.as_str()])?)
    }

    /// Also ends the account's sessions, and lifts its throttle.
    pub fn set_password(&self, name: &str, password_hash: &str) -> Result<()> {
        const SET: &str = "
            with sessions as (delete from tidemark.credentials where account = $1 and kind = 'session'),
                 attempts as (delete from tidemark.sign_in_attempts where name = $1)
            update tidemark.accounts set password_hash = $2 where name = $1";
        self.found(name, self.session.execute_with(SET, args![name, password_hash])?)
    }

    /// Its sessions and tokens go with it.
    pub fn remove_account(&self, name: &str) -> Result<()> {
        self.found(
            name,
            self.session.execute_with("delete from tidemark.accounts where name = $1", args![name])?,
        )
    }

    fn found(&self, name: &str, rows: u64) -> Result<()> {
        if rows > 0 {
            return Ok(());
        }
        let accounts = self.accounts()?;
        Err(Diagnostic::new(format!("there is no account `{name}`"))
            .hint("`tidemark user list` shows the accounts")
            .suggest(name, accounts.iter().map(|account| account.name.as_str())))
    }

    pub fn password_hash(&self, name: &str) -> Result<Option<String>> {
        const HASH: &str = "select password_hash from tidemark.accounts where name = $1";
        Ok(self.session.fetch_optional::<(String,)>(HASH, args![name])?.map(|(hash,)| hash))
    }

    /// Counts an attempt before its password is tried, so that parallel guesses are counted too.
    /// Returns how many there have been in the `window` that the first of them opened.
    pub fn count_sign_in_attempt(&self, name: &str, window: Duration) -> Result<i32> {
        const COUNT: &str = "
            insert into tidemark.sign_in_attempts as past values ($1, 1, now())
            on conflict (name) do update
            set attempts = case when past.since > now() - make_interval(secs => $2) then past.attempts + 1 else 1 end,
                since = case when past.since > now() - make_interval(secs => $2) then past.since else now() end
            returning attempts";
        Ok(self.session.fetch_one::<(i32,)>(COUNT, args![name, window.as_secs_f64()])?.0)
    }

    pub fn forget_sign_in_attempts(&self, name: &str) -> Result<()> {
        self.session
            .execute_with("delete from tidemark.sign_in_attempts where name = $1", args![name])
            .map(drop)
    }

    pub fn note_sign_in(&self, name: &str) -> Result<()> {
        const NOTE: &str = "update tidemark.accounts set last_sign_in_at = now() where name = $1";
        self.session.execute_with(NOTE, args![name]).map(drop)
    }

    pub fn add_credential(
        &self,
        kind: Credential,
        secret_hash: &[u8],
        account: &str,
        label: &str,
        lifetime: Option<Duration>,
    ) -> Result<()> {
        const ADD: &str = "
            insert into tidemark.credentials (kind, secret_hash, account, label, expires_at)
            select $1, $2, name, $4, now() + make_interval(secs => $5) from tidemark.accounts where name = $3";
        let lifetime = lifetime.map(|lifetime| lifetime.as_secs_f64());
        let args = args![kind.as_str(), secret_hash, account, label, lifetime];
        self.found(account, self.session.execute_with(ADD, args)?)
    }

    /// The account behind a secret, with the role that it has now.
    pub fn caller(&self, kind: Credential, secret_hash: &[u8]) -> Result<Option<Caller>> {
        const FIND: &str = "
            with used as (
                update tidemark.credentials set last_used_at = now()
                where kind = $1 and secret_hash = $2 and coalesce(last_used_at < now() - interval '1 minute', true)
            )
            select json_build_object('name', name, 'role', role, 'signed_in', true)
            from tidemark.credentials join tidemark.accounts on name = account
            where kind = $1 and secret_hash = $2 and coalesce(expires_at > now(), true)";
        Ok(self.json_rows(FIND, args![kind.as_str(), secret_hash])?.pop())
    }

    pub fn end_session(&self, secret_hash: &[u8]) -> Result<()> {
        const END: &str = "delete from tidemark.credentials where kind = 'session' and secret_hash = $1";
        self.session.execute_with(END, args![secret_hash]).map(drop)
    }

    /// The tokens of one account, or of all.
    pub fn tokens(&self, account: Option<&str>) -> Result<Vec<Token>> {
        self.read(
            "select id, account, label, created_at, last_used_at from tidemark.credentials
             where kind = 'token' and account = coalesce($1, account) order by id",
            args![account],
        )
    }

    /// With an `account`, only a token of that account.
    pub fn revoke_token(&self, id: i64, account: Option<&str>) -> Result<()> {
        const REVOKE: &str = "delete from tidemark.credentials where kind = 'token' and id = $1 and account = coalesce($2, account)";
        if self.session.execute_with(REVOKE, args![id, account])? == 0 {
            return Err(Diagnostic::new(format!("there is no token {id}")));
        }
        Ok(())
    }

    pub fn audit(&self, author: &str, action: &str, status: u16) -> Result<()> {
        const ADD: &str = "insert into tidemark.audit_log (author, action, status) values ($1, $2, $3)";
        self.session.execute_with(ADD, args![author, action, i32::from(status)]).map(drop)
    }

    pub fn recent_audit(&self) -> Result<Vec<AuditEntry>> {
        self.read("select * from tidemark.audit_log order by at desc limit 100", args![])
    }

    /// Removes ended sessions, forgotten sign-in attempts, and audit entries older than `audit_days`.
    pub fn prune_access(&self, audit_days: u16) -> Result<()> {
        const PRUNE: &str = "
            with sessions as (delete from tidemark.credentials where expires_at < now()),
                 attempts as (delete from tidemark.sign_in_attempts where since < now() - interval '1 day')
            delete from tidemark.audit_log where at < now() - make_interval(days => $1)";
        self.session.execute_with(PRUNE, args![i32::from(audit_days)]).map(drop)
    }
}
