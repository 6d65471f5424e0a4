// Package version says which build this is, and how it names itself to servers.
package version

import "runtime/debug"

// String returns the module version that Go stamped on this build.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// UserAgent is how thresh names itself. It has no version, so that an upgrade
// changes nothing that a server might vary its answer on.
const UserAgent = "thresh"
