-- Grafana's read-only login. This is a script for psql 15 or later.
\getenv password READER_PASSWORD
select 'create role grafana login in role lowwater_reader' where to_regrole('grafana') is null \gexec
alter role grafana password :'password';
