//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// application is a database such as applications have. Its last statements add constraints that older rows break.
const application = `
CREATE EXTENSION citext;
CREATE TYPE public.state AS ENUM ('open', 'paid');
CREATE SEQUENCE public.invoice_numbers;
CREATE SEQUENCE sales.unused START 7;
CREATE SEQUENCE sales.ids;
CREATE DOMAIN sales.id AS int8 DEFAULT nextval('sales.ids');
CREATE DOMAIN public.price AS numeric(12,2) CHECK (VALUE >= 0);
CREATE FUNCTION public.invoice_number() RETURNS text LANGUAGE sql AS $$SELECT 'I-' || nextval('public.invoice_numbers')$$;

CREATE TABLE public.teams (id sales.id PRIMARY KEY, owner int8 NOT NULL, password_hash text);
CREATE TABLE public.users (
	id int8 GENERATED ALWAYS AS IDENTITY PRIMARY KEY, team int8 CONSTRAINT fk REFERENCES public.teams,
	email citext UNIQUE, domain text GENERATED ALWAYS AS (split_part(email::text, '@', 2)) STORED, changed_at timestamptz);
CREATE TABLE sales.invoices (
	number text DEFAULT public.invoice_number(), day date, customer int REFERENCES sales.customers, state public.state,
	total public.price, PRIMARY KEY (number, day)) PARTITION BY RANGE (day);
CREATE TABLE public.old_invoices PARTITION OF sales.invoices FOR VALUES FROM (MINVALUE) TO ('2026-01-01');
CREATE TABLE sales.new_invoices PARTITION OF sales.invoices DEFAULT;
CREATE TABLE public.log (id serial, note text, author int8);
CREATE TABLE public.old_log () INHERITS (public.log);

CREATE FUNCTION public.touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changed_at := clock_timestamp(); RETURN NEW; END';
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON public.users FOR EACH ROW EXECUTE FUNCTION public.touch();
CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.log (note) VALUES (NEW.number); RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON sales.invoices FOR EACH ROW EXECUTE FUNCTION public.note();

INSERT INTO public.teams (owner) VALUES (1), (2);
INSERT INTO public.users (team, email) VALUES (1, 'Ada@example.com'), (2, 'bo@example.org');
INSERT INTO sales.invoices (day, customer, state, total) VALUES ('2025-05-05', 1, 'paid', 10.5), ('2026-02-02', 1, 'open', 0);
INSERT INTO public.log (note, author) VALUES ('', 99);
INSERT INTO public.old_log (note) VALUES ('old');
CREATE MATERIALIZED VIEW sales.spending AS SELECT name, sum(total) FROM sales.invoices JOIN sales.customers c ON c.id = customer GROUP BY 1;
CREATE MATERIALIZED VIEW public.best AS SELECT name FROM sales.spending;

ALTER TABLE public.teams ADD CONSTRAINT fk FOREIGN KEY (owner) REFERENCES public.users;
ALTER TABLE public.log ADD CHECK (note <> '') NOT VALID, ADD FOREIGN KEY (author) REFERENCES public.users NOT VALID;
ALTER DOMAIN public.price ADD CHECK (VALUE > 0) NOT VALID`

// definitions lists a database's constraints, indexes and triggers.
const definitions = `
SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE oid >= 16384
UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE c.oid >= 16384 AND relkind <> 't'
UNION ALL SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger WHERE tgconstraint = 0 ORDER BY 1`

// newTarget makes an empty database, and gives the scripts its name in a variable.
func (r *recipe) newTarget(variable string) pgtest.Oracle {
	target := pgtest.NewOracle(r.t, pgtest.With(newDatabase(r.t, "UTF8"), "timezone=UTC"))
	r.env = append(r.env, variable+"="+strings.TrimSpace(target.CSV("SELECT current_database()")))
	return target
}

func testStagingRecipe(t *testing.T, r recipe) {
	r.oracle.Run(application)
	r.run(0, false)
	r.env = append(r.env, "STAGING=")
	r.run(0, false)
	pgtest.Equal(t, "files beside the command, without a target", len(r.files()), 1)

	staging := r.newTarget("STAGING")
	r.run(0, true)
	for _, query := range []string{
		"TABLE teams", "TABLE users", "TABLE sales.orders", "SELECT tableoid::regclass, * FROM sales.invoices ORDER BY 2",
		"SELECT tableoid::regclass, * FROM log ORDER BY 2", "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1", definitions,
	} {
		pgtest.Same(t, query, staging.CSV(query), r.oracle.CSV(query))
	}
	pgtest.Equal(t, "the masked rows", staging.CSV("TABLE sales.customers")+staging.CSV("TABLE best"), "1,user1,DE,\nuser1\n")
	pgtest.Equal(t, "tables that were not analyzed", staging.CSV("SELECT relname FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND reltuples < 0"), "")
	staging.Run(`INSERT INTO sales.customers DEFAULT VALUES; INSERT INTO users DEFAULT VALUES; INSERT INTO teams (owner) VALUES (3);
		INSERT INTO sales.invoices (day) VALUES ('2025-05-05')`)
}

// testMergingRuns runs both halves of the incremental recipe while transactions overlap each other and the runs.
func testMergingRuns(t *testing.T, r recipe) {
	warehouse := r.newTarget("WAREHOUSE")
	warehouse.Run(`CREATE SCHEMA sales;
		CREATE TABLE sales.orders (id int PRIMARY KEY, region text, placed_at timestamptz, total numeric, written_by xid8)`)
	r.oracle.Run("ALTER TABLE sales.orders ADD PRIMARY KEY (id)")

	const writers = 3
	stop := make(chan struct{})
	var running sync.WaitGroup
	for writer := range writers {
		conn := pgtest.NewOracle(t, r.dsn)
		random := rand.New(rand.NewPCG(uint64(writer), 31))
		running.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
				}
				end := []string{"COMMIT", "COMMIT", "ROLLBACK"}[random.IntN(3)]
				sql := fmt.Sprintf(`BEGIN; INSERT INTO sales.orders (id, total) VALUES (%d, 1) ON CONFLICT (id) DO UPDATE SET total = orders.total + 1;
					SELECT pg_sleep(%f); %s`, random.IntN(30), random.Float64()/20, end)
				if err := conn.Exec(t.Context(), sql).Close(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	stopWriters := sync.OnceFunc(func() {
		close(stop)
		running.Wait()
	})
	defer stopWriters()
	for range 3 {
		r.run(1, true)
		r.run(2, true)
	}
	stopWriters()
	r.run(1, true)
	r.run(2, true)
	const rows = "TABLE sales.orders ORDER BY id"
	pgtest.Same(t, "the warehouse", warehouse.CSV(rows), r.oracle.CSV(rows))
}
