//! `user`: the accounts and tokens of the web app.

use std::io::{IsTerminal, stdin};

use console::Term;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Target;
use tidemark_report::access::{Caller, Role};
use tidemark_report::run::Exit;
use tidemark_store::Store;

use crate::backend::access::accounts::{self, account_name};
use crate::invocation::{Ending, Invocation};
use crate::terminal::listing;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add an account; its password is asked for, or read from standard input
    Add {
        /// The account's name
        name: String,
        /// viewer, analyst, operator or admin
        #[arg(long, default_value = "viewer")]
        role: Role,
    },
    /// List the accounts and their tokens
    List,
    /// Change an account's role
    Role {
        /// The account's name
        name: String,
        /// viewer, analyst, operator or admin
        role: Role,
    },
    /// Change an account's password, which ends its sessions
    Password {
        /// The account's name
        name: String,
    },
    /// Remove an account with its sessions and tokens
    Remove {
        /// The account's name
        name: String,
    },
    /// Print a new API token, which has the role of its account
    Token {
        /// The account's name
        name: String,
        /// What the token is for
        #[arg(long, default_value = "API")]
        label: String,
    },
    /// Revoke a token
    Revoke {
        /// Its number, from `user list`
        token: i64,
    },
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let target = Target::load(&invocation.load_options()?)?;
    let store = Store::open(&tidemark_engine::warehouse_of(&target).session())?;
    let (action, said) = match &args.action {
        Action::List => {
            invocation.print(list(&store)?);
            return Ok(Exit::Success);
        }
        Action::Add { name, role } => {
            accounts::add_account(&store, name, *role, &read_password()?)?;
            (format!("add_account {name} as {role}"), format!("Added {} as {role}.", account_name(name)))
        }
        Action::Role { name, role } => {
            store.set_role(&account_name(name), *role)?;
            (format!("set_role {name} to {role}"), format!("{name} now has the {role} role."))
        }
        Action::Password { name } => {
            accounts::set_password(&store, name, &read_password()?)?;
            (format!("change_password {name}"), format!("Changed the password of {name}."))
        }
        Action::Remove { name } => {
            store.remove_account(&account_name(name))?;
            (format!("remove_account {name}"), format!("Removed {name}."))
        }
        Action::Token { name, label } => {
            (format!("create_token {label} for {name}"), accounts::create_token(&store, name, label)?)
        }
        Action::Revoke { token } => {
            store.revoke_token(*token, None)?;
            (format!("revoke_token {token}"), format!("Revoked token {token}."))
        }
    };
    invocation.print(said);
    store.audit(&format!("{} (terminal)", Caller::local().name), &action, 200)?;
    Ok(Exit::Success)
}

/// Never an argument, which other users of the machine and the shell's history could see.
fn read_password() -> Result<String> {
    if !stdin().is_terminal() {
        let line = stdin().lines().next().transpose()?;
        return line.ok_or_else(|| {
            Diagnostic::new("no password was given").hint("pipe it to standard input, on one line")
        });
    }
    let ask = |prompt| Term::stderr().write_str(prompt).and_then(|()| Term::stderr().read_secure_line());
    let password = ask("Password: ")?;
    if password == ask("Once more: ")? {
        Ok(password)
    } else {
        Err(Diagnostic::new("the two passwords differ"))
    }
}

fn list(store: &Store) -> Result<String> {
    let tokens = store.tokens(None)?;
    let rows = store.accounts()?.into_iter().map(|account| {
        let own = tokens.iter().filter(|token| token.account == account.name);
        let own: Vec<_> = own.map(|token| format!("{}: {}", token.id, token.label)).collect();
        let signed_in = account
            .last_sign_in_at
            .map_or_else(|| "never".to_owned(), |at| at.format("%F %R UTC").to_string());
        [account.name, account.role.to_string(), signed_in, own.join(", ")]
    });
    Ok(listing(["name", "role", "last sign-in", "tokens"], rows))
}
