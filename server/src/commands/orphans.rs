//! `orphans`.

use tidemark_app::ui::format;
use tidemark_engine::housekeeping;
use tidemark_report::housekeeping::{Fate, Orphan};
use tidemark_report::run::{Exit, Level};

use crate::invocation::{Ending, Invocation};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Drop them. Snapshots, disabled nodes and relations that something else depends on are kept
    #[arg(long)]
    drop: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let engine = invocation.engine()?;
    let orphans =
        if args.drop { housekeeping::drop_orphans(&engine) } else { housekeeping::orphans(&engine) }?;
    if orphans.is_empty() {
        invocation.log(Level::Info, "No orphans: everything that Tidemark built here belongs to a node.");
        return Ok(Exit::Success);
    }
    invocation.print(terminal::listing(
        ["relation", "kind", "size", "built for", "state"],
        orphans.iter().map(row),
    ));
    if orphans.iter().any(|orphan| orphan.fate == Fate::Listed) {
        invocation.log(Level::Info, "Nothing was changed. `tidemark orphans --drop` drops them.");
    }
    let mut exit = Exit::Success;
    for orphan in orphans {
        if let Fate::Refused(error) = orphan.fate {
            invocation
                .log(Level::Error, error.context(format!("cannot drop {}", orphan.relation)).to_string());
            exit = Exit::Failure;
        }
    }
    Ok(exit)
}

fn row(orphan: &Orphan) -> [String; 5] {
    let fate = match orphan.fate {
        Fate::Listed => "can be dropped",
        Fate::Dropped => "dropped",
        Fate::KeptAsSnapshot => "kept: a snapshot",
        Fate::KeptAsDisabled => "kept: its node is only disabled",
        Fate::Refused(_) => "kept: see below",
    };
    [&orphan.relation, &orphan.kind, &format::bytes(orphan.bytes), &orphan.unique_id, fate].map(String::from)
}
