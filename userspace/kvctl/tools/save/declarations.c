// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing caches.conf. The module validates the settings later, as they are applied. */
#include <endian.h>
#include <grp.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "declarations.h"
#include "kvctl/cli.h"
#include "kvctl/lines.h"
#include "kvctl/quote.h"
#include "resp/number.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
/* Text that is pasted from a web page has these, and they look like spaces. */
#define NO_BREAK_SPACE "\xc2\xa0"

struct parser {
	struct lines lines;
	struct declarations *all;
	struct declaration *cache;	/* the current section; NULL after a bad heading */
	bool seen_heading;
};

static int syntax_error(const struct parser *parser, const char *what, const char *text,
			const char *advice)
{
	return lines_fail(&parser->lines, "%s %s: %s", what, quoted(slice_of(text)).text, advice);
}

/* Cuts the white space from both ends of @text, in place. */
static char *trim(char *text)
{
	struct slice kept = slice_trim(slice_of(text));

	text += kept.data - text;
	text[kept.len] = '\0';
	return text;
}

struct declaration *declarations_find(struct declarations *all, const char *device)
{
	for (size_t i = 0; i < all->count; i++)
		if (!strcmp(all->caches[i].device, device))
			return &all->caches[i];
	return NULL;
}

static int begin_section(struct parser *parser, const char *name_or_path)
{
	struct declarations *all = parser->all;
	struct declaration cache = { .path = parser->lines.input.name, .line = parser->lines.number,
				     .owner = -1, .group = -1, .mode = -1 };
	const char *name = cache_name(name_or_path);

	parser->seen_heading = true;
	parser->cache = NULL;
	if (name && (!*name || strlen(name) > KVCACHE_NAME_MAX ||
		     name[strspn(name, NAME_CHARACTERS)]))
		return syntax_error(parser, "names the cache", name,
				    "a name is 1 to 32 letters, digits, '_', '-' and '.'");
	snprintf(cache.device, sizeof(cache.device), "%s%s", name ? NAMED_PREFIX : KVCACHE_DEVICE,
		 name ?: "");
	parser->cache = declarations_find(all, cache.device);
	if (parser->cache)
		return syntax_error(parser, "repeats", cache.device, "declare each cache once");
	if (all->count == ARRAY_SIZE(all->caches))
		return syntax_error(parser, "has no room for", cache.device,
				    "there can be 32 named caches");
	parser->cache = &all->caches[all->count++];
	*parser->cache = cache;
	return EXIT_SUCCESS;
}

/*
 * A heading with a wrong bracket still begins its section. That way the mistake counts
 * against the cache that it names, and not against the one above.
 */
static int parse_heading(struct parser *parser, char *line)
{
	char *name = line + (*line == '['), *end = strchrnul(name, ']');
	int status = EXIT_SUCCESS;

	if (name == line)
		status = syntax_error(parser, "has no opening bracket before", line, "add one");
	else if (!*end)
		status = syntax_error(parser, "has no closing bracket after", line, "add one");
	else if (end[1])
		status = syntax_error(parser, "goes on after its heading, with", trim(end + 1),
				      "put that on a line of its own");
	*end = '\0';
	return begin_section(parser, trim(name)) ?: status;
}

/* These return -1 if @text is not valid. */
static id_t parse_id(const char *text)
{
	uint64_t number;

	return slice_to_uint(slice_of(text), &number) && number < (id_t)-1 ? number : (id_t)-1;
}

/* A number is not looked up: early in a boot, that could wait for a server of accounts. */
static bool is_name(const char *text)
{
	return parse_id(text) == (id_t)-1;
}

static id_t parse_owner(const char *text)
{
	const struct passwd *user = is_name(text) ? getpwnam(text) : NULL;

	return user ? user->pw_uid : parse_id(text);
}

static id_t parse_group(const char *text)
{
	const struct group *group = is_name(text) ? getgrnam(text) : NULL;

	return group ? group->gr_gid : parse_id(text);
}

/* A dropped digit must not pass: "66" would open the cache to everybody. */
static mode_t parse_mode(const char *text)
{
	mode_t mode;

	return strlen(text) >= 3 && slice_to_mode(slice_of(text), &mode) ? mode : (mode_t)-1;
}

static int set_access_field(const struct parser *parser, unsigned int *field, unsigned int value,
			    const char *text, const char *advice)
{
	if (*field != -1U)
		return syntax_error(parser, "gives a second value,", text, "keep one");
	*field = value;
	return value == -1U ? syntax_error(parser, "gives", text, advice) : EXIT_SUCCESS;
}

static int add_setting(const struct parser *parser, const char *name, const char *value)
{
	struct declaration *cache = parser->cache;
	size_t index = cache->setting_count;

	if (!strcasecmp(name, "owner"))
		return set_access_field(parser, &cache->owner, parse_owner(value), value,
					"no user has that name");
	if (!strcasecmp(name, "group"))
		return set_access_field(parser, &cache->group, parse_group(value), value,
					"no group has that name");
	if (!strcasecmp(name, "mode"))
		return set_access_field(parser, &cache->mode, parse_mode(value), value,
					"a mode is in octal, with three digits, such as 660");
	if (index == DECLARED_SETTINGS_MAX)
		return syntax_error(parser, "has no room for", name, "give each setting once");
	cache->settings[2 * index] = format_text("%s", name);
	cache->settings[2 * index + 1] = format_text("%s", value);
	cache->setting_lines[index] = parser->lines.number;
	cache->setting_count++;
	return EXIT_SUCCESS;
}

static char *unquote(char *text)
{
	size_t len = strlen(text);

	if (len < 2 || !strchr("\"'", *text) || text[len - 1] != *text)
		return text;
	text[len - 1] = '\0';
	return text + 1;
}

/* "NAME = VALUE" or, as in redis.conf, "NAME VALUE". */
static int parse_assignment(const struct parser *parser, char *line)
{
	char *name_end = line + strcspn(line, "= \t"), *value = name_end + strspn(name_end, "= \t");

	if (!parser->seen_heading)
		return syntax_error(parser, "names no cache for", line,
				    "put a heading above it, such as [" KVCACHE_DEVICE "] or [web]");
	if (!parser->cache)
		return EXIT_FAILURE;
	value = unquote(value);
	if (!*value)
		return syntax_error(parser, "has no value for", line, "write NAME = VALUE");
	*name_end = '\0';
	return add_setting(parser, line, value);
}

static int parse_line(struct parser *parser, struct slice text)
{
	char *copy = format_text("%.*s", (int)text.len, text.data), *line;
	int status = EXIT_SUCCESS;

	copy[strcspn(copy, "#;")] = '\0';
	for (char *space = copy; (space = strstr(space, NO_BREAK_SPACE));)
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	line = trim(copy);
	if (*line == '[' || (strchr(line, ']') && !strchr(line, '=')))
		status = parse_heading(parser, line);
	else if (*line)
		status = parse_assignment(parser, line);
	if (status && parser->cache)
		parser->cache->failed = true;
	free(copy);
	return status;
}

int declarations_read(struct declarations *all, const char *path)
{
	struct parser parser = {
		.lines.input = { .fd = open(path, O_RDONLY | O_CLOEXEC), .name = path },
		.all = all,
	};
	int status = EXIT_SUCCESS;
	struct slice line;
	enum line_result got;

	all->count = 0;
	all->incomplete = true;
	if (parser.lines.input.fd < 0)
		return fail("cannot read %s: %m", path);
	while ((got = lines_next(&parser.lines, &line)) == LINE_OK)
		status |= parse_line(&parser, line);
	all->incomplete = got == LINE_ERROR;
	/* After a read error, the current cache may lack some of its lines. */
	if (all->incomplete && parser.cache)
		parser.cache->failed = true;
	close(parser.lines.input.fd);
	input_release(&parser.lines.input);
	return status || all->incomplete;
}

void declarations_release(struct declarations *all)
{
	for (size_t i = 0; i < all->count; i++)
		for (char **text = all->caches[i].settings; *text; text++)
			free(*text);
}

/*
 * Prefers the name, since another boot or host may give it another number. A name with
 * '#' or ';', or of digits alone, would be misread, so that is written as a number.
 */
static void write_id(FILE *out, const char *field, const char *name, id_t id)
{
	if (name && is_name(name) && !strpbrk(name, "#;"))
		fprintf(out, "%s = %s\n", field, name);
	else
		fprintf(out, "%s = %u\n", field, id);
}

/*
 * ACLs are not saved. On a file that has one, the group bits of @mode are the ACL's mask,
 * and not the group's own rights. Restored as a plain mode, they could give the group
 * access that only some other user had. So cut them down to the ACL's entry for the
 * group.
 */
static mode_t mode_without_acl(const char *device, int fd, mode_t mode)
{
	static struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[XATTR_SIZE_MAX / 8];
	} acl;
	ssize_t len = fgetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl));

	if (len <= 0)
		return mode;
	notice("the ACL of %s is not saved: set it again after the load", device);
	for (size_t i = 0; i < (len - sizeof(acl.header)) / sizeof(*acl.entries); i++)
		if (le16toh(acl.entries[i].e_tag) == ACL_GROUP_OBJ)
			mode &= 0707 | le16toh(acl.entries[i].e_perm) << 3;
	return mode;
}

int declaration_write(FILE *out, const char *device, struct kvcache *cache)
{
	char settings[KVCACHE_SETTINGS_MAX];
	ssize_t len = kvcache_config_list(cache, settings, sizeof(settings));
	const struct passwd *owner;
	const struct group *group;
	struct stat node;

	if (len < 0)
		return fail("cannot read the settings of %s: %s", device,
			    kvcache_strerror((int)len));
	if (fstat(kvcache_fd(cache), &node))
		return fail("%s: %m", device);
	owner = getpwuid(node.st_uid);
	group = getgrgid(node.st_gid);
	fprintf(out, "\n[%s]\n", device);
	write_id(out, "owner", owner ? owner->pw_name : NULL, node.st_uid);
	write_id(out, "group", group ? group->gr_name : NULL, node.st_gid);
	fprintf(out, "mode = %03o\n",
		mode_without_acl(device, kvcache_fd(cache), node.st_mode & 0777));
	for (const char *name = settings; name < settings + len;) {
		const char *value = name + strlen(name) + 1;

		fprintf(out, "%s = %s\n", name, value);
		name = value + strlen(value) + 1;
	}
	return EXIT_SUCCESS;
}
