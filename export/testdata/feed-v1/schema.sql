-- The tables that this folder's feed was exported from. Users have stored such feeds, so its files must never change.
CREATE SCHEMA shop;
CREATE DOMAIN shop.price AS numeric(12,2);
CREATE TABLE shop.customers (
	id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name text NOT NULL,
	initial text GENERATED ALWAYS AS (left(name, 1)) STORED,
	invited_by int REFERENCES shop.customers
);
CREATE TABLE shop.orders (
	id bigserial,
	placed_at timestamptz,
	customer int REFERENCES shop.customers,
	total shop.price,
	tags text[],
	PRIMARY KEY (id, placed_at)
) PARTITION BY RANGE (placed_at);
CREATE TABLE shop.old_orders PARTITION OF shop.orders FOR VALUES FROM (MINVALUE) TO ('2026-01-01 00:00+00');
CREATE TABLE shop.new_orders PARTITION OF shop.orders DEFAULT;
CREATE TABLE shop.notes (note text);
CREATE TABLE shop.old_notes () INHERITS (shop.notes);
CREATE TABLE shop.cards (customer int PRIMARY KEY REFERENCES shop.customers, number text);
