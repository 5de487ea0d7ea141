//! Accounts and tokens.

#[cfg(feature = "ssr")]
mod audit;
mod page;
mod team;

#[cfg(feature = "ssr")]
pub use audit::{WriteNote, note_write};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
pub use page::AccountPage;
use tidemark_diagnostic::Result;
use tidemark_report::access::{AccessOverview, Caller, Role};

use crate::Problem;

/// What these pages ask of the server. Only an admin reaches another account's tokens.
pub trait Accounts: Send + Sync {
    fn overview(&self, caller: &Caller) -> Result<AccessOverview>;
    fn change_password(&self, caller: &Caller, current: &str, new: &str) -> Result<()>;
    /// Returns the secret, which is never shown again.
    fn create_token(&self, caller: &Caller, account: &str, label: &str) -> Result<String>;
    fn revoke_token(&self, caller: &Caller, id: i64) -> Result<()>;
    fn add_account(&self, name: &str, role: Role, password: &str) -> Result<()>;
    fn set_role(&self, caller: &Caller, name: &str, role: Role) -> Result<()>;
    fn remove_account(&self, caller: &Caller, name: &str) -> Result<()>;
}

#[server(input = Json)]
async fn read_access() -> Result<AccessOverview, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.accounts().overview(&caller)).await
}

#[server(input = Json)]
async fn change_password(current: String, new: String) -> Result<(), Problem> {
    let caller = crate::caller()?;
    note_write("");
    crate::call(Role::Viewer, move |backend| backend.accounts().change_password(&caller, &current, &new))
        .await
}

#[server(input = Json)]
async fn create_token(account: String, label: String) -> Result<String, Problem> {
    let caller = crate::caller()?;
    note_write(&format!("{label} for {account}"));
    crate::call(Role::Viewer, move |backend| backend.accounts().create_token(&caller, &account, &label)).await
}

#[server(input = Json)]
async fn revoke_token(id: i64) -> Result<(), Problem> {
    let caller = crate::caller()?;
    note_write(&id.to_string());
    crate::call(Role::Viewer, move |backend| backend.accounts().revoke_token(&caller, id)).await
}

#[server(input = Json)]
async fn add_account(name: String, role: Role, password: String) -> Result<(), Problem> {
    note_write(&format!("{name} as {role}"));
    crate::call(Role::Admin, move |backend| backend.accounts().add_account(&name, role, &password)).await
}

#[server(input = Json)]
async fn set_role(name: String, role: Role) -> Result<(), Problem> {
    let caller = crate::caller()?;
    note_write(&format!("{name} to {role}"));
    crate::call(Role::Admin, move |backend| backend.accounts().set_role(&caller, &name, role)).await
}

#[server(input = Json)]
async fn remove_account(name: String) -> Result<(), Problem> {
    let caller = crate::caller()?;
    note_write(&name);
    crate::call(Role::Admin, move |backend| backend.accounts().remove_account(&caller, &name)).await
}
