package object

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// Both hashes are stored, so a change to either needs a migration.

// Key identifies an object across its versions.
type Key struct{ High, Low int64 }

// Key returns the key of the record's object, and remembers it. The hash is
// cryptographic because anyone who can name a file chooses its input.
func (r *Record) Key() Key {
	if r.key == (Key{}) {
		r.key = r.hashName()
	}
	return r.key
}

func (r *Record) hashName() Key {
	var scratch [256]byte
	input := append(scratch[:0], r.Scope.Scheme...)
	input = append(input, "://"...)
	input = append(input, r.Scope.Bucket...)
	input = append(input, '/')
	sum := sha256.Sum256(append(input, r.Name...))
	return Key{int64(binary.BigEndian.Uint64(sum[:])), int64(binary.BigEndian.Uint64(sum[8:]))}
}

// Fingerprint differs between versions of one object. It leaves out what
// changes while the object does not: atime, device, and user and group names.
func (r *Record) Fingerprint() int64 {
	if r.Cloud != nil {
		return r.cloudFingerprint()
	}
	var scratch [256]byte
	input := scratch[:0]
	for _, word := range [...]uint64{
		uint64(r.Type), uint64(r.Size), uint64(r.Allocated), r.Inode,
		uint64(r.Links)<<32 | uint64(r.Mode), uint64(r.UID)<<32 | uint64(r.GID),
		uint64(r.Updated.seconds), uint64(r.Updated.nanoseconds),
		uint64(r.Changed.seconds), uint64(r.Changed.nanoseconds),
		uint64(r.Created.seconds), uint64(r.Created.nanoseconds),
	} {
		input = binary.LittleEndian.AppendUint64(input, word)
	}
	return int64(xxh3.Hash(append(input, r.LinkTarget...)))
}

// cloudFingerprint differs when the metadata of one generation does. It leaves
// out the ACL and the owner, which not every listing has.
func (r *Record) cloudFingerprint() int64 {
	var scratch [512]byte
	input, c := scratch[:0], r.Cloud
	for _, n := range [...]Number{{r.Size, true}, c.Metageneration, c.ComponentCount, c.EventBasedHold, c.TemporaryHold} {
		if input = append(input, ','); n.Known {
			input = binary.LittleEndian.AppendUint64(input, uint64(n.Value))
		}
	}
	for _, t := range [...]Time{r.Updated, r.Created, c.Finalized, c.ClassUpdated, c.RetainedUntil} {
		input = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(input, uint64(t.seconds)), t.nanoseconds)
	}
	for _, text := range [...]string{
		c.ETag, c.MD5, c.CRC32C, c.StorageClass, c.KMSKeyName, c.ContentType, c.ContentEncoding, c.ContentLanguage,
		c.ContentDisposition, c.CacheControl, c.CustomTime, c.Metadata, c.CustomerEncryption,
	} {
		input = append(binary.AppendUvarint(input, uint64(len(text))), text...)
	}
	return int64(xxh3.Hash(input))
}
