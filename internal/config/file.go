package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"inventory/internal/textfile"
)

const (
	fileName    = "default.cfg"
	maxFileSize = 1 << 20
)

// findFile returns the config file in use when none is named, or "".
func findFile() string {
	candidates := []string{fileName}
	if dir, err := xdgDir("XDG_CONFIG_HOME", ".config"); err == nil {
		candidates = append(candidates, filepath.Join(dir, fileName))
	}
	for _, path := range candidates {
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return ""
}

func (c *Config) applyFile(path string) error {
	if path == "" {
		if path = findFile(); path == "" {
			return nil
		}
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return fmt.Errorf("cannot read the config: %w", err)
	}
	if err := c.applyText(text); err != nil {
		return fmt.Errorf("config file %s: %w", path, err)
	}
	if c.DB != "" && !filepath.IsAbs(c.DB) && !strings.Contains(c.DB, "://") {
		c.DB = filepath.Join(filepath.Dir(path), c.DB)
	}
	return nil
}

func (c *Config) applyText(text []byte) error {
	// The parser starts a comment after a space only, and a line after a line feed only.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\t"), []byte(" ")), []byte("\r"), []byte("\n"))
	file, err := ini.LoadSources(ini.LoadOptions{AllowShadows: true, IgnoreContinuation: true, SpaceBeforeInlineComment: true}, text)
	if delimiterErr, ok := errors.AsType[ini.ErrDelimiterNotFound](err); ok {
		return fmt.Errorf("the line %q is not KEY = value; start a comment with #", strings.TrimSpace(delimiterErr.Line))
	}
	if err != nil {
		return err
	}

	values := make([][]string, len(settings))
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			i, err := findSetting(canonical(section.Name()), canonical(key.Name()))
			if err != nil {
				return err
			}
			for _, value := range key.ValueWithShadows() {
				if value = strings.TrimSpace(value); isSet(value) {
					values[i] = append(values[i], settings[i].split(value)...)
				}
			}
		}
	}
	for i, s := range settings {
		switch given := slices.Compact(values[i]); {
		case len(given) == 0:
		case len(given) > 1 && s.setList == nil:
			return fmt.Errorf("%s.%s is given more than once, with different values", s.section, s.key)
		default:
			if err := s.apply(c, given); err != nil {
				return fmt.Errorf("%s.%s: %w", s.section, s.key, err)
			}
		}
	}
	return nil
}

func canonical(name string) string {
	return strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(name), "-", "_"))
}

// findSetting returns the index of a setting, or an error that says what would be right.
func findSetting(section, key string) (int, error) {
	var keysOfSection, sections []string
	hint := ""
	for i, s := range settings {
		switch {
		case s.section == section && s.key == key:
			return i, nil
		case s.section == section:
			keysOfSection = append(keysOfSection, s.key)
		case s.key == key:
			hint = fmt.Sprintf("it belongs under [%s]", s.section)
		}
		sections = append(sections, "["+s.section+"]")
	}
	switch {
	case hint != "":
	case len(keysOfSection) > 0:
		hint = "the keys of that section are " + strings.Join(keysOfSection, ", ")
	default:
		hint = "the sections are " + strings.Join(slices.Compact(sections), ", ")
	}
	return 0, fmt.Errorf("unknown key %s.%s: %s", section, key, hint)
}
