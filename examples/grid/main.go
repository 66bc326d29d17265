// Grid is a page that runs a statement, and shows its first 500 rows with their types and the command tag.
//
// It listens on loopback. With -port it serves until it is interrupted, and otherwise it asks for one page and prints
// that. It uses DATABASE_URL, or else a throwaway server. Anyone who can reach the port can run SQL as that user.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"html/template"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	_ "github.com/pgtext/pgtext/pgxtext"
)

// The template escapes all that it is given.
var pageTemplate = template.Must(template.New("").Parse(`<!doctype html>
<meta charset="utf-8"><title>Grid</title>
<style>td, th { border: 1px solid silver; white-space: pre } i { color: gray }</style>
<form method="post"><textarea name="sql" rows="5" cols="80">{{.SQL}}</textarea> <button>Run</button></form>
{{if .Err}}<p>{{.Err}}</p>{{else}}<table>
<tr>{{range .Columns}}<th>{{.Name}} <i>{{.Type}}</i></th>{{end}}</tr>
{{range .Cells}}<tr>{{range .}}<td>{{if .Valid}}{{.String}}{{else}}<i>NULL</i>{{end}}</td>{{end}}</tr>
{{end}}</table>
<p>{{.Tag}}{{if .Truncated}} These are the first {{.Rows}} rows.{{end}}</p>{{end}}
`))

type page struct {
	export.Result
	SQL   string
	Cells [][]sql.NullString
	Err   error
}

// run runs the statement in a Tx, so that it may write.
func (p *page) run(ctx context.Context, db *sql.DB) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	p.Result, err = export.Each(ctx, tx, export.Options{Limit: 500}, func(row *export.Row) error {
		cells := make([]sql.NullString, len(row.Columns()))
		for i := range cells {
			text := row.Text(i)
			cells[i] = sql.NullString{String: string(text), Valid: text != nil}
		}
		p.Cells = append(p.Cells, cells)
		return nil
	}, p.SQL)
	if err != nil {
		return err
	}
	return tx.Commit()
}

// grid answers only at its own address and only to its own form, so that no other site can have a browser run SQL.
func grid(db *sql.DB, address string) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address {
			http.Error(w, "Use http://"+address, http.StatusMisdirectedRequest)
			return
		}
		p := page{SQL: r.PostFormValue("sql")}
		if r.Method == http.MethodPost && p.SQL != "" {
			p.Err = p.run(r.Context(), db)
		}
		if err := pageTemplate.Execute(w, p); err != nil {
			log.Print(err)
		}
	}))
}

var port = flag.Int("port", 0, "serve on this port of 127.0.0.1 until interrupted")

func main() {
	flag.Parse()
	pgserver.RunExample(serve)
}

func serve(ctx context.Context, dsn string) error {
	db, err := sql.Open("pgtext", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	server := &http.Server{Handler: grid(db, address), ReadHeaderTimeout: time.Minute}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed

	if *port == 0 {
		return printPage(ctx, address, "SELECT 1.50::numeric(12,2) AS total, '' AS note, NULL::date AS due")
	}
	fmt.Println("Open http://" + address)
	<-ctx.Done()
	return nil
}

func printPage(ctx context.Context, address, statement string) error {
	form := strings.NewReader(url.Values{"sql": {statement}}.Encode())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address, form)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
