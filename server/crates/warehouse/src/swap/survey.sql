-- The relation $1, the views directly on it, the tables that refer to it, and the retired
-- relations that it reads.
select role, c.oid, c.relkind::text, c.oid::regclass::text, c.relowner::regrole::text
from (
    select 'target' as role, to_regclass($1)::oid as oid
    union
    select 'view', r.ev_class
    from pg_depend d join pg_rewrite r on r.oid = d.objid
    where d.refclassid = 'pg_class'::regclass and d.refobjid = to_regclass($1)
      and d.classid = 'pg_rewrite'::regclass and r.rulename = '_RETURN' and r.ev_class <> d.refobjid
    union
    select 'referrer', k.conrelid
    from pg_depend d join pg_constraint k on k.oid = d.objid
    where d.refclassid = 'pg_class'::regclass and d.refobjid = to_regclass($1)
      and d.classid = 'pg_constraint'::regclass and k.confrelid = d.refobjid and k.conrelid <> d.refobjid
    union
    select 'read', d.refobjid
    from pg_rewrite r join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid
    where r.ev_class = to_regclass($1) and d.refclassid = 'pg_class'::regclass and d.refobjid <> r.ev_class
) related
join pg_class c using (oid)
where role <> 'read' or c.relname ~ $2
order by role = 'target', c.oid
