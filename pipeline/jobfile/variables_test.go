package jobfile

import (
	"slices"
	"testing"
)

func TestSettingsAreTheSecretsThatMayBeNone(t *testing.T) {
	t.Setenv("MAP_KEY", "price")
	t.Setenv("SHOP_PASSWORD", "price")
	t.Setenv("SHOP_TOKEN", "abc")
	t.Setenv("SHOP_KEY", "0123456789abcdef")
	t.Setenv("ORDER", "name")
	for text, want := range map[string][]string{
		"${MAP_KEY} ${MAP_KEY} ${SHOP_TOKEN}":    {"price"},
		"${SHOP_TOKEN} ${SHOP_KEY} ${ORDER}":     nil,
		"${MAP_KEY} ${SHOP_PASSWORD}":            nil,
		"${SHOP_PASSWORD} ${MAP_KEY}":            nil,
		"${MAP_KEY} ${SHOP_PASSWORD} ${MAP_KEY}": nil,
	} {
		file, err := Parse("job.yaml", []byte("names: "+text))
		if err == nil {
			err = file.Decode(&sample{}, "names")
		}
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(file.Settings, want) {
			t.Errorf("%s: got %q, want %q", text, file.Settings, want)
		}
	}
}

func TestASecretsWordMayStandInsideItsName(t *testing.T) {
	for name, want := range map[string]bool{
		"API_KEY_PROD": true, "OPENAI_APIKEY_EU_2": true, "SECRET_KEY_BASE": true, "db_password_staging": true,
		"MAX_TOKENS": false, "TOKEN_LIMIT": false, "OAUTH_TOKEN_URL_PROD": false, "API_KEY_HEADER": false,
		"TOKENIZER_KIND": false, "SECRETARY_EMAIL": false, "SORT_KEY_ORDER": false,
	} {
		if isSecretName(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
