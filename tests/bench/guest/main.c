// SPDX-License-Identifier: GPL-2.0-only
/* kvbench: runs one experiment on one store in a guest, and prints its figures. */
#include <stdio.h>
#include <string.h>

#include "experiments.h"
#include "store.h"

static const struct experiment {
	const char *name;
	void (*run)(char **args);
	int min_args;
	const char *usage;
} experiments[] = {
	{ "costs", run_costs, 1, "OPERATION..." },
	{ "copies", run_copies, 1, "COPIES-BYTES" },
	{ "client", run_client, 3, "LABEL OPERATION[,OPERATION...] PROGRAM [ARGUMENT...]" },
	{ "large-values", run_large_values, 1, "BYTES..." },
	{ "patches", run_patches, 1, "BYTES..." },
	{ "multi", run_multi, 0, "KEYS..." },
	{ "elements", run_elements, 2, "KIND ELEMENTS..." },
	{ "collection-ram", run_collection_ram, 3, "KIND KEYS ELEMENTS" },
	{ "commit", run_commit, 0, "" },
	{ "evicting-set", run_evicting_set, 0, "" },
	{ "growth", run_growth, 0, "" },
	{ "disturbances", run_disturbances, 0, "" },
	{ "noise", run_noise, 0, "" },
	{ "scaling", run_scaling, 1, "KEYS..." },
	{ "neighbour", run_neighbour, 1, "spins|reads VALUE-BYTES..." },
	{ "expiry", run_expiry, 1, "MODE..." },
	{ "idle", run_idle, 1, "MODE..." },
	{ "density", run_density, 3, "KEYS VALUE-BYTES TTL-MS" },
	{ "shift", run_shift, 3, "CAP-MIB VALUE-BYTES WRITES" },
	{ "mixed-sizes", run_mixed_sizes, 1, "CAP-MIB" },
	{ "tiny-cap", run_tiny_cap, 0, "" },
	{ "replay", run_replay, 4, "NAME FILE CAPACITY COPIES-BYTES" },
	{ "equal-ram", run_equal_ram, 3, "NAME FILE BYTES" },
	{ "pattern", run_pattern, 1, "mixed|scan|moving" },
	{ "lru-picture", run_lru_picture, 1, "SAMPLES" },
	{ "policy-switch", run_policy_switch, 0, "" },
};

int main(int argc, char **argv)
{
	/* Figures wait for the exit: the serial port must not run during a measurement. */
	static char output[262144];

	memset(output, 0, sizeof(output));
	setvbuf(stdout, output, _IOFBF, sizeof(output));

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(experiments); i++) {
		if (strcmp(argv[2], experiments[i].name) != 0 || argc - 3 < experiments[i].min_args)
			continue;
		figure_store = argv[1];
		store_choose(argv[1]);
		/* Lets the kernel finish what the boot or the last experiment left. */
		sleep_for(2 * SECOND);
		experiments[i].run(argv + 3);
		store->close();
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(experiments); i++)
		fprintf(stderr, "Usage: kvbench STORE[:POLICY] %s %s\n", experiments[i].name,
			experiments[i].usage);
	return 2;
}
