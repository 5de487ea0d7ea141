//! The `grants` config. A node that has one is left with those grants and no others.

use itertools::Itertools;
use serde_json::json;
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Ident, args};

use crate::Job;
use crate::model::overrides;

const MACROS: [&str; 4] = ["apply_grants", "get_grant_sql", "get_revoke_sql", "get_show_grant_sql"];

/// With $2, leaves out what default privileges give to every new relation.
const GRANTED: &str = "
    select lower(acl.privilege_type), coalesce(r.rolname::text, 'public')
    from pg_class c cross join aclexplode(c.relacl) acl left join pg_roles r on r.oid = acl.grantee
    where c.oid = to_regclass($1) and acl.grantor = c.relowner and acl.grantee <> c.relowner
      and not ($2 and exists (
          select from pg_default_acl d, aclexplode(d.defaclacl) given
          where d.defaclrole = c.relowner and d.defaclobjtype = 'r' and d.defaclnamespace in (0, c.relnamespace)
            and (given.grantee, given.privilege_type) = (acl.grantee, acl.privilege_type)))";

pub(super) fn apply(job: &Job<'_>) -> Result<()> {
    let (config, relation) = (&job.node.config, job.relation());
    if overrides::is_overridden(job, &MACROS) {
        let call = "apply_grants(relation, wanted, should_revoke=true)";
        return overrides::call(job, call, &relation, [("wanted", json!(config.map("grants")))]).map(drop);
    }
    let grants = config.grants();
    if grants.is_empty() {
        return Ok(());
    }
    let wanted = grants
        .iter()
        .flat_map(|(privilege, roles)| roles.iter().map(|role| (privilege.trim(), grantee(role))));
    let wanted = wanted.collect_vec();
    let is_always_new = matches!(config.materialized(), "view" | "table");
    let granted: Vec<(String, String)> =
        job.session.fetch(GRANTED, args![relation.to_string(), is_always_new])?;
    let granted = granted.into_iter().map(|(privilege, role)| (privilege, Ident::new(role))).collect_vec();
    let is_same = |has: &(String, Ident), wants: &(&str, Ident)| {
        has.1 == wants.1 && has.0.eq_ignore_ascii_case(wants.0)
    };
    let revokes = granted.iter().filter(|has| !wanted.iter().any(|wants| is_same(has, wants)));
    let grants = wanted.iter().filter(|wants| !granted.iter().any(|has| is_same(has, wants)));
    // Revoking comes first, since `all` is listed as its separate privileges and is then granted again.
    let statements = revokes
        .map(|(privilege, role)| format!("revoke {privilege} on {relation} from {role} cascade"))
        .chain(grants.map(|(privilege, role)| format!("grant {privilege} on {relation} to {role}")))
        .join(";\n");
    if statements.is_empty() { Ok(()) } else { job.session.batch(&statements).map(drop) }
}

/// PostgreSQL reads `"public"` as everyone, quoted or not.
fn grantee(written: &str) -> Ident {
    let group = written.trim().split_once(' ').filter(|(word, _)| word.eq_ignore_ascii_case("group"));
    Ident::from_sql(group.map_or(written, |(_, name)| name))
}
