package pipeline

import "runtime/debug"

// Version returns the module version that Go stamped on this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// UserAgent is how thresh names itself. It has no version, so that an upgrade
// changes nothing that a server might vary its answer on.
const UserAgent = "thresh"
