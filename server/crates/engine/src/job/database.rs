//! The database and the log, as templates see them.

use tidemark_diagnostic::{Diagnostic, Result, secrets};
use tidemark_project::NodeId;
use tidemark_report::run::{Event, Level};
use tidemark_template::{Database, LogLevel, QueryResult, ResultColumn};
use tidemark_warehouse::{Field, Session};

use crate::Run;

pub(crate) struct Adapter {
    pub run: Run,
    pub session: Session,
    pub node: Option<NodeId>,
}

impl Database for Adapter {
    fn query(&self, sql: &str) -> Result<QueryResult> {
        let rows = self.session.table(sql)?;
        let column = |field: Field| ResultColumn { type_name: field.type_name().into(), name: field.name };
        let columns = rows.fields.into_iter().map(column).collect();
        Ok(QueryResult { columns, rows: rows.rows, rows_affected: rows.affected })
    }

    fn log(&self, level: LogLevel, message: &str) -> Result<()> {
        let node = self.node.map(|id| self.run.engine().project.node(id));
        match level {
            LogLevel::Debug => self.run.log(Level::Debug, node, message),
            LogLevel::Info => self.run.log(Level::Info, node, message),
            LogLevel::Warn => self.run.warn(node, Diagnostic::new(message).code("JinjaLogWarning"))?,
            LogLevel::Print if self.run.options().prints => {
                self.run.emit(&Event::Output(secrets::mask(message).into_owned()));
            }
            LogLevel::Print => {}
        }
        Ok(())
    }
}
