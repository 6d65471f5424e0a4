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
	c.addHeader("Authorization", "Basic ", jobfile.Text{Value: base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))})
}

func (e *Endpoint) compileAuth(jobfile.Pos) error {
	var auth Auth
	switch {
	case e.Auth != nil:
		auth = *e.Auth
	case e.Key != nil:
		auth = Auth{Pos: e.Key.Pos, Bearer: e.Key}
	default:
		return nil
	}
	places := len(slices.DeleteFunc([]string{auth.Header, auth.Query, auth.Body}, func(name string) bool { return name == "" }))
	if auth.Bearer != nil && places == 0 && auth.Value == nil {
		auth.Header, auth.Prefix, auth.Value, places = "Authorization", "Bearer ", auth.Bearer, 1
	}
	secret := cmp.Or(e.Key, auth.Value)
	if places != 1 || secret == nil {
		return auth.Errorf("write auth as {bearer: KEY}, or as {header: NAME, value: KEY} with header, query or body")
	}
	if secret.Unset != nil && e.Preset != "" && e.Key == nil {
		secret.Unset = hinted(secret.Unset, `; or give the step another key, which is "" for a server that needs none`)
	}
	c := &e.credentials
	value := c.read(*secret)
	switch {
	case value == "":
	case !httpguts.ValidHeaderFieldValue(value):
		return secret.Errorf("the key has a line break or control character inside it")
	case auth.Header != "":
		c.addHeader(auth.Header, auth.Prefix, *secret)
	case auth.Query != "":
		c.query = string(inQuery(append(inQuery(nil, auth.Query), '='), auth.Prefix+value))
	case len(e.Body) <= len("{}") || e.Body[0] != '{':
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
