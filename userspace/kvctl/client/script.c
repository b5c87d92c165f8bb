// SPDX-License-Identifier: GPL-2.0-only
/* Running the Lua script in a file, for --eval. */
#include <unistd.h>

#include "client.h"
#include "kvctl/cli.h"
#include "kvctl/input.h"

static int read_script(struct input *input, size_t max_bytes)
{
	if (input_skip_bom(input) || input_refuse_utf16(input) ||
	    input_read_up_to(input, max_bytes))
		return EXIT_FAILURE;
	if (!input->ended)
		return fail("%s is longer than %zu bytes: raise --script-cache", input->name,
			    max_bytes);
	return EXIT_SUCCESS;
}

static void evaluate(struct client *client, struct slice script, int argc, char **argv)
{
	struct slice *words = calloc(argc + 3, sizeof(*words));
	char key_count_text[16];
	int key_count = 0;
	size_t count = 0;

	if (!words)
		out_of_memory();
	while (key_count < argc && strcmp(argv[key_count], ",") != 0)
		key_count++;
	snprintf(key_count_text, sizeof(key_count_text), "%d", key_count);
	words[count++] = slice_of("EVAL");
	words[count++] = script;
	words[count++] = slice_of(key_count_text);
	for (int i = 0; i < argc; i++)
		if (i != key_count)
			words[count++] = slice_of(argv[i]);
	client_run(client, (struct request){ words, count });
	free(words);
}

int run_script(struct client *client, const char *path, int argc, char **argv)
{
	struct input input = { .fd = open(path, O_RDONLY | O_CLOEXEC), .name = path };
	int status;

	if (input.fd < 0)
		return fail("cannot read %s: %m", path);
	status = read_script(&input, client->scripts.cache_bytes);
	close(input.fd);
	if (!status)
		evaluate(client, input_pending(&input), argc, argv);
	input_release(&input);
	return client->failed ? EXIT_FAILURE : status;
}
