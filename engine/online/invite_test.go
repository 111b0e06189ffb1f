package online

import (
	"fmt"
	"strings"
	"testing"

	"github.com/peerfray/peerfray/engine"
)

func TestInvitesAreReadAsPeoplePasteThem(t *testing.T) {
	for text, want := range map[string]string{
		"http://door:1/ABCDEFGH":                                               "ABCDEFGH [http://door:1 http://flag]",
		" <http://door:1/abcd-efgh/>.\r\n":                                     "ABCDEFGH [http://door:1 http://flag]",
		`"door:1/ABCDEFGH?name=Ada#x"`:                                         "ABCDEFGH [http://door:1 http://flag]",
		"“HTTP://door:1/abcd%20efgh”!":                                         "ABCDEFGH [http://door:1 http://flag]",
		"https://site/play/ABCDEFGH?tracker=http://t:2":                        "ABCDEFGH [https://site/play http://t:2 http://flag]",
		"https://site/play/index.html?code=abcdefgh&tracker=https%3A%2F%2Ft/.": "ABCDEFGH [https://t http://flag]",
		"https://site/?code=ABCDEFGH":                                          "ABCDEFGH [https://site http://flag]",
		"abcd efgh":                                                            "ABCDEFGH [http://flag]",
		"abcd–efgh/.":                                                          "ABCDEFGH [http://flag]",
		"ABCD\u200bEFGH\u200e":                                                 "ABCDEFGH [http://flag]",
		"[::1]:7470":                                                           " [http://[::1]:7470 http://flag]",
		"http://flag/ABCDEFGH":                                                 "ABCDEFGH [http://flag]",
		"":                                                                     " [http://flag]",
	} {
		if got, err := parseInvite(text, "flag"); err != nil || fmt.Sprintf("%s %v", got.code, got.places(false)) != want {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"ABCDEFG0": "without 0, 1, I", "http://door/ABC": "not a match code", "ftp://door/ABCDEFGH": "not a tracker's address", "http://[": "not a link",
	} {
		if _, err := parseInvite(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestInvitesThatNameRelaysAreReadAsPeoplePasteThem(t *testing.T) {
	const secret = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for text, want := range map[string]string{
		"http://door:1/ABCDEFGH#meet=a.test,ws://b:1/x," + secret:          "[http://door:1] [wss://a.test ws://b:1/x]",
		"<https://site/?code=ABCDEFGH#meet=A.test," + secret + ">.\r\n":    "[] [wss://a.test]",
		"abcd-efgh#meet=ws%3A%2F%2Fb%3A1%2C" + strings.ToLower(secret):     "[] [ws://b:1]",
		"https://site/?code=ABCDEFGH&tracker=t:2#meet=a,a," + secret + "!": "[http://t:2] [wss://a]",
	} {
		got, err := parseInvite(text, "")
		if err != nil || got.code != "ABCDEFGH" || got.place.Secret != secret || fmt.Sprint(got.places(false), got.place.Relays) != want {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"ABCDEFGH#meet=a," + secret[1:]:              "cut short",
		"ABCDEFGH#meet=" + secret:                    "cut short",
		"#meet=a," + secret:                          "holds none",
		"ABCDEFGH#meet=http://a," + secret:           "not a relay's address",
		"ABCDEFGH#meet=a,b,c,d,e,f,g,h,i," + secret:  "at most 8 relays",
		"ABCDEFGH#meet=" + strings.Repeat("a", 9000): "at most 8192 bytes",
	} {
		if _, err := parseInvite(text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v", text, err)
		}
	}
}

func TestRelayOnlyNewcomerStaysAwayFromTheDoorInItsInvite(t *testing.T) {
	target, _ := parseInvite("http://door:1/ABCDEFGH?tracker=http://t:2", "")
	if got := fmt.Sprint(target.places(true)); got != "[http://t:2]" {
		t.Errorf("it would call %s", got)
	}
}

func FuzzInviteAndIdentity(f *testing.F) {
	f.Add("http://door:1/ABCDEFGH?tracker=https://t")
	f.Add("https://site/a.html?code=ABCDEFGH&tracker=t:1")
	f.Add("ABCDEFGH#meet=a,ws://b:1,ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	f.Add("\ufeff" + engine.NewIdentity().Export() + "\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if target, err := parseInvite(text, ""); err == nil && target.code == "" && len(target.places(false)) == 0 && strings.Trim(text, wrapping) != "" {
			t.Fatalf("%q names nothing, and was accepted", text)
		}
		if identity, err := engine.ParseIdentity(text); err == nil && !strings.Contains(strings.ToLower(text), identity.Export()) {
			t.Fatalf("%q became %s", text, identity.Export())
		}
	})
}
