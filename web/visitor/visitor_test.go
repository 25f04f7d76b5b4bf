package visitor

import "testing"

// A browser takes a __Host- cookie only from that very host, and only with these attributes.
func TestASiblingHostCannotPlantTheCookie(t *testing.T) {
	if cookie := Cookie(SessionCookie, "https"); cookie.Name != "__Host-yurt_session" || !cookie.Secure || cookie.Path != "/" || cookie.Domain != "" {
		t.Errorf("the cookie is %+v", cookie)
	}
}
