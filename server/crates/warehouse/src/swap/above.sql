-- The relation $1 and the views on it, at most $2 layers up, in the order in which readers lock them.
-- Reading a view's query would lock all that it reads until the commit, so this takes only names.
with recursive above (oid, depth) as (
    select to_regclass($1)::oid, 0
    union
    select r.ev_class, above.depth + 1
    from above
    cross join lateral (
        select objid from pg_depend
        where refclassid = 'pg_class'::regclass and refobjid = above.oid and classid = 'pg_rewrite'::regclass
        offset 0
    ) d
    join pg_rewrite r on r.oid = d.objid
    where above.depth < $2 and r.rulename = '_RETURN' and r.ev_class <> above.oid
)
select c.oid, n.nspname::text as schema, c.relname::text as name,
       case when pg_has_role(c.relowner, 'usage') then c.relowner::regrole::text end as owner
from (select oid, max(depth) as depth from above group by oid) found
join pg_class c using (oid)
join pg_namespace n on n.oid = c.relnamespace
order by found.depth desc, c.oid
