//! Who may do what: accounts, sign-in, and the checks that every request goes through.

pub mod accounts;
mod guard;
mod origin;
mod refusal;
mod routes;
mod sign_in;
mod sign_in_page;

pub use guard::guard;
pub use origin::names_loopback;
pub use refusal::refuse;
pub use routes::{Route, Routes};
pub use sign_in::routes as public_routes;
use tidemark_app::access::Accounts;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::access::{AccessOverview, Caller, Role};
use tidemark_store::Store;

use self::accounts::{Verdict, account_name};
use super::State;

impl Accounts for State {
    fn overview(&self, caller: &Caller) -> Result<AccessOverview> {
        let Some(store) = self.store()? else {
            return Ok(AccessOverview::default());
        };
        let tokens = store.tokens(confined_to(caller))?;
        if !caller.may(Role::Admin) {
            return Ok(AccessOverview { tokens, ..AccessOverview::default() });
        }
        Ok(AccessOverview { accounts: store.accounts()?, tokens, audit: store.recent_audit()? })
    }

    fn change_password(&self, caller: &Caller, current: &str, new: &str) -> Result<()> {
        let store = self.accounts_store()?;
        match accounts::check_password(&store, &caller.name, current, true)? {
            Verdict::Right => accounts::set_password(&store, &caller.name, new),
            Verdict::Wrong => Err(Diagnostic::new("The current password is wrong")),
            Verdict::Throttled => Err(Diagnostic::new(sign_in::THROTTLED)),
        }
    }

    fn create_token(&self, caller: &Caller, account: &str, label: &str) -> Result<String> {
        if account_name(account) != caller.name {
            caller.require(Role::Admin)?;
        }
        accounts::create_token(&self.accounts_store()?, account, label)
    }

    fn revoke_token(&self, caller: &Caller, id: i64) -> Result<()> {
        self.accounts_store()?.revoke_token(id, confined_to(caller))
    }

    fn add_account(&self, name: &str, role: Role, password: &str) -> Result<()> {
        accounts::add_account(&self.accounts_store()?, name, role, password)
    }

    fn set_role(&self, caller: &Caller, name: &str, role: Role) -> Result<()> {
        self.accounts_store()?.set_role(another_account(caller, name)?, role)
    }

    fn remove_account(&self, caller: &Caller, name: &str) -> Result<()> {
        self.accounts_store()?.remove_account(another_account(caller, name)?)
    }
}

impl State {
    fn accounts_store(&self) -> Result<Store> {
        Store::open(&self.workspace.warehouse().session())
    }
}

/// The only account whose tokens the caller may reach; `None` for an admin.
fn confined_to(caller: &Caller) -> Option<&str> {
    (!caller.may(Role::Admin)).then_some(&caller.name)
}

/// Keeps the last admin from locking the whole team out.
fn another_account<'a>(caller: &Caller, name: &'a str) -> Result<&'a str> {
    if caller.signed_in && caller.name == name {
        return Err(Diagnostic::new("You cannot demote or remove your own account").hint("ask another admin"));
    }
    Ok(name)
}
