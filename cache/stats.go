package cache

import "time"

// Stats describes the answers in a store.
type Stats struct {
	Entries int `json:"entries"`
	Expired int `json:"expired"`
	// Bytes is the store's size on disk, which only its owner knows.
	Bytes  int64     `json:"bytes"`
	Oldest time.Time `json:"oldest,omitzero"`
	Newest time.Time `json:"newest,omitzero"`
}

// Count counts a store's answers.
func Count(store Store, now time.Time) (stats Stats, err error) {
	err = store.Each(func(e Entry) error {
		if !e.IsAnswer() {
			return nil
		}
		stats.Entries++
		if e.Expired(now) {
			stats.Expired++
		}
		if stats.Oldest.IsZero() || e.Stored.Before(stats.Oldest) {
			stats.Oldest = e.Stored
		}
		if e.Stored.After(stats.Newest) {
			stats.Newest = e.Stored
		}
		return nil
	})
	return stats, err
}
