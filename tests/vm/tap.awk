# SPDX-License-Identifier: GPL-2.0-only
# Reads logs in TAP, the Test Anything Protocol. Prints each failure, and then
# "N passed, N failed".
#
# A line "# guest: COMMAND" or "# host: COMMAND" starts a command's output. That output
# must have a plan, "1..N", and N results, so a command that dies halfway fails.
# Indented results are subtests, and are not counted: their parent has a result too.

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
	# A host command that only starts a guest needs no plan of its own.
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
