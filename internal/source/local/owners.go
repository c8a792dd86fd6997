package local

import (
	"os/user"
	"strconv"
	"sync"

	"inventory/internal/object"
)

// owners gives the names of numeric users and groups.
type owners struct{ users, groups nameCache }

func newOwners() *owners {
	return &owners{
		users: nameCache{lookup: func(id string) string {
			if found, err := user.LookupId(id); err == nil {
				return found.Username
			}
			return ""
		}},
		groups: nameCache{lookup: func(id string) string {
			if found, err := user.LookupGroupId(id); err == nil {
				return found.Name
			}
			return ""
		}},
	}
}

// nameCache asks once for each id, since the answer may come from a directory server.
type nameCache struct {
	lookup func(id string) string
	names  sync.Map // uint32 to func() string
}

func (c *nameCache) name(id uint32) string {
	once, found := c.names.Load(id)
	if !found {
		once, _ = c.names.LoadOrStore(id, sync.OnceValue(func() string {
			return object.Escape(c.lookup(strconv.FormatUint(uint64(id), 10)))
		}))
	}
	return once.(func() string)()
}

// lastName is one worker's most recent answer from a nameCache.
type lastName struct {
	id    uint32
	name  string
	valid bool
}

func (l *lastName) get(cache *nameCache, id uint32) string {
	if !l.valid || l.id != id {
		*l = lastName{id: id, name: cache.name(id), valid: true}
	}
	return l.name
}
