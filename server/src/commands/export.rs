//! Files that a command writes where it is told to.

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tidemark_diagnostic::{Diagnostic, Result};

/// A failed export leaves the file that was there. A link is followed, and a pipe is written to.
pub fn save(path: &Path, export: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write_to = |file: &mut dyn Write| -> Result<()> {
        let mut out = BufWriter::new(file);
        export(&mut out)?;
        Ok(out.flush()?)
    };
    let existing = fs_err::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return write_to(&mut fs_err::File::create(path)?);
    }
    let file = fs_err::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |found| found.permissions());
    let mut draft = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(file.parent().unwrap_or(&file))
        .map_err(|error| {
            Diagnostic::new(format!("cannot write {}: {}", path.display(), error.kind()))
                .hint("name a file in a folder that exists, and that you may write to")
        })?;
    write_to(&mut draft)?;
    Ok(fs_err::rename(draft.path(), file)?)
}
