//! The design system. Its styles are in `style/base`.

mod activity;
mod code;
mod controls;
mod dialog;
mod diff;
mod feedback;
pub mod format;
mod icon;
mod layout;
mod load;
mod navigation;
#[cfg(feature = "ssr")]
pub(crate) mod preload;
mod status;
mod table;
mod task;
mod timeline;
mod url_state;

pub(crate) use activity::provide_activity;
pub use activity::{Activity, activity};
pub use code::CodeBlock;
pub use controls::{Button, ButtonKind, Checkbox, Field, Select, TextInput};
pub use dialog::{Confirm, Dialog};
pub use diff::{Change, DiffRow, DiffTable, change_mark};
pub use feedback::{Empty, ErrorView, Notice, with_code};
pub use icon::{Icon, icon};
pub use layout::{Card, Fact, Page, Stat, count_stat};
pub(crate) use load::PRELOADED_ID;
pub use load::{Loaded, load, load_later};
pub use navigation::{Pager, Tab, Tabs};
pub use status::{Badge, StatusMark, Tone};
pub use table::{DataTable, Heading, Table, cell};
pub use task::{Task, task};
pub use timeline::{Ago, Segment, Timeline};
pub use url_state::{Query, draft_of, param, query};

pub use crate::shell::{use_caller, use_may};
