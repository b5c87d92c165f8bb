// SPDX-License-Identifier: GPL-2.0-only
/* Temporary files, and files that appear whole or not at all. */
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "files.h"

/* Creates a file of mode 600, replacing the XXXXXX at the end of @name as mkstemp() does. */
static FILE *create_private(char *name)
{
	int fd = mkostemp(name, O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");

	if (fd >= 0 && !file)
		out_of_memory();
	return file;
}

const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

FILE *temporary_file(void)
{
	char *name = format_text("%s/kvctl.XXXXXX", temporary_folder());
	FILE *file = create_private(name);

	if (file)
		unlink(name);
	else
		fail("cannot make a temporary file in %s: %m: set TMPDIR to another folder",
		     temporary_folder());
	free(name);
	return file;
}

bool fsync_and_close(FILE *file)
{
	bool written = !fflush(file) && !ferror(file) && !fsync(fileno(file));

	return !fclose(file) && written;
}

bool fsync_parent(const char *path)
{
	char *copy = format_text("%s", path);
	int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool synced = folder >= 0 && !fsync(folder);

	if (folder >= 0)
		close(folder);
	free(copy);
	return synced;
}

int atomic_file_open(struct atomic_file *out, const char *path)
{
	struct stat old;

	*out = (struct atomic_file){ .path = path };
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return fail("%s is not a regular file: give --output one, or redirect stdout",
			    path);
	out->name = format_text("%s.XXXXXX", path);
	out->file = create_private(out->name);
	return out->file ? EXIT_SUCCESS : fail("cannot write %s: %m", path);
}

int atomic_file_replace(struct atomic_file *out)
{
	if (fflush(out->file) || ferror(out->file) || rename(out->name, out->path))
		return fail("cannot write %s: %m", out->path);
	return EXIT_SUCCESS;
}

/*
 * rename() would overwrite an existing file, and not every file system has hard links or
 * RENAME_NOREPLACE. So first create an empty file at the path, which fails if there is
 * one, and then rename over that.
 */
int atomic_file_create(struct atomic_file *out)
{
	if (fflush(out->file) || ferror(out->file) || fsync(fileno(out->file)) ||
	    mknod(out->path, S_IFREG | 0600, 0) || rename(out->name, out->path) ||
	    !fsync_parent(out->path))
		return fail("cannot write %s: %m", out->path);
	return EXIT_SUCCESS;
}

void atomic_file_close(struct atomic_file *out)
{
	if (out->file) {
		fclose(out->file);
		unlink(out->name);
	}
	free(out->name);
}
