//! Installs a project's packages.
