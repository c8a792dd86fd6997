package open

import (
	"cmp"
	"os"
	"strings"
	"unicode/utf8"

	"inventory/internal/config"
	"inventory/internal/object"
	"inventory/internal/sink/warehouse"
	"inventory/internal/source/gcs"
	"inventory/internal/source/local"
)

// Keys narrows the scopes that are in buckets.
type Keys struct {
	// Prefix follows the folder, if there is one.
	Prefix string
	// Shard holds whole keys; "" is no bound.
	Shard object.Range
}

func project(settings config.Config) string { return cmp.Or(settings.BucketProject, settings.Project) }

// bucketScope returns the scope that a name stands for, or nil if the name is a path.
func bucketScope(name string, keys Keys, settings config.Config) (*object.Scope, error) {
	if !urlScheme.MatchString(name) {
		if project(settings) == "" || !gcs.IsBucketName(name) {
			return nil, nil
		}
		if _, err := os.Stat(name); err == nil {
			return nil, Usagef("%[1]s could be a path or a bucket: write ./%[1]s or gs://%[1]s", name)
		}
		name = gcs.Scheme + "://" + name
	}
	bucket, folder, err := parseBucketURL(name)
	if err != nil {
		return nil, err
	}
	if folder != "" && !strings.HasSuffix(folder, "/") {
		folder += "/"
	}
	if !utf8.ValidString(folder + " " + keys.Prefix + " " + keys.Shard.Low + " " + keys.Shard.High) {
		return nil, Usagef("the keys of a bucket are UTF-8, and so must be a folder, a prefix and a shard's bounds")
	}
	scope := object.BucketScope(gcs.Scheme, bucket, folder+keys.Prefix, keys.Shard)
	if scope.Bounds.IsEmpty() {
		return nil, Usagef("no key of %s can lie between --start-at and --end-before, which take whole keys", scope)
	}
	return scope, nil
}

// parseBucketURL takes the key as it is typed, with no decoding or cleaning.
func parseBucketURL(url string) (bucket, key string, err error) {
	scheme := urlScheme.FindString(url)
	if !strings.EqualFold(scheme, gcs.Scheme+"://") { // the rest may hold a password
		return "", "", Usagef("%s is not supported: give a path or gs://BUCKET", scheme)
	}
	if bucket, key, _ = strings.Cut(url[len(scheme):], "/"); !gcs.IsBucketName(bucket) {
		return "", "", Usagef("%q is not the name of a bucket", bucket)
	}
	return bucket, key, nil
}

// Places resolves scopes that are asked about, and need not exist any more.
func Places(names []string, keys Keys, settings config.Config) ([]warehouse.Place, error) {
	var places []warehouse.Place
	for _, name := range names {
		scope, err := bucketScope(name, keys, settings)
		place := warehouse.Place{scope}
		switch {
		case err != nil || scope != nil:
		case keys != Keys{}:
			err = Usagef("--prefix is for buckets, and %s is a path", name)
		default:
			place, err = local.Spellings(name, settings.Host)
		}
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}
