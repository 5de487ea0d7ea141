//! Roles and accounts.
