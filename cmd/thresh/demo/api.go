package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
)

var imperial = regexp.MustCompile(`(\d+(?:\.\d+)?) (in|lb)\b`)

func toMetric(text string) string {
	return imperial.ReplaceAllStringFunc(text, func(measure string) string {
		parts := imperial.FindStringSubmatch(measure)
		amount, _ := strconv.ParseFloat(parts[1], 64)
		if parts[2] == "in" {
			return fmt.Sprintf("%.0f cm", amount*2.54)
		}
		return fmt.Sprintf("%.1f kg", amount*0.45359237)
	})
}

func (s *Site) serveMetric(w http.ResponseWriter, r *http.Request) {
	var message struct {
		Text string `json:"text"`
	}
	switch {
	case json.NewDecoder(r.Body).Decode(&message) != nil:
		http.Error(w, `{"error":"send {\"text\": ...}"}`, http.StatusBadRequest)
	case !s.limit.Allow():
		w.Header().Set("Retry-After", "2")
		http.Error(w, `{"error":"the demo API allows 2 calls a second"}`, http.StatusTooManyRequests)
	default:
		s.answered.Add(1)
		message.Text = toMetric(message.Text)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(message)
	}
}
