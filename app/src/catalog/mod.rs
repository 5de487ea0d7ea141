//! The project's docs: the overview, a page for every node, the tree and search.

mod index;
mod kind;
mod node;
mod overview;
mod palette;
mod requests;
mod site;
mod tree;
mod types;

pub use index::{Entry, Index, Marks, StoredColumns};
pub use kind::Kind;
pub use node::NodePage;
pub(crate) use node::health_label;
pub use overview::OverviewPage;
pub(crate) use palette::Palette;
pub(crate) use requests::database_trouble;
pub use site::{ExportedNode, Site, site};
use tidemark_diagnostic::Result;
use tidemark_report::grid::Grid;
use tidemark_report::housekeeping::{QueryPlan, Storage};
use tidemark_report::runs::NodeOutcome;
pub(crate) use tree::{Tree, provide_open_node};
pub use types::*;

/// What these pages ask of the server.
pub trait Catalog: Send + Sync {
    fn overview(&self) -> Overview;

    /// Why the database cannot be read, if it cannot.
    fn database_trouble(&self) -> Option<String>;

    fn node(&self, unique_id: &str) -> Option<NodeDetail>;

    fn branch(&self, request: &BranchRequest) -> Branch;

    fn search(&self, text: &str) -> Vec<Hit>;

    /// The descriptions that a node's undescribed columns take from upstream.
    fn inherited(&self, unique_id: &str) -> Result<Vec<Inherited>>;

    /// The node's SQL as on a first build; `None` if its Jinja must query the database.
    fn compiled(&self, unique_id: &str) -> Result<Option<Code>>;

    /// The same with the database, whose rows may end up in the SQL.
    fn compiled_with_database(&self, unique_id: &str) -> Result<Code>;

    /// The first rows of a node, or the first failing rows of a test.
    fn sample(&self, unique_id: &str) -> Result<Grid>;

    /// A node's latest outcomes, newest first.
    fn history(&self, unique_id: &str) -> Result<Vec<NodeOutcome>>;

    fn storage(&self, unique_id: &str) -> Result<Storage>;

    fn plan(&self, unique_id: &str) -> Result<QueryPlan>;
}
