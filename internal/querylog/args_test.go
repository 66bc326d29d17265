package querylog

import (
	"database/sql"
	"encoding/json"
	"math/big"
	"testing"
	"time"
)

type jsonEncoder struct{}

func (jsonEncoder) EncodeArg(arg *Arg) bool {
	text, err := json.Marshal(arg.Value)
	arg.Text = string(text)
	return err == nil
}

func TestHeldArgumentsDoNotChange(t *testing.T) {
	b, n := []byte(`"old"`), big.NewInt(1)
	sent := Sent{Encoder: jsonEncoder{}}
	for _, value := range []any{
		b, json.RawMessage(b), [][]byte{b, nil, {}}, [1][]byte{b}, &b[1], map[string]any{"a": []any{b, 1, nil}, "b": time.Time{}},
		struct{ B *[]byte }{&b}, sql.Null[[]byte]{V: b, Valid: true}, struct{ b []byte }{b}, n,
		nil, (*int)(nil), []int(nil), []int{}, [16]byte{1},
	} {
		sent.AddArg(value)
	}
	var want []string
	for i := range sent.Args {
		now := sent.Args[i]
		sent.encode(&now)
		want = append(want, now.Text)
		sent.hold(&sent.Args[i])
	}
	copy(b, `"new"`)
	n.SetInt64(2)
	for i, arg := range sent.Args {
		if sent.encode(&arg); arg.Text != want[i] || !arg.known {
			t.Errorf("a %v became %s, want %s", arg.goType, arg.Text, want[i])
		}
	}
}
