snug-events(5)

# NAME

snug-events - what a tool was denied, as it happened

# DESCRIPTION

*snug run --events* and *snug check --events* write one line of JSON at the first
sighting of each distinct denial, and *snug gen* mends a profile from those lines.
Two calls are distinct if they need different rules. A later run adds to the file,
and reports each denial again.

An event holds the paths that the call was given. Later versions may add keys.

*format*, *version*
	"snug-event" and 1.

*time*
	In UTC, such as "2026-01-02T03:04:05.678Z".

*action*
	What became of the call: the name of its errno, "kill", "allow and log", or
	under check "allow".

*reason*, *pid*, *tid*, *process*, *program*, *stack*, *call*
	As for a violation in the report that *snug*(1) describes, but the call's
	*args* are only the filtered ones, in the form of *snug-trace*(5).

*stage*
	Under a profile with stages, "start-up" or "serving". A call has an event for each.
	gen adds an event to the serving stage too, unless this is "start-up".

*access*
	Present for a file, port or Unix socket. Its *rule* is the least that would
	allow the call. Its *uses* and *directories* are as in a trace.

*host*
	Present for a host that was refused, with its *name*, which may be an address, and
	its *port*, which is null for a lookup. Where the relay refused it, *call* and
	*process* are null and *pid* is 0. gen grants no host for an event.

*full*
	Present on the last event of its kind; see below.

# LIMITS

A run writes at most 32 events for each syscall, 32 for all unknown numbers, and
256 for each kind of file or network rule, for lookups and for hosts. So a flood of one kind hides no other.
The report adds any further denials to the count of the last.

The tool waits while an event's stack is unwound. After 20 seconds of that in all,
events have no stack.

The tool then waits up to 0.2 seconds for the line to be written. If the reader is
slower, the lines queue and the tool goes on. At the end snug waits for as long as
the reader takes a line every two seconds, and warns if any is lost. Lines that are
still queued when snug is killed are lost too.

# READING

gen finds events among other lines, as in a log of standard error, and says how
many lines it left out. A line that holds "snug-event" must be a whole one,
unless it is the last and is unfinished. An empty file counts as having no events if
its name ends in .jsonl, and is otherwise an error.

# SEE ALSO

*snug*(1), *snug-profile*(5), *snug-trace*(5)
