-- Tables that nothing was tuned to. The seed makes them the same everywhere.
SELECT setseed(0.42);

-- An order line: integers, four numerics, dates and padded text.
CREATE UNLOGGED TABLE order_lines AS SELECT
	(i / 4)::int8 AS order_id,
	(200000 * random())::int4 AS part,
	(10000 * random())::int4 AS supplier,
	i % 4 + 1 AS line,
	(1 + i % 50)::numeric(15, 2) AS quantity,
	(100000 * random())::numeric(15, 2) AS price,
	(0.1 * random())::numeric(15, 2) AS discount,
	(0.08 * random())::numeric(15, 2) AS tax,
	('{A,N,R}'::text[])[i % 3 + 1]::char(1) AS returned,
	('{F,O}'::text[])[i % 2 + 1]::char(1) AS status,
	'2020-01-01'::date + (2000 * random())::int AS shipped_on,
	'2020-01-01'::date + (2000 * random())::int AS promised_on,
	'2020-01-01'::date + (2000 * random())::int AS received_on,
	('{deliver in person,collect on delivery,none}'::text[])[i % 3 + 1]::char(25) AS instructions,
	('{air,mail,rail,ship,truck}'::text[])[i % 5 + 1]::char(10) AS carrier,
	left(md5(i::text), 10 + i % 22)::varchar(44) AS remark
FROM generate_series(1, 300000) i;

-- A ledger of five numerics.
CREATE UNLOGGED TABLE ledger AS SELECT
	(100000 * random())::numeric(18, 2) AS debit,
	(100000 * random())::numeric(18, 2) AS credit,
	(2e7 * random() - 1e7)::numeric(20, 4) AS balance,
	(2 * random())::numeric(12, 8) AS rate,
	round((50 * random())::numeric, 2) AS fee
FROM generate_series(1, 700000) i;

-- 200 narrow columns, in which a quarter of the values are NULL.
DO $$ BEGIN
	EXECUTE (
		SELECT format('CREATE UNLOGGED TABLE wide AS SELECT %s FROM generate_series(1, 30000) i', string_agg(
			format('CASE WHEN random() >= 0.25 THEN %s END AS c%s', expressions[n % 4 + 1], n), ', ' ORDER BY n))
		FROM generate_series(1, 200) n, (SELECT ARRAY[
			'(1000 * random())::int4',
			'(100 * random())::int2',
			'random() < 0.5',
			'chr(97 + (25 * random())::int) || i % 10'] AS expressions) e);
END $$;

-- Types that few clients know.
CREATE TYPE device_state AS ENUM ('new', 'active', 'retired');
CREATE UNLOGGED TABLE devices AS SELECT
	'10.0.0.0'::inet + (16000000 * random())::int8 AS address,
	(enum_range(NULL::device_state))[i % 3 + 1] AS state,
	(5000 * random())::numeric::money AS cost,
	ARRAY['rack' || i % 40, 'zone ' || i % 7] AS tags,
	point(360 * random() - 180, 180 * random() - 90) AS place
FROM generate_series(1, 400000) i;
