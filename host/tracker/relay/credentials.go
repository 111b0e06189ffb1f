package relay

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// Secret makes TURN credentials that expire, in the way that coturn's use-auth-secret and most
// TURN services check: the username is "expiry:user", and the password its HMAC-SHA1.
type Secret string

// Sign returns a server with credentials for one peer of one match.
func (s Secret) Sign(server transport.ICEServer, code msgs.Code, peer transport.Address, expires time.Time) transport.ICEServer {
	server.Username = fmt.Sprintf("%d:%s.%s", expires.Unix(), code, peer)
	server.Password = s.password(server.Username)
	return server
}

func (s Secret) password(username string) string {
	mac := hmac.New(sha1.New, []byte(s))
	mac.Write([]byte(username))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// user is "code.peer".
type user string

func (u user) code() msgs.Code {
	code, _, _ := strings.Cut(string(u), ".")
	return msgs.Code(code)
}

func parseUsername(username string) (_ user, expires time.Time, ok bool) {
	expiry, rest, _ := strings.Cut(username, ":")
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	return user(rest), time.Unix(seconds, 0), err == nil
}
