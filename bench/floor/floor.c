// The floors that the benchmark compares with. Neither prints any name.
//
//   floor calls DIR   the system calls of a full listing, on one thread for each processor
//   floor names DIR   a bare getdents64 loop over one directory
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER = 64 << 10 };

// A directory stays on the stack while it has more to read, so that all threads share a huge one.
struct dir {
	struct dir *next, *parent;
	int fd;
	atomic_int users;
	char name[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct dir *stack;
static int busy;

static void fail(const char *what) { perror(what); exit(1); }

static void push(struct dir *dir) {
	pthread_mutex_lock(&lock);
	dir->next = stack;
	stack = dir;
	pthread_cond_signal(&changed);
	pthread_mutex_unlock(&lock);
}

static void push_child(struct dir *parent, const char *name) {
	struct dir *dir = malloc(sizeof *dir + strlen(name) + 1);
	*dir = (struct dir){.parent = parent, .fd = -1, .users = 1};
	strcpy(dir->name, name);
	if (parent) parent->users++;
	push(dir);
}

static void release(struct dir *dir) {
	if (dir && --dir->users == 0) {
		close(dir->fd);
		free(dir);
	}
}

static void stat_entries(struct dir *dir, char *buffer, ssize_t length) {
	for (struct dirent64 *entry; length > 0; buffer += entry->d_reclen, length -= entry->d_reclen) {
		entry = (struct dirent64 *)buffer;
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
		struct statx status;
		char target[4096];
		if (statx(dir->fd, entry->d_name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status)) fail(entry->d_name);
		if (S_ISDIR(status.stx_mode)) push_child(dir, entry->d_name);
		if (S_ISLNK(status.stx_mode) && readlinkat(dir->fd, entry->d_name, target, sizeof target) < 0) fail(entry->d_name);
	}
}

static void visit(struct dir *dir, char *buffer) {
	if (dir->fd < 0) {
		if ((dir->fd = openat(dir->parent ? dir->parent->fd : AT_FDCWD, dir->name, O_RDONLY | O_DIRECTORY)) < 0) fail(dir->name);
		release(dir->parent);
	}
	for (ssize_t length; (length = getdents64(dir->fd, buffer, BUFFER)) != 0;) {
		if (length < 0) fail(dir->name);
		int large = length > BUFFER / 2;
		if (large) {
			dir->users++;
			push(dir);
		}
		stat_entries(dir, buffer, length);
		if (large) break;
	}
	release(dir);
}

static void *work(void *unused) {
	char *buffer = malloc(BUFFER);
	pthread_mutex_lock(&lock);
	while (stack || busy) {
		if (!stack) {
			pthread_cond_wait(&changed, &lock);
			continue;
		}
		struct dir *dir = stack;
		stack = dir->next;
		busy++;
		pthread_mutex_unlock(&lock);
		visit(dir, buffer);
		pthread_mutex_lock(&lock);
		busy--;
	}
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	return unused;
}

int main(int argc, char **argv) {
	if (argc != 3) return 2;
	if (!strcmp(argv[1], "names")) {
		static char buffer[1 << 20];
		int fd = open(argv[2], O_RDONLY | O_DIRECTORY);
		for (ssize_t length; (length = getdents64(fd, buffer, sizeof buffer)) != 0;)
			if (length < 0) fail(argv[2]);
		return 0;
	}
	push_child(NULL, argv[2]);
	pthread_t thread;
	for (long others = sysconf(_SC_NPROCESSORS_ONLN) - 1; others > 0; others--) pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	return 0;
}
