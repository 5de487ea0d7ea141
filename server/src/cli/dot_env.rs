//! The `.env` file.

use std::io::ErrorKind;

use tidemark_diagnostic::{Diagnostic, Result};

/// The nearest `.env`, from the working folder upwards, supplies the variables that are not set.
pub fn load_dot_env() -> Result<()> {
    let Ok(start) = std::env::current_dir() else { return Ok(()) };
    let Some(file) = start.ancestors().map(|folder| folder.join(".env")).find(|file| file.is_file()) else {
        return Ok(());
    };
    let shown = file.display();
    let text = match fs_err::read_to_string(&file) {
        // A service manager often reads it for a user who may not.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(()),
        read => read.ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
            Diagnostic::new(format!("cannot read {shown} as text")).hint("save it as UTF-8")
        })?,
    };
    dotenvy::from_read(text.as_bytes()).map_err(|error| {
        // The line may hold a password, so only its name is shown.
        let line = if let dotenvy::Error::LineParse(line, _) = &error { line.as_str() } else { "" };
        let name = line.split_once('=').map_or_default(|(name, _)| format!(" that sets {name}"));
        Diagnostic::new(format!("cannot read a line of {shown}{name}"))
            .hint("write NAME=value, with single quotes around a value that holds spaces, quotes or `$`")
    })
}
