//! Old relations that are kept, under another name, for views that have yet to be rebuilt.

use itertools::Itertools;
use tidemark_diagnostic::Result;

use super::dependents::Survey;
use super::locks::LONGEST_WAIT;
use super::{Swap, scratch_name};
use crate::{Relation, RelationKind, args};

pub(super) const NAME_PATTERN: &str = "__retired_[0-9a-f]{8}$";

const UNREAD: &str = "
    select c.oid::regclass::text, c.relkind::text from pg_class c
    where c.relname ~ $1 and c.relkind in ('r', 'p', 'v', 'm') and pg_has_role(c.relowner, 'usage')
      and not exists (select from pg_depend d join pg_rewrite r on r.oid = d.objid
                      where d.refclassid = 'pg_class'::regclass and d.refobjid = c.oid
                        and d.classid = 'pg_rewrite'::regclass and r.ev_class <> c.oid)";

const PARTS: &str = "
    with tables as (select $1::text::regclass::oid as oid
                    union all select inhrelid from pg_inherits where inhparent = $1::text::regclass)
    select oid::regclass::text from tables where oid <> $1::text::regclass
    union all select indexrelid::regclass::text from pg_index join tables on indrelid = tables.oid";

pub(super) fn name_for(target: &Relation) -> Relation {
    scratch_name(target, "retired")
}

/// Whether this is the copy of a replaced relation that some view still reads.
pub fn is_retired(relation: &Relation) -> bool {
    let end = relation.name.as_str().rsplit_once("__retired_").map(|(_, end)| end);
    end.is_some_and(|end| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Swap<'_> {
    /// Frees the names of a retired table's indexes and partitions for its successor's.
    pub(super) fn rename_parts_away(&self, retired: &Relation) -> Result<()> {
        let parts: Vec<(String,)> = self.session.fetch(PARTS, args![retired.to_string()])?;
        let rename = |(at, (part,)): (usize, &(String,))| {
            format!("alter table {part} rename to {}", retired.name.suffixed(&format!("_{at}")))
        };
        self.session.batch(&parts.iter().enumerate().map(rename).join(";\n")).map(drop)
    }

    /// Drops the retired relations that have lost their last reader.
    pub(super) fn sweep(&self, survey: &Survey) -> Result<()> {
        let mut may_find_more = survey.reads_retired;
        while std::mem::take(&mut may_find_more) {
            for (name, code) in self.session.fetch::<(String, String)>(UNREAD, args![NAME_PATTERN])? {
                let keyword = RelationKind::from_code(&code).map_or("table", RelationKind::keyword);
                let drop_it = || self.session.batch(&format!("drop {keyword} {name}"));
                // One that is in use is left to a later sweep.
                may_find_more |= self.try_once(&[], LONGEST_WAIT, drop_it).is_ok();
            }
        }
        Ok(())
    }
}
