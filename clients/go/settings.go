package interlock

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Settings say where the service is. A field left at zero is read from its variable:
// TLSCA from INTERLOCK_TLS_CA.
type Settings struct {
	// Address is HOST:PORT or unix:///path.
	Address    string
	AgentToken string
	// TLS uses the system's roots. Any of the three PEM files below also turns TLS on.
	TLS           bool
	TLSCA         string
	TLSClientCert string
	TLSClientKey  string
	// ReconnectTimeout is how long to retry a call that has had no reply, and to retry a wait
	// past its deadline: 10 seconds by default.
	ReconnectTimeout time.Duration
	// HeartbeatTimeout is the silence after which a call counts as cut: 25 seconds by default.
	HeartbeatTimeout time.Duration
}

var hostAndPort = regexp.MustCompile(`^(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})$`)

func variable(name string) string { return strings.TrimSpace(os.Getenv("INTERLOCK_" + name)) }

func (s *Settings) resolve() error {
	s.Address = cmp.Or(s.Address, variable("ADDRESS"), "127.0.0.1:7411")
	s.AgentToken = cmp.Or(s.AgentToken, variable("AGENT_TOKEN"))
	s.TLSCA = cmp.Or(s.TLSCA, variable("TLS_CA"))
	s.TLSClientCert = cmp.Or(s.TLSClientCert, variable("TLS_CLIENT_CERT"))
	s.TLSClientKey = cmp.Or(s.TLSClientKey, variable("TLS_CLIENT_KEY"))
	s.ReconnectTimeout = cmp.Or(s.ReconnectTimeout, 10*time.Second)
	s.HeartbeatTimeout = cmp.Or(s.HeartbeatTimeout, 25*time.Second)
	switch strings.ToLower(variable("TLS")) {
	case "1", "true":
		s.TLS = true
	case "", "0", "false":
	default:
		return badInput("INTERLOCK_TLS must be 1 or 0, not `%s`", variable("TLS"))
	}
	switch {
	case !isAddress(s.Address):
		return badInput("the address must be HOST:PORT or unix:///path, not `%s`", s.Address)
	case (s.TLSClientCert == "") != (s.TLSClientKey == ""):
		return badInput("set both INTERLOCK_TLS_CLIENT_CERT and INTERLOCK_TLS_CLIENT_KEY, or neither")
	case strings.ContainsFunc(s.AgentToken, func(r rune) bool { return r < ' ' || r > '~' }):
		return badInput("a token must be printable ASCII")
	}
	return nil
}

func isAddress(address string) bool {
	if match := hostAndPort.FindStringSubmatch(address); match != nil {
		port, err := strconv.ParseUint(match[1], 10, 16)
		return err == nil && port > 0
	}
	return strings.HasPrefix(address, "unix:")
}

func (s *Settings) credentials() (credentials.TransportCredentials, error) {
	if !s.TLS && s.TLSCA == "" && s.TLSClientCert == "" {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{}
	if s.TLSCA != "" {
		pem, err := os.ReadFile(s.TLSCA)
		if err != nil {
			return nil, badInput("cannot read a TLS file: %v", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, badInput("cannot read a TLS file: %s holds no certificate", s.TLSCA)
		}
	}
	if s.TLSClientCert != "" {
		pair, err := tls.LoadX509KeyPair(s.TLSClientCert, s.TLSClientKey)
		if err != nil {
			return nil, badInput("cannot read a TLS file: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return credentials.NewTLS(config), nil
}

// bearer sends a token with every call.
type bearer string

func (token bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if token == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
