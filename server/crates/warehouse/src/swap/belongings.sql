-- The statements that give a newly created view $2 (a $3) everything that view $1 has now.
with view as (select * from pg_class where oid = $1),
columns as (select * from pg_attribute where attrelid = $1 and attnum > 0),
indexes as (select indexrelid as oid from pg_index where indrelid = $1),
privileges as (
    select '' as on_column, acl.* from view, aclexplode(relacl) acl
    union all
    select format(' (%I)', attname), acl.* from columns, aclexplode(attacl) acl
)
select statement from (
    -- Default privileges would let in roles that the view did not.
    select distinct 1, format('revoke all on %s from %s', $2::text,
                              case grantee when 0 then 'public' else grantee::regrole::text end)
    from pg_default_acl, aclexplode(defaclacl)
    where defaclobjtype = 'r' and defaclrole = quote_ident(current_user)::regrole and grantee <> defaclrole
    union all
    select 2, format('alter %s %s owner to %s', $3::text, $2, relowner::regrole) from view
    union all
    select 3, format('grant %s%s on %s to %s%s', privilege_type, on_column, $2,
                     case grantee when 0 then 'public' else grantee::regrole::text end,
                     case when is_grantable then ' with grant option' end)
    from privileges
    union all
    select 4, format('refresh materialized view %s', $2) from view where relkind = 'm' and relispopulated
    union all
    select 5, pg_get_indexdef(oid) from indexes
    union all
    select 5, pg_get_triggerdef(oid) from pg_trigger where tgrelid = $1 and not tgisinternal
    union all
    select 5, pg_get_ruledef(oid) from pg_rewrite where ev_class = $1 and rulename <> '_RETURN'
    union all
    select 5, pg_get_statisticsobjdef(oid) from pg_statistic_ext where stxrelid = $1
    union all
    select 5, format('alter view %s alter %I set default %s', $2, attname, pg_get_expr(adbin, adrelid))
    from pg_attrdef join columns on adrelid = attrelid and adnum = attnum
    union all
    select 6, format('comment on %s is %L',
                     case objsubid when 0 then $3 || ' ' || $2 else format('column %s.%I', $2, attname) end,
                     description)
    from pg_description left join columns on attnum = objsubid
    where objoid = $1 and classoid = 'pg_class'::regclass
    union all
    select 6, format('comment on index %s is %L', oid::regclass, description)
    from indexes join pg_description on objoid = oid and classoid = 'pg_class'::regclass
) steps (step, statement)
order by step
