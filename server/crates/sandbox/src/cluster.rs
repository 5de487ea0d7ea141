//! The server's files: data, password, log and the lock that makes them ours.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fs_err::os::unix::fs::OpenOptionsExt;
use tidemark_diagnostic::Result;

use crate::account::Account;
use crate::{USER, binaries, cannot_start};

/// Holds the data of a folder that only root can enter, such as one under `/root`.
const SHARED_HOME: &str = "/var/lib/tidemark";
/// Long enough for the server of a process that was just killed to finish stopping.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
const LOCALE: &str = if cfg!(target_os = "linux") { "C.UTF-8" } else { "C" };

pub struct Cluster {
    pub password: String,
    pub data: PathBuf,
    pub log: PathBuf,
    /// Every server process inherits it, so holding it proves that none is left.
    pub lock: File,
    account: Account,
    binaries: PathBuf,
}

impl Cluster {
    pub fn open(folder: &Path) -> Result<Self> {
        fs_err::create_dir_all(folder).map_err(cannot_start)?;
        let lock = lock(folder)?;
        let account = Account::choose()?;
        let home = home(folder, &account).map_err(cannot_start)?;
        let data = home.join("data");
        let version = fs_err::read_to_string(data.join("PG_VERSION")).ok();
        let binaries = binaries::find(version.and_then(|text| text.trim().parse().ok()))?;
        let mut cluster =
            Self { password: String::new(), data, log: folder.join("log"), lock, account, binaries };
        let password_file = home.join("password");
        if !cluster.data.exists() {
            cluster.initialize(&password_file).map_err(cannot_start)?;
        }
        cluster.password = fs_err::read_to_string(password_file).map_err(cannot_start)?;
        Ok(cluster)
    }

    pub fn command(&self, program: &str) -> Command {
        self.account.command(self.binaries.join(program))
    }

    /// Builds the data beside its place and then moves it in, so an interrupted start leaves no half cluster.
    fn initialize(&self, password_file: &Path) -> io::Result<()> {
        let mut options = fs_err::OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(0o600);
        options.open(password_file)?.write_all(random_text().as_bytes())?;
        self.account.take_over(password_file)?;

        let draft = self.data.with_extension("new");
        if draft.exists() {
            fs_err::remove_dir_all(&draft)?;
        }
        fs_err::create_dir(&draft)?;
        self.account.take_over(&draft)?;
        let output = self
            .command("initdb")
            .args(["--username", USER, "--auth=scram-sha-256", "--encoding=UTF8", "--locale", LOCALE])
            .arg("--pwfile")
            .arg(password_file)
            .arg(&draft)
            .env("TZ", "UTC")
            .output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
        }
        fs_err::rename(draft, &self.data)
    }
}

fn lock(folder: &Path) -> Result<File> {
    let file = fs_err::File::create(folder.join("lock")).map_err(cannot_start)?.into_file();
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(cannot_start(error)),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(Duration::from_millis(50)),
            Err(TryLockError::WouldBlock) => {
                return Err(cannot_start(format!("{} is in use by another process", folder.display()))
                    .hint("stop that process, or choose another folder"));
            }
        }
    }
}

/// `folder` itself if the server's account can enter it, or else a folder elsewhere that it links to.
fn home(folder: &Path, account: &Account) -> io::Result<PathBuf> {
    let folder = fs_err::canonicalize(folder)?;
    let link = folder.join("elsewhere");
    if !link.is_symlink() {
        if folder.join("data").exists() || account.can_enter(&folder) {
            return Ok(folder);
        }
        fs_err::os::unix::fs::symlink(Path::new(SHARED_HOME).join(random_text()), &link)?;
    }
    let home = fs_err::read_link(link)?;
    fs_err::create_dir_all(&home)?;
    Ok(home)
}

fn random_text() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}
