// SPDX-License-Identifier: GPL-2.0-only
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "files.h"

/* Fills in the X's at the end of @name. */
static FILE *create_private(char *name)
{
	int fd = mkostemp(name, O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");

	if (fd >= 0 && !file)
		out_of_memory();
	return file;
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

bool close_on_disk(FILE *file)
{
	bool written = !fflush(file) && !ferror(file) && !fsync(fileno(file));

	return !fclose(file) && written;
}

bool sync_name(const char *path)
{
	char *copy = format_text("%s", path);
	int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool synced = folder >= 0 && !fsync(folder);

	if (folder >= 0)
		close(folder);
	free(copy);
	return synced;
}

int draft_open(struct draft *draft, const char *path)
{
	struct stat old;

	*draft = (struct draft){ .path = path };
	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return fail("%s is not a regular file: give --output one, or redirect stdout",
			    path);
	draft->name = format_text("%s.XXXXXX", path);
	draft->file = create_private(draft->name);
	return draft->file ? EXIT_SUCCESS : fail("cannot write %s: %m", path);
}

int draft_replace(struct draft *draft)
{
	if (fflush(draft->file) || ferror(draft->file) || rename(draft->name, draft->path))
		return fail("cannot write %s: %m", draft->path);
	return EXIT_SUCCESS;
}

/* Not every file system has hard links or RENAME_NOREPLACE, so an empty file claims the name. */
int draft_add(struct draft *draft)
{
	if (fflush(draft->file) || ferror(draft->file) || fsync(fileno(draft->file)) ||
	    mknod(draft->path, S_IFREG | 0600, 0) || rename(draft->name, draft->path) ||
	    !sync_name(draft->path))
		return fail("cannot write %s: %m", draft->path);
	return EXIT_SUCCESS;
}

void draft_close(struct draft *draft)
{
	if (draft->file) {
		fclose(draft->file);
		unlink(draft->name);
	}
	free(draft->name);
}
