-- Small and large tables of unlike shapes, to find the one that some way of reading handles badly.
SET search_path = pgtext_bench;
SELECT setseed(0.17);

-- A page of a list, and a table of settings with one row.
CREATE UNLOGGED TABLE page AS SELECT * FROM orders LIMIT 100;
CREATE UNLOGGED TABLE one_row AS SELECT * FROM orders LIMIT 1;

-- A join table: nothing but two keys.
CREATE UNLOGGED TABLE links AS
	SELECT i AS parent, (1e6 * random())::int4 AS child FROM generate_series(1, 300000) i;

-- Short strings, with a quarter of them NULL.
CREATE UNLOGGED TABLE contacts AS SELECT
	md5(i::text)::uuid AS id,
	'Name ' || i AS name,
	format('user%s@example.com', i) AS email,
	CASE WHEN i % 4 > 0 THEN '+1 555 ' || i END AS phone,
	('{DE,FR,US,JP}'::text[])[i % 4 + 1]::char(2) AS country
FROM generate_series(1, 100000) i;

-- Long text with quotes and line breaks, and JSON.
CREATE UNLOGGED TABLE articles AS SELECT
	i AS id,
	repeat(md5(i::text) || E' said "so", and left.\n', 30) AS body,
	jsonb_build_object('id', i, 'tags', ARRAY['a', 'b'], 'summary', repeat(md5(i::text), 8)) AS meta
FROM generate_series(1, 10000) i;

-- Files of 16 kB, which do not compress.
CREATE UNLOGGED TABLE attachments AS SELECT
	i AS id,
	(SELECT string_agg(sha512((i * 256 + j)::text::bytea), '') FROM generate_series(1, 256) j) AS content
FROM generate_series(1, 1000) i;
