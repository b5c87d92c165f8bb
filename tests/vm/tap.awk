# SPDX-License-Identifier: GPL-2.0-only
# Judges logs of TAP. Prints each failure, then "N passed, N failed".
#
# A line "# guest: COMMAND" or "# host: COMMAND" starts a command's output, which
# must hold one plan and as many results. Indented subtests are left to their
# parent's result. A host command may hand over to the guests that it starts.

function fail(why)
{
	failed++
	print "FAILED " log_name ": " why
}

function end_command()
{
	if (command != "" && !bailed) {
		if (planned == "")
			fail(command " printed no plan")
		else if (planned != results)
			fail(command " planned " planned " tests and ran " results)
	}
	command = planned = ""
	results = bailed = 0
}

FNR == 1 {
	end_command()
	log_name = FILENAME
	sub(/.*\//, "", log_name)
	sub(/\.tap$/, "", log_name)
}

/^# (guest|host): / {
	if ($2 == "guest:" && on_host && planned == "" && !results)
		command = ""
	end_command()
	on_host = $2 == "host:"
	command = substr($0, length($2) + 4)
}

/^1\.\.[0-9]+/ { planned += substr($1, 4) }
/^(not )?ok( |$)/ { results++ }
/^ok( |$)/ { if (toupper($0) ~ /# SKIP/) skipped++; else passed++ }
/^not ok( |$)/ { fail($0) }
/^Bail out!/ { fail($0); bailed = 1 }

END {
	end_command()
	if (!passed && !failed && !skipped)
		fail("no test ran")
	if (skipped)
		print skipped " skipped"
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed > 0
}
