/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a process runs, and what interrupts it there. */
#ifndef SELFTESTS_CPUS_H
#define SELFTESTS_CPUS_H

#include <stdint.h>

void stay_on_cpu(int cpu);

/* Interrupts with which other CPUs have had @cpu call a function, since boot. */
int64_t call_interrupts(int cpu);
/* Interrupts with which other CPUs have had @cpu run its scheduler, since boot. */
int64_t reschedule_interrupts(int cpu);

#endif
