-- The views that stand on $1 (on its columns $3, if given), at most $2 layers up, lowest first.
-- `roots` are the views directly on $1 through which each is reached.
with recursive above (oid, root, depth) as (
    select r.ev_class, r.ev_class, 1
    from pg_depend d join pg_rewrite r on r.oid = d.objid
    where d.refclassid = 'pg_class'::regclass and d.refobjid = to_regclass($1)
      and d.classid = 'pg_rewrite'::regclass and r.rulename = '_RETURN' and r.ev_class <> d.refobjid
      and ($3::text[] is null or d.refobjsubid in (
          select attnum from pg_attribute where attrelid = d.refobjid and attname::text = any($3)))
    union
    select r.ev_class, above.root, above.depth + 1
    from above
    cross join lateral (
        select objid from pg_depend
        where refclassid = 'pg_class'::regclass and refobjid = above.oid and classid = 'pg_rewrite'::regclass
        offset 0
    ) d
    join pg_rewrite r on r.oid = d.objid
    where above.depth < $2 and r.rulename = '_RETURN' and r.ev_class <> above.oid
)
select c.oid, n.nspname::text as schema, c.relname::text as name, c.relkind = 'm' as is_materialized, roots,
       concat(' with (' || (select string_agg(format('%I = %L', option_name, option_value), ', ')
                            from pg_options_to_table(c.reloptions)) || ')',
              (select format(' tablespace %I', spcname) from pg_tablespace where oid = c.reltablespace)) as options,
       rtrim(pg_get_viewdef(c.oid), ';') as query,
       c.relowner::regrole::text as owner,
       c.relowner <> quote_ident(current_user)::regrole
           and has_table_privilege(c.relowner, to_regclass($1), 'select') as owner_reads
from (select oid, array_agg(distinct root) as roots, max(depth) as depth from above group by oid) found
join pg_class c using (oid)
join pg_namespace n on n.oid = c.relnamespace
order by found.depth, c.oid
