// SPDX-License-Identifier: GPL-2.0-only
/* Running the one command that is given in kvctl's arguments. */
#include <unistd.h>

#include "client.h"
#include "kvctl/cli.h"
#include "kvctl/input.h"

static int read_last_argument(struct input *input)
{
	if (input_read_up_to(input, KVCACHE_VALUE_MAX))
		return EXIT_FAILURE;
	if (!input->ended)
		return fail("-x: stdin is longer than a value's limit of %d MiB: store it in pieces",
			    KVCACHE_VALUE_MAX >> 20);
	return EXIT_SUCCESS;
}

int run_arguments(struct client *client, int argc, char **argv, bool last_from_stdin)
{
	struct input input = { .fd = STDIN_FILENO, .name = "stdin" };
	struct slice *words = calloc(argc + 1, sizeof(*words));
	int status = last_from_stdin ? read_last_argument(&input) : EXIT_SUCCESS;

	if (!words)
		out_of_memory();
	for (int i = 0; i < argc; i++)
		words[i] = slice_of(argv[i]);
	words[argc] = input_pending(&input);
	if (!status)
		client_run(client, (struct request){ words, argc + last_from_stdin });
	free(words);
	input_release(&input);
	return client->failed ? EXIT_FAILURE : status;
}
