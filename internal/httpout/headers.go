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
	"github.com/pgtext/pgtext/internal/format"
)

// plan decides how the response is sent, from the first bytes of its body. It does not touch the ResponseWriter.
func (res *Response) plan(sample []byte) {
	h := res.w.Header()
	res.codec = compress.For(res.Filename)
	if res.codec != nil {
		res.ContentType = "application/" + res.codec.Name
		return
	}
	res.ContentType = cmp.Or(res.ContentType, h.Get("Content-Type"), typeOfFile(res.Filename))
	if res.ContentType == "" && res.r.Method != http.MethodHead {
		res.ContentType = guessType(sample)
	}
	isText := strings.HasPrefix(res.ContentType, "text/") || strings.Contains(res.ContentType, "json")
	res.negotiated = isText && h.Get("Content-Encoding") == ""
	if res.negotiated {
		res.codec = acceptedCompression(res.r.Header)
	}
}

// guessType tells only text from other bytes, since a browser would run rows that are taken for HTML.
func guessType(sample []byte) string {
	if strings.HasPrefix(http.DetectContentType(sample), "text/") {
		return "text/plain"
	}
	return "application/octet-stream"
}

// start sets the headers. That waits for the first write, so that an error page is not offered as the file.
func (res *Response) start() {
	if res.started {
		return
	}
	res.started = true
	h := res.w.Header()
	if res.ContentType != "" {
		h.Set("Content-Type", res.ContentType)
	}
	h.Set("X-Content-Type-Options", "nosniff")
	// An export is usually for one user, and a shared cache may store a response that does not say so.
	if _, own := h["Cache-Control"]; !own {
		h.Set("Cache-Control", "private, no-store")
	}
	if res.Filename != "" {
		h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": res.Filename}))
	}
	if res.negotiated && !slices.Contains(listItems(h, "Vary"), "accept-encoding") {
		h.Add("Vary", "Accept-Encoding")
	}
	if res.codec != nil {
		h.Del("Content-Length")
	}
	if res.codec != nil && res.negotiated {
		h.Set("Content-Encoding", res.codec.Name)
		// A strong ETag stands for the bytes as they are sent, but the handler's is for those before compression.
		if tag := h.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
			h.Set("ETag", "W/"+tag)
		}
	}
}

// typeOfFile is for output that no export has declared. It names no character set, since none was checked.
// The table of package mime is not used, because it differs between machines.
func typeOfFile(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".tsv":
		return "text/tab-separated-values"
	case ".txt":
		return "text/plain"
	}
	kind := format.OfFile(name)
	if kind == nil {
		return ""
	}
	mediaType, _, _ := strings.Cut(kind.ContentType, ";")
	return mediaType
}

// acceptedCompression returns the compression that a client likes best, or nil. Of two equals it takes zstd.
func acceptedCompression(h http.Header) (best *compress.Codec) {
	weights := map[string]float64{}
	for _, item := range listItems(h, "Accept-Encoding") {
		withoutSpaces := strings.Join(strings.Fields(item), "")
		name, weight, found := strings.Cut(withoutSpaces, ";q=")
		weights[name] = 1
		if found {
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
			best = c
			toBeat = weight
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
