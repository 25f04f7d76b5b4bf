package values

import "encoding/base64"

// Seal encrypts a text for one purpose, such as the row that is to hold it.
func (s *Service) Seal(purpose, text string) string {
	return base64.StdEncoding.EncodeToString(s.sealer.Seal(nil, nil, []byte(text), []byte(purpose)))
}

// Unseal decrypts what Seal made for the same purpose.
func (s *Service) Unseal(purpose, sealed string) (string, error) {
	encrypted, err := base64.StdEncoding.DecodeString(sealed)
	if err != nil {
		return "", err
	}
	text, err := s.sealer.Open(nil, nil, encrypted, []byte(purpose))
	return string(text), err
}
