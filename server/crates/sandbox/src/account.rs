//! The system account that runs the server: PostgreSQL refuses to run as root.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::unistd::{User, geteuid};
use tidemark_diagnostic::Result;

use crate::cannot_start;

pub enum Account {
    Own,
    Unprivileged(User),
}

impl Account {
    pub fn choose() -> Result<Self> {
        if !geteuid().is_root() {
            return Ok(Self::Own);
        }
        let user = ["postgres", "nobody"].iter().find_map(|name| User::from_name(name).ok().flatten());
        user.map(Self::Unprivileged).ok_or_else(|| {
            cannot_start("it may not run as root, and there is no `postgres` or `nobody` account")
                .hint("run this as an ordinary user")
        })
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir("/");
        if let Self::Unprivileged(user) = self {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    pub fn can_enter(&self, folder: &Path) -> bool {
        self.command("test").arg("-x").arg(folder).status().is_ok_and(|status| status.success())
    }

    pub fn take_over(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Own => Ok(()),
            Self::Unprivileged(user) => {
                fs_err::os::unix::fs::chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw()))
            }
        }
    }
}
