package config

import "strings"

// setting is one key, and the flag that overrides it if there is one.
type setting struct {
	section, key, flag string
	// set takes the one value of the key. A list has setList instead.
	set     func(*Config, string) error
	setList func(*Config, []string) error
}

var settings = []setting{
	{section: "WAREHOUSE", key: "DB", flag: "db", set: func(c *Config, v string) (err error) {
		c.DB, err = parseDB(v)
		return err
	}},
	{section: "WAREHOUSE", key: "MEMORY_LIMIT", set: func(c *Config, v string) (err error) {
		c.MemoryLimit, err = parseMemory(v)
		return err
	}},
	{section: "RUNTIME", key: "WORKERS", flag: "workers", set: func(c *Config, v string) (err error) {
		c.Workers, err = parseWorkers(v)
		return err
	}},
	{section: "RUNTIME", key: "LOG_LEVEL", flag: "log-level", set: func(c *Config, v string) (err error) {
		c.LogLevel, err = parseLevel(v)
		return err
	}},
	{section: "FILES", key: "HOST", flag: "host", set: func(c *Config, v string) (err error) {
		c.Host, err = parseHost(v)
		return err
	}},
	{section: "FILES", key: "EXCLUDE", flag: "exclude", setList: func(c *Config, v []string) error {
		c.Exclude = v
		return checkPatterns(v)
	}},
	{section: "FILES", key: "ONE_FILE_SYSTEM", flag: "one-file-system", set: func(c *Config, v string) (err error) {
		c.OneFileSystem, err = parseBool(v)
		return err
	}},
	{section: "FILES", key: "RATE", flag: "rate", set: func(c *Config, v string) (err error) {
		c.Rate, err = parseRate(v)
		return err
	}},
	{section: "FILES", key: "SKIP_UNREADABLE", flag: "skip-unreadable", set: func(c *Config, v string) (err error) {
		c.SkipUnreadable, err = parseBool(v)
		return err
	}},
}

// variables returns the environment variables of the setting, the strongest last.
func (s setting) variables() []string {
	variables := []string{"INVENTORY_" + s.section + "_" + s.key}
	if s.key == "DB" {
		variables = append(variables, "INVENTORY_DB")
	}
	return variables
}

func (s setting) apply(config *Config, values []string) error {
	if s.setList != nil {
		return s.setList(config, values)
	}
	return s.set(config, values[0])
}

// split cuts a list at commas, other than those in a pattern's brackets or after a backslash.
func (s setting) split(value string) []string {
	if s.setList == nil {
		return []string{value}
	}
	var items []string
	start, brackets := 0, 0
	for i := 0; i <= len(value); i++ {
		switch {
		case i == len(value) || value[i] == ',' && brackets == 0:
			if item := strings.Trim(strings.TrimSpace(value[start:i]), `"'`); item != "" {
				items = append(items, item)
			}
			start = i + 1
		case value[i] == '\\' && i+1 < len(value):
			i++
		case value[i] == '{' || value[i] == '[':
			brackets++
		case value[i] == '}' || value[i] == ']':
			brackets--
		}
	}
	return items
}
