package browser

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Find returns the browser to run: the configured one, or the best that is installed.
func Find(configured string) (string, error) {
	if named := cmp.Or(configured, os.Getenv("THRESH_BROWSER")); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s cannot be run, so %w", named, ErrNotFound)
		}
		return path, nil
	}
	for _, candidate := range candidates() {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// candidates puts the headless shell first, as it is several times faster, and
// Debian's binaries before their wrappers, which would stand between us and the process.
func candidates() []string {
	names := []string{
		"/usr/lib/chromium/chromium-headless-shell",
		"chromium-headless-shell", "chrome-headless-shell", "headless-shell", "headless_shell",
		"/headless-shell/headless-shell", "/usr/lib64/chromium-browser/headless_shell",
		"/usr/lib/chromium/chromium", "chromium", "chromium-browser",
		"google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge",
		"/opt/google/chrome/chrome", "/snap/bin/chromium",
	}
	switch runtime.GOOS {
	case "darwin":
		for _, folder := range []string{"/Applications", filepath.Join(os.Getenv("HOME"), "Applications")} {
			for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
				names = append(names, filepath.Join(folder, app+".app", "Contents", "MacOS", app))
			}
		}
	case "windows":
		programs := []string{
			`Chromium\Application\chrome.exe`,
			`Google\Chrome\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`,
		}
		for _, program := range programs {
			for _, folder := range []string{"LocalAppData", "ProgramFiles", "ProgramFiles(x86)"} {
				names = append(names, filepath.Join(os.Getenv(folder), program))
			}
		}
	}
	return names
}
