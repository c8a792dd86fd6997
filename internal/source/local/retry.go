package local

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const maxInterruptions = 100

// retryPauses are the waits before each further try of a call.
var retryPauses = []time.Duration{0, 50 * time.Millisecond, 250 * time.Millisecond}

// patientFailures is how many calls in one directory may fail for good before
// the rest stop waiting: a dead share must not cost the pauses for each name.
const patientFailures = 3

// isGone reports whether an entry was removed, or is no longer a directory.
func isGone(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

func isTransient(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	switch errno {
	case unix.EINTR, unix.EIO, unix.ESTALE, unix.EAGAIN, unix.ETIMEDOUT, unix.EMFILE, unix.ENFILE, unix.ENOMEM:
		return true
	}
	return false
}

// call runs op, a system call on fd, until it is not interrupted.
func (w *worker) call(fd int, op func(fd int) error) error {
	for interruptions := 0; ; interruptions++ {
		w.pace()
		if err := op(fd); err == nil || !errors.Is(err, unix.EINTR) || interruptions == maxInterruptions {
			return err
		}
	}
}

// callIn runs op on a descriptor of dir, and again if that may help.
func (w *worker) callIn(dir *directory, op func(fd int) error) error {
	var err error
	if dir.fd == noDescriptor {
		err = w.callReopened(dir, op)
	} else {
		err = w.call(dir.fd, op)
	}
	if err == nil {
		return nil
	}
	return w.retry(dir, err, op)
}

// retry follows a failure with further tries, each on a new descriptor of dir
// because the old one may be stale. It returns the last outcome.
func (w *worker) retry(dir *directory, err error, op func(fd int) error) error {
	for _, pause := range retryPauses {
		if !isTransient(err) || pause > 0 && dir.failures.Load() >= patientFailures {
			return err
		}
		time.Sleep(pause)
		err = w.callReopened(dir, op)
	}
	if isTransient(err) {
		dir.failures.Add(1)
	}
	return err
}

func (w *worker) callReopened(dir *directory, op func(fd int) error) error {
	if dir.isTop() {
		return w.call(dir.fd, op)
	}
	fd, err := w.reopen(dir)
	if err != nil {
		return err
	}
	defer closeDir(fd)
	return w.call(fd, op)
}
