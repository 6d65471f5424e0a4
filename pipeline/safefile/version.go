package safefile

import "os"

// Version tells one state of a file from another. A missing file has the zero Version.
type Version struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

// VersionOf returns the version that a file has now.
func VersionOf(path string) Version {
	info, err := os.Stat(path)
	if err != nil {
		return Version{}
	}
	return Version{info.Size(), info.ModTime().UnixNano()}
}
