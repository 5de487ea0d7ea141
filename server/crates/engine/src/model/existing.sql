-- The kind of relation $1, and whether it is bare: with nothing that a newly created one would lack,
-- and lacking nothing that a new one would be given. Only a swap clears away the retired table
-- that a view may be reading.
select c.relkind::text,
       c.relpersistence = 'p' and c.relacl is null and c.reloptions is null and c.reltablespace = 0
       and c.relchecks = 0 and c.relreplident in ('d', 'n') and c.relowner = quote_ident(current_user)::regrole
       and not (c.relhasindex or c.relhastriggers or c.relhassubclass or c.relispartition or c.relrowsecurity)
       and not exists (select from pg_description where objoid = c.oid and classoid = c.tableoid)
       and not exists (select from pg_attribute where attrelid = c.oid and attnum > 0
                       and (attnotnull or atthasdef or attacl is not null))
       and not exists (select from pg_rewrite where ev_class = c.oid and rulename <> '_RETURN')
       and not exists (select from pg_inherits where inhrelid = c.oid)
       and not exists (select from pg_policy where polrelid = c.oid)
       and not exists (select from pg_statistic_ext where stxrelid = c.oid)
       and not exists (select from pg_default_acl
                       where defaclrole = c.relowner and defaclnamespace in (0, c.relnamespace))
       and not exists (select from pg_rewrite r
                       join pg_depend d on d.classid = r.tableoid and d.objid = r.oid
                       where r.ev_class = c.oid and d.refclassid = c.tableoid
                         and (select relname from pg_class where oid = d.refobjid) ~ '__retired_')
       and (c.relkind = 'v' or not exists (select from pg_publication))
from pg_class c
where c.oid = to_regclass($1)
