package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"thresh/pipeline/pace"
	"thresh/pipeline/version"
	"thresh/pipeline/words"
)

// MaxAnswer is the largest reply that is read, after decompression.
const MaxAnswer = 64 << 20

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 1024
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// Another host must not see the key or the text, and a POST turned GET has lost its question.
		if first := via[0]; next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

func (e *Endpoint) newRequest(ctx context.Context, inputs []string) (*http.Request, error) {
	target := e.scheme + "://" + cmp.Or(e.credentials.host, e.Host) + string(e.appendTarget(nil, inputs))
	if secret := e.credentials.query; secret != "" && strings.Contains(target, "?") {
		target += "&" + secret
	} else if secret != "" {
		target += "?" + secret
	}
	body := e.body.append(nil, inputs)
	if member := e.credentials.member; member != nil {
		body = fmt.Appendf(body[:len(body)-1], ",%s}", member)
	}
	request, err := http.NewRequestWithContext(ctx, e.Method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header["User-Agent"] = []string{version.UserAgent}
	request.Header["Accept"] = []string{"application/json"}
	if len(body) > 0 {
		request.Header["Content-Type"] = []string{"application/json"}
	}
	for _, h := range e.headers {
		request.Header[h.name] = []string{string(h.value.append(nil, inputs[0]))}
	}
	maps.Copy(request.Header, e.credentials.headers)
	return request, nil
}

// Send asks the API about inputs. It takes no context: a request on the wire
// is being paid for, so even an interrupted run waits for its answer.
func (e *Endpoint) Send(inputs []string) Reply {
	ctx, cancel := context.WithTimeout(context.Background(), e.Timeout.Std())
	defer cancel()
	request, err := e.newRequest(ctx, inputs)
	if err != nil {
		return e.noReply(err)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return e.noReply(err)
	}
	defer response.Body.Close()

	var body bytes.Buffer
	if response.ContentLength <= MaxAnswer {
		body.Grow(int(max(response.ContentLength, 0)) + bytes.MinRead)
		if _, err := body.ReadFrom(io.LimitReader(response.Body, MaxAnswer+1)); err != nil {
			return e.noReply(err)
		}
	}
	if response.ContentLength > MaxAnswer || body.Len() > MaxAnswer {
		return Reply{Billed: true, Failure: &Failure{Reason: TooLarge, Status: response.StatusCode, Message: "the answer is over the limit of 64 MiB"}}
	}
	reply := e.Read(response.StatusCode, body.Bytes(), len(inputs))
	reply.Header = response.Header
	if failure := reply.Failure; failure != nil {
		if asked := pace.RetryAfter(response.Header, time.Now()); asked.Given {
			failure.Wait = asked
		}
		if to, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
			failure.Message = e.secrets.Message(fmt.Sprintf("HTTP %d: not following a redirect to %s://%s%s; if that is the API, put it in url",
				response.StatusCode, to.Scheme, to.Host, to.EscapedPath()))
		}
	}
	return reply
}

func (e *Endpoint) noReply(err error) Reply {
	// The wrapper quotes the URL, which may hold the key.
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	message, timedOut := err.Error(), errors.Is(err, context.DeadlineExceeded)
	if timedOut {
		message = fmt.Sprintf("no answer from %s within %s", e.Host, e.Timeout.Std())
	}
	return Reply{Billed: timedOut, Failure: &Failure{Reason: APIError, Transient: true, Message: e.excerpt(message)}}
}

// excerpt masks first, as a secret cut short would no longer be recognised.
func (e *Endpoint) excerpt(message string) string {
	return words.Excerpt(e.secrets.Message(message), 300)
}
