package frameworks

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"time"
)

// exitWithParent ends Node when its input closes, so that a crash leaves no server behind.
const exitWithParent = `data:text/javascript,process.stdin.on("end", () => process.exit()).resume()`

// nextServer is Next's own server.
type nextServer struct {
	command *exec.Cmd
	address string
}

func startNext(dir, shopURL string, quiet bool) (*nextServer, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	command := exec.Command("node", "--import", exitWithParent,
		"node_modules/next/dist/bin/next", "start", "next", "--hostname", host, "--port", port)
	command.Dir = dir
	command.Stderr = os.Stderr
	command.Env = append(os.Environ(),
		"NEXT_TELEMETRY_DISABLED=1",
		"SHOP_URL="+shopURL,
		fmt.Sprint("SHOP_QUIET=", quiet),
	)
	if _, err := command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	server := &nextServer{command: command, address: address}
	if !server.comesUp() {
		server.stop()
		return nil, errors.New("next start did not answer within a minute")
	}
	return server, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (s *nextServer) comesUp() bool {
	client := http.Client{Timeout: time.Minute}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := client.Get("http://" + s.address + "/_next/"); err == nil {
			_ = response.Body.Close()
			return true
		}
	}
	return false
}

func (s *nextServer) proxy() http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	// Each tab that leaves a page before its prefetches end would be logged.
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy
}

func (s *nextServer) stop() {
	_ = s.command.Process.Kill()
	_ = s.command.Wait()
}
