package api

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
)

// credentials are added to a request at the last moment, apart from all that identifies it.
type credentials struct {
	headers http.Header
	query   string
	member  []byte
	host    string
	values  []string
	unset   error
}

// read returns a secret without the line ending that a key file leaves on it.
func (c *credentials) read(secret jobfile.Text) string {
	c.unset = cmp.Or(c.unset, secret.Unset)
	value := strings.TrimSpace(secret.Value)
	c.values = append(c.values, value)
	return value
}

func (c *credentials) addHeader(name, prefix string, secret jobfile.Text) {
	if c.headers == nil {
		c.headers = http.Header{}
	}
	c.headers.Set(name, prefix+c.read(secret))
}

func (c *credentials) addBasic(user *url.Userinfo) {
	password, _ := user.Password()
	c.values = append(c.values, password)
	encoded := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
	if c.headers.Get("Authorization") == "" {
		c.addHeader("Authorization", "Basic ", jobfile.Text{Value: encoded})
	}
}

// auth returns the step's auth with one place and a value, or nil if it has none.
func (s Spec) auth() (*Auth, error) {
	if s.Auth == nil && s.Key == nil {
		return nil, nil
	}
	auth := Auth{Bearer: s.Key}
	if s.Auth != nil {
		auth = *s.Auth
	}
	places := slices.DeleteFunc([]string{auth.Header, auth.Query, auth.Body}, func(s string) bool { return s == "" })
	if auth.Bearer != nil && len(places) == 0 && auth.Value == nil {
		auth.Header = "Authorization"
		auth.Prefix = "Bearer "
		auth.Value = auth.Bearer
		places = append(places, auth.Header)
	}
	auth.Value = cmp.Or(s.Key, auth.Value)
	if len(places) != 1 || auth.Value == nil {
		return nil, auth.Errorf(
			"write auth as {bearer: KEY}, or as {header: NAME, value: KEY} with header, query or body")
	}
	return &auth, nil
}

func (e *Endpoint) compileAuth(jobfile.Pos) error {
	auth, err := e.spec.auth()
	if auth == nil {
		return err
	}
	c := &e.credentials
	value := c.read(*auth.Value)
	body := e.spec.Body.Value
	switch {
	case value == "":
	case !httpguts.ValidHeaderFieldValue(value):
		return auth.Value.Errorf("the key has a line break or control character inside it")
	case auth.Header != "":
		c.addHeader(auth.Header, auth.Prefix, *auth.Value)
	case auth.Query != "":
		c.query = string(inQuery(append(inQuery(nil, auth.Query), '='), auth.Prefix+value))
	case len(body) <= len("{}") || body[0] != '{':
		return auth.Errorf("auth.body needs a body with members")
	default:
		c.member = jsonl.AppendString(jsonl.AppendName([]byte{'{'}, auth.Body), auth.Prefix+value)[1:]
	}
	for _, ending := range auth.Hosts {
		if strings.HasSuffix(value, ending.Name) {
			c.host = ending.Value
		}
	}
	return nil
}
