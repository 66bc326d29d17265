// Rowsecurity is a service on pgxpool that serves each tenant a download of its own rows, and fetches two of them.
// It uses DATABASE_URL, whose role must be able to make roles, or else a throwaway server.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

// name is that of the example's role and schema, which it removes again.
var name = "example_" + strings.ToLower(rand.Text())

func orders(pool *pgxpool.Pool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, tenant := r.Context(), r.PathValue("tenant") // a real service takes the tenant from its login
		stats, err := export.Serve(w, r, "orders.csv", func(w io.Writer) (stats export.Stats, err error) {
			err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
				// Both settings end with the transaction, so the next user of the connection does not inherit them.
				_, err := tx.Exec(ctx, "SELECT set_config('role', $1, true), set_config('app.tenant', $2, true)", name, tenant)
				if err == nil {
					stats, err = pgxexport.Query(ctx, w, tx, export.Options{Header: true}, "SELECT id, total FROM "+name+".orders ORDER BY id")
				}
				return err
			})
			return stats, err
		})
		if err != nil {
			log.Print(err)
			if stats.Bytes == 0 { // otherwise Serve has aborted the response
				http.Error(w, "The export failed.", http.StatusInternalServerError)
			}
		}
	}
}

const setUp = `
CREATE ROLE %[1]s ROLE CURRENT_USER;
CREATE SCHEMA %[1]s;
CREATE TABLE %[1]s.orders (id int, tenant text, total numeric(12, 2));
INSERT INTO %[1]s.orders VALUES (1, 'north', 10.5), (2, 'south', 99.9), (3, 'north', 7);
ALTER TABLE %[1]s.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON %[1]s.orders USING (tenant = current_setting('app.tenant'));
GRANT USAGE ON SCHEMA %[1]s TO %[1]s;
GRANT SELECT ON %[1]s.orders TO %[1]s`

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	pool, err := pgxpool.New(ctx, dsn)
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := pool.Exec(ctx, fmt.Sprintf(setUp, name)); err != nil {
		return err
	}
	defer func() {
		if _, err := pool.Exec(context.WithoutCancel(ctx), fmt.Sprintf("DROP SCHEMA %[1]s CASCADE; DROP ROLE %[1]s", name)); err != nil {
			log.Print(err)
		}
	}()

	mux := http.NewServeMux()
	mux.Handle("GET /{tenant}/orders.csv", orders(pool))
	server := httptest.NewServer(mux)
	defer server.Close()
	for _, tenant := range []string{"north", "south"} {
		fmt.Println(tenant + ":")
		if err := fetch(ctx, server.URL+"/"+tenant+"/orders.csv"); err != nil {
			return err
		}
	}
	return nil
}

func fetch(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
