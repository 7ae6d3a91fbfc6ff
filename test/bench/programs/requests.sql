-- A steady load for SQLite: an index search, a pattern and string functions, @requests times.
create table pairs(key text primary key, value);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 200)
insert into pairs select 'k' || i, i from n;

with recursive n(i) as (select 1 union all select i + 1 from n where i < @requests)
select sum((select length(group_concat(upper(printf('%s=%d', key, value))))
            from (select * from pairs where key > 'k' || (i % 10) limit 20)
            where key like '%1%'))
from n;
