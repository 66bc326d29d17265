package httpout

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pgtext/pgtext/internal/compress"
)

// A responsePlan says how a response is sent. Making one does not touch the ResponseWriter.
type responsePlan struct {
	contentType string // "" only for HEAD, if nothing tells it
	filename    string
	compression *compress.Codec
	// negotiated says that the client's Accept-Encoding chose the compression, or chose none.
	negotiated bool
	// needsLength says that the body is not sent in chunks, so that a cut would look like its end.
	needsLength bool
	length      string // set once the spool is whole
}

// plan is given the first bytes of the body.
func (res *Response) plan(sample []byte) responsePlan {
	h := res.w.Header()
	p := responsePlan{
		filename:    res.filename,
		needsLength: !res.r.ProtoAtLeast(1, 1) || res.r.ProtoMajor == 1 && h.Get("Transfer-Encoding") == "identity",
	}
	if p.compression = compress.For(res.filename); p.compression != nil {
		p.contentType = "application/" + p.compression.Name
		return p
	}
	p.contentType = cmp.Or(res.ContentType, h.Get("Content-Type"), typesByExtension[strings.ToLower(path.Ext(res.filename))])
	if p.contentType == "" && res.r.Method != http.MethodHead {
		// Only these two are guessed, since a browser would run rows that look like HTML.
		if p.contentType = "application/octet-stream"; strings.HasPrefix(http.DetectContentType(sample), "text/") {
			p.contentType = "text/plain"
		}
	}
	p.negotiated = h.Get("Content-Encoding") == "" && isText(p.contentType)
	if p.negotiated {
		p.compression = acceptedCompression(res.r.Header)
	}
	return p
}

func (p responsePlan) setHeaders(h http.Header) {
	if p.contentType != "" {
		h.Set("Content-Type", p.contentType)
	}
	h.Set("X-Content-Type-Options", "nosniff")
	// An export is usually for one user, and a shared cache may store a response that does not say so.
	if _, own := h["Cache-Control"]; !own {
		h.Set("Cache-Control", "private, no-store")
	}
	if p.filename != "" {
		h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": p.filename}))
	}
	if p.compression != nil {
		h.Del("Content-Length")
	}
	// Middleware that has set an encoding will change the length. Its compressed stream has an end of its own.
	if encoding := h.Get("Content-Encoding"); p.length != "" && (encoding == "" || encoding == "identity") {
		h.Set("Content-Length", p.length)
	}
	if !p.negotiated {
		return
	}
	if !slices.Contains(listItems(h, "Vary"), "accept-encoding") {
		h.Add("Vary", "Accept-Encoding")
	}
	if p.compression != nil {
		h.Set("Content-Encoding", p.compression.Name)
		// A strong tag stands for the bytes as they are sent, and the handler's is for those before the encoding.
		if tag := h.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
			h.Set("ETag", "W/"+tag)
		}
	}
}

// typesByExtension is for output that no export has declared. It names no character set, since none was checked.
// The table of package mime is not used, because it differs between machines.
var typesByExtension = map[string]string{
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".txt": "text/plain",
	".json": "application/json", ".jsonl": "application/x-ndjson", ".ndjson": "application/x-ndjson",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func isText(contentType string) bool {
	return strings.HasPrefix(contentType, "text/") || strings.Contains(contentType, "json")
}

// acceptedCompression returns the compression that a client likes best, or nil. Of two equals it takes zstd.
func acceptedCompression(h http.Header) (best *compress.Codec) {
	weights := map[string]float64{}
	for _, item := range listItems(h, "Accept-Encoding") {
		name, weight, found := strings.Cut(strings.Join(strings.Fields(item), ""), ";q=")
		if weights[name] = 1; found {
			weights[name], _ = strconv.ParseFloat(weight, 64) // a weight that is no number counts as a refusal
		}
	}
	toBeat := weights["identity"]
	for _, c := range []*compress.Codec{compress.Gzip, compress.Zstd} {
		weight, named := weights[c.Name]
		if !named && c == compress.Gzip { // a client that knows zstd names it
			weight = weights["*"]
		}
		if weight > 0 && weight >= toBeat {
			best, toBeat = c, weight
		}
	}
	return best
}

// listItems returns the items of a header that is a list, in lower case.
func listItems(h http.Header, name string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(h.Values(name), ","), ",") {
		items = append(items, strings.ToLower(strings.TrimSpace(item)))
	}
	return items
}

// safeFilename replaces what would name a folder, end a header or disguise the extension.
func safeFilename(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || r == unicode.ReplacementChar || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(strings.Trim(name, ". "), "export")
}
