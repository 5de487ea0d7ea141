//! Accounts, roles and tokens.
