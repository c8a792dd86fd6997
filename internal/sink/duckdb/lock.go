package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPollInterval = 10 * time.Millisecond
	// quietWait is how long to wait before saying so.
	quietWait = 500 * time.Millisecond
)

// lockForReading shares the warehouse with other readers. A reader who cannot
// reach the lock files relies on DuckDB's own lock, which is safe but not fair.
func (e *Engine) lockForReading(ctx context.Context) (unlock func(), err error) {
	unlock, err = e.lock(ctx, (*flock.Flock).TryRLock, "a command that is writing to it")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOTDIR) {
		return func() {}, nil
	}
	return unlock, err
}

func (e *Engine) lockForWriting(ctx context.Context) (unlock func(), err error) {
	return e.lock(ctx, (*flock.Flock).TryLock, "another command that is using it")
}

// lock passes the gate and then takes the access lock. A writer holds the gate
// while it waits for readers to finish, which keeps new ones from starving it.
func (e *Engine) lock(ctx context.Context, try func(*flock.Flock) (bool, error), holder string) (unlock func(), err error) {
	gate, access := flock.New(e.workPath("gate.lock")), flock.New(e.workPath("access.lock"))
	defer gate.Close()
	passed := false
	err = e.await(ctx, lockPollInterval, func() (waitingFor string, err error) {
		if !passed {
			if passed, err = try(gate); !passed {
				return holder, err
			}
		}
		if locked, err := try(access); !locked {
			return holder, err
		}
		return "", nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot lock the warehouse: %w", err)
	}
	return func() { _ = access.Close() }, nil
}

// await repeats an attempt until it has nothing to wait for, and tells the user of a long wait.
func (e *Engine) await(ctx context.Context, interval time.Duration, attempt func() (waitingFor string, err error)) error {
	started, told := time.Now(), false
	for {
		waitingFor, err := attempt()
		if waitingFor == "" || err != nil {
			return err
		}
		if !told && time.Since(started) >= quietWait {
			e.log.Info(fmt.Sprintf("the warehouse %s is busy: waiting for %s", e, waitingFor))
			told = true
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(interval):
		}
	}
}
