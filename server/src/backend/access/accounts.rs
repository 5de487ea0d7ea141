//! Passwords, sessions and tokens, for the pages and the `user` command alike.

use std::sync::LazyLock;
use std::time::Duration;

use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_report::access::Role;
use tidemark_store::Store;
use tidemark_store::access::Credential;

const NAME_CHARS: usize = 100;
const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 8..=1024;
const ATTEMPTS_PER_WINDOW: i32 = 5;
pub const THROTTLE_WINDOW: Duration = Duration::from_mins(5);

/// A hash takes 19 MB and a core, so a flood of sign-ins gets one at a time.
static HASHING: Mutex<()> = Mutex::new(());

/// Is checked in place of an unknown account's, so that the time taken tells nothing.
static DECOY_HASH: LazyLock<Result<String>> = LazyLock::new(|| hash_password(&new_secret()));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Wrong,
    /// The password was not tried.
    Throttled,
}

/// Names are the same however they are capitalised, as a phone's keyboard demands.
pub fn account_name(typed: &str) -> String {
    typed.trim().to_lowercase()
}

pub fn add_account(store: &Store, name: &str, role: Role, password: &str) -> Result<()> {
    let name = account_name(name);
    if !is_valid_name(&name) {
        return Err(Diagnostic::new("this cannot be the name of an account")
            .hint(format!("use 1 to {NAME_CHARS} letters, digits and . _ - + @")));
    }
    store.add_account(&name, role, &hash_password(password)?)
}

pub fn set_password(store: &Store, name: &str, password: &str) -> Result<()> {
    store.set_password(&account_name(name), &hash_password(password)?)
}

fn is_valid_name(name: &str) -> bool {
    (1..=NAME_CHARS).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "._-+@".contains(c))
}

/// What a browser is given at sign-in, to be recognised by. The hash's salt makes it unguessable, and a new
/// password ends it.
pub fn browser_mark(store: &Store, name: &str) -> Result<Option<String>> {
    Ok(store.password_hash(name)?.map(|hash| hex::encode(hash_secret(&hash))))
}

pub fn knows_browser(store: &Store, name: &str, mark: &str) -> Result<bool> {
    Ok(is_valid_name(name)
        && browser_mark(store, name)?.is_some_and(|own| hash_secret(&own) == hash_secret(mark)))
}

/// Attempts from where the account has signed in before are counted apart, so that a stranger's wrong
/// guesses cannot lock its owner out.
pub fn check_password(store: &Store, name: &str, password: &str, is_known_browser: bool) -> Result<Verdict> {
    if !is_valid_name(name) {
        return Ok(Verdict::Wrong);
    }
    // No account's name holds a space.
    let counter = if is_known_browser { format!("{name} known") } else { name.to_owned() };
    if store.count_sign_in_attempt(&counter, THROTTLE_WINDOW)? > ATTEMPTS_PER_WINDOW {
        return Ok(Verdict::Throttled);
    }
    let hash = store.password_hash(name)?.map_or_else(|| DECOY_HASH.clone(), Ok)?;
    let hash = PasswordHash::new(&hash).context("the account's password hash is damaged")?;
    if !is_password_of(&hash, password) {
        return Ok(Verdict::Wrong);
    }
    store.forget_sign_in_attempts(&counter)?;
    Ok(Verdict::Right)
}

fn is_password_of(hash: &PasswordHash, password: &str) -> bool {
    let _turn = HASHING.lock();
    Argon2::default().verify_password(password.as_bytes(), hash).is_ok()
}

fn hash_password(password: &str) -> Result<String> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(Diagnostic::new(format!("a password needs {least} to {most} characters")));
    }
    let _turn = HASHING.lock();
    Ok(Argon2::default().hash_password(password.as_bytes()).context("cannot hash the password")?.to_string())
}

/// Returns the secret for the cookie.
pub fn start_session(store: &Store, name: &str, lifetime: Duration) -> Result<String> {
    let secret = new_secret();
    store.add_credential(Credential::Session, &hash_secret(&secret), name, "", Some(lifetime))?;
    store.note_sign_in(name)?;
    Ok(secret)
}

/// Returns the token, of which only a hash is kept.
pub fn create_token(store: &Store, name: &str, label: &str) -> Result<String> {
    let label = label.trim();
    if !(1..=NAME_CHARS).contains(&label.chars().count()) || label.contains(char::is_control) {
        return Err(Diagnostic::new(format!(
            "say what the token is for, in one line of at most {NAME_CHARS} characters"
        )));
    }
    // The prefix lets a scanner for leaked secrets recognise it.
    let token = format!("tdm_{}", new_secret());
    store.add_credential(Credential::Token, &hash_secret(&token), &account_name(name), label, None)?;
    Ok(token)
}

fn new_secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// 256 random bits cannot be guessed, so a quick hash is enough.
pub fn hash_secret(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}
