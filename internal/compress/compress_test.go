package compress_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

var check = pgtest.Check

var manyLines = func() string {
	var b strings.Builder
	for i := range 200000 {
		fmt.Fprintln(&b, i*i*7919)
	}
	return b.String()
}()

func TestTheNameChoosesTheCodec(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		codec   *compress.Codec
		trimmed string
		refused bool
	}{
		{"a.csv", nil, "a.csv", false},
		{"a.CSV.GZ", compress.Gzip, "a.CSV", false},
		{"a.csv.zst", compress.Zstd, "a.csv", false},
		{"a.zstd", compress.Zstd, "a", false},
		{"a.gz/b", nil, "a.gz/b", false},
		{"a.csv.xz", nil, "a.csv.xz", true},
		{"a.tar.gz", compress.Gzip, "a.tar", true},
		{"a.gz.zst", compress.Zstd, "a.gz", true},
	} {
		pgtest.Equal(t, c.name+": codec", compress.For(c.name), c.codec)
		pgtest.Equal(t, c.name+": trimmed", compress.Trim(c.name), c.trimmed)
		pgtest.Equal(t, c.name+": refused", compress.CheckName(c.name) != nil, c.refused)
	}
}

// decompress reads gzip with the standard library, which is not the one that writes it.
func decompress(data []byte, codec *compress.Codec) (string, error) {
	var r io.ReadCloser
	var err error
	if codec == compress.Gzip {
		r, err = gzip.NewReader(bytes.NewReader(data))
	} else {
		r, err = compress.NewReader(bytes.NewReader(data), codec)
	}
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

// eachWriter calls test for each way in which a Background can work.
func eachWriter(test func(what string, codec *compress.Codec, alone bool)) {
	test("plain", nil, true)
	test("gzip", compress.Gzip, true)
	test("zstd", compress.Zstd, false)
	test("zstd on two cores", compress.Zstd, true)
}

func TestAClosedStreamReadsBack(t *testing.T) {
	t.Parallel()
	const chunk = 256 << 10
	eachWriter(func(what string, codec *compress.Codec, alone bool) {
		for _, size := range []int{0, 1, chunk - 1, chunk, chunk + 1, len(manyLines)} {
			var out bytes.Buffer
			w := compress.NewBackground(&out, codec, alone)
			_, err := io.Copy(w, io.LimitReader(strings.NewReader(manyLines), int64(size)))
			check(t, err)
			check(t, w.Close())
			pgtest.Equal(t, what+": even an empty stream has a frame", out.Len() > 0, codec != nil || size > 0)
			got, err := decompress(out.Bytes(), codec)
			check(t, err)
			pgtest.Same(t, fmt.Sprint(what, " of ", size), got, manyLines[:size])
		}
	})
}

func TestADiscardedStreamDoesNotLookWhole(t *testing.T) {
	t.Parallel()
	eachWriter(func(what string, codec *compress.Codec, alone bool) {
		if codec == nil {
			return
		}
		var out bytes.Buffer
		w := compress.NewBackground(&out, codec, alone)
		for range 3 { // enough that some has left every buffer
			_, err := io.WriteString(w, manyLines)
			check(t, err)
		}
		w.Discard()
		_, err := decompress(out.Bytes(), codec)
		pgtest.Wraps(t, what, err, io.ErrUnexpectedEOF)
	})
}

func TestAFailedWriteFailsClose(t *testing.T) {
	t.Parallel()
	full := pgtest.WriterFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	eachWriter(func(what string, codec *compress.Codec, alone bool) {
		for _, text := range []string{"1\n", manyLines} {
			w := compress.NewBackground(full, codec, alone)
			_, _ = io.WriteString(w, text) // the failure may not have come yet
			pgtest.Wraps(t, what, w.Close(), io.ErrClosedPipe)
			w.Discard()
		}
	})
}
