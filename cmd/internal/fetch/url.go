package fetch

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The URL is not parsed: a password that makes it unparsable must still be found.
var (
	userInfo = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z][\w+.-]*://)([^/?#]*|[^/?#@:\[]*:\d*[^\d/][^@]*)@`)
	})
	secretParameter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^([^=]*(token|secret|password|signature|credential|api.?key)|sig|auth|jwt)=`)
	})
)

// PublicURL returns a URL without its credentials, fit to store and to print.
func PublicURL(address string) string {
	public, _ := splitCredentials(address)
	return public
}

func splitCredentials(address string) (public string, secrets []string) {
	if match := userInfo().FindStringSubmatch(address); match != nil {
		scheme, rest := match[1], address[len(match[0]):]
		user, password, hasPassword := strings.Cut(match[2], ":")
		secrets = []string{match[2], password}
		if strings.Contains(strings.ToLower(scheme), "ssh") {
			// An SSH user name is part of the address. Over HTTP it is often the token.
			scheme, secrets = scheme+user+"@", secrets[1:]
		} else if !hasPassword || len(user) > len(password) {
			secrets = append(secrets, user)
		}
		address = scheme + rest
	}
	address, fragment, hasFragment := strings.Cut(address, "#")
	public, query, hasQuery := strings.Cut(address, "?")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name := secretParameter().FindString(parameter)
		if name != "" {
			secrets = append(secrets, parameter[len(name):])
		}
		return name != ""
	})
	if hasQuery && len(kept) > 0 {
		public += "?" + strings.Join(kept, "&")
	}
	if hasFragment {
		public += "#" + fragment
	}
	return public, secrets
}

// redact takes the credentials of urls out of another program's message.
func redact(message string, urls ...string) string {
	const shortest = 4 // anything shorter would match inside ordinary words
	for _, address := range urls {
		public, secrets := splitCredentials(address)
		if public != address {
			message = strings.ReplaceAll(message, address, public)
		}
		for _, secret := range secrets {
			if decoded, _ := url.PathUnescape(secret); len(decoded) >= shortest {
				message = strings.ReplaceAll(message, decoded, "***")
			}
			if len(secret) >= shortest {
				message = strings.ReplaceAll(message, secret, "***")
			}
		}
	}
	return message
}
