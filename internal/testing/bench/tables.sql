-- The tables that speed is measured on. The seed makes them the same everywhere.
CREATE SCHEMA pgtext_bench;
SET search_path = pgtext_bench;
SELECT setseed(0.42);

-- The two extremes: the type that costs the server most to print, and the one that costs it least.
CREATE UNLOGGED TABLE timestamps AS
	SELECT '2024-01-01 00:00Z'::timestamptz + i * '3.141593 s'::interval AS t FROM generate_series(1, 5000000) i;
CREATE UNLOGGED TABLE integers AS
	SELECT 7919 * i::int8 AS n FROM generate_series(1, 5000000) i;

-- Mostly times and numbers.
CREATE UNLOGGED TABLE events AS SELECT
	i::int8 AS id,
	(1e6 * random())::int4 AS account,
	'2024-01-01 00:00Z'::timestamptz + i * '13.141593 s'::interval AS created_at,
	'2024-01-01 00:00Z'::timestamptz + random() * '700 days'::interval AS updated_at,
	CASE WHEN i % 5 > 0 THEN '2024-01-01'::timestamp + random() * '700 days'::interval END AS shipped_at,
	'2020-01-01'::date + i % 2000 AS due,
	1000 * random() AS score,
	i % 3 = 0 AS paid
FROM generate_series(1, 1000000) i;

-- Mostly text, some of which needs quotes.
CREATE UNLOGGED TABLE orders AS SELECT
	i::int8 AS id,
	md5(i::text)::uuid AS ref,
	'2024-01-01 00:00Z'::timestamptz + i * '13.141593 s'::interval AS created_at,
	(10000 * random())::numeric(12, 2) AS total,
	('{new,paid,shipped}'::text[])[i % 3 + 1] AS status,
	format('customer%s@example.com', i) AS email,
	CASE WHEN i % 10 = 0 THEN 'leave at door, ring "twice"' WHEN i % 3 > 0 THEN repeat('lorem ipsum ', i % 5 + 1) END AS note,
	jsonb_build_object('n', i % 100, 'tag', 'x') AS attrs
FROM generate_series(1, 1000000) i;

-- Arrays and a range.
CREATE UNLOGGED TABLE series AS SELECT
	i::int8 AS id,
	tstzrange(start, start + '1 hour'::interval) AS during,
	ARRAY(SELECT start + j * '301.5 s'::interval FROM generate_series(1, 8) j) AS taken_at,
	ARRAY(SELECT random() * j + i % 7 FROM generate_series(1, 8) j) AS readings
FROM generate_series(1, 250000) i, LATERAL (SELECT '2024-01-01 00:00Z'::timestamptz + i * '113.141593 s'::interval AS start) s;

-- For asking whether a type pays in binary.
CREATE UNLOGGED TABLE types AS SELECT
	md5(i::text)::uuid AS uuid,
	(10000 * random())::numeric(12, 2) AS numeric,
	'00:00'::time + random() * '24 hours'::interval AS time,
	random() * '1 year 40 days'::interval AS interval,
	sha512(i::text::bytea) AS bytea,
	1000 * random() AS float8
FROM generate_series(1, 1000000) i;
