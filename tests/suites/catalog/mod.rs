//! The web app's shell, the docs pages and the server's guards.
