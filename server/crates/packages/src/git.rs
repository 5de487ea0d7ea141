//! Checks packages out with the user's own `git`, so that their keys and credential helpers apply.

use std::path::Path;
use std::process::Command;

use tidemark_diagnostic::{Diagnostic, Result};

/// Puts the files of `revision` in the new folder `into`, and returns the commit. A relative `url`
/// starts from `project_root`.
pub(crate) fn check_out(url: &str, revision: &str, project_root: &Path, into: &Path) -> Result<String> {
    if revision.starts_with(['-', '+']) || revision.contains(':') {
        return Err(Diagnostic::new(format!("`{revision}` is not a revision"))
            .hint("name a tag, a branch or a commit"));
    }
    fs_err::create_dir_all(into)?;
    // Beside the files, not among them: it records the address, which may hold a token.
    let repository = into.with_extension("git");
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command.current_dir(project_root).env("GIT_DIR", &repository).env("GIT_WORK_TREE", into);
        run(command.env_remove("GIT_INDEX_FILE").args(arguments))
    };
    git(&["init", "--quiet"])?;
    let wanted = if git(&["fetch", "--quiet", "--depth=1", "--", url, revision]).is_ok() {
        "FETCH_HEAD"
    } else {
        // A shortened commit can be found only in the whole history.
        git(&["fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*"])
            .map_err(|error| error.hint("check the address, and that `git clone` works for it"))?;
        revision
    };
    let commit =
        git(&["rev-parse", "--verify", "--quiet", &format!("{wanted}^{{commit}}")]).map_err(|_| {
            Diagnostic::new(format!("the repository has no revision `{revision}`"))
                .hint("name a tag, a branch or a commit")
        })?;
    git(&["checkout", "--quiet", "--force", "--detach", &commit])?;
    Ok(commit)
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| {
        Diagnostic::new(format!("cannot run git: {error}")).hint("install git to use git packages")
    })?;
    if !output.status.success() {
        return Err(Diagnostic::new(format!(
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
