snug-trace(5)

# NAME

snug-trace - what a tool's workloads called

# DESCRIPTION

A trace is one JSON object, written by *snug trace* and read by *snug gen*,
which may run on another machine. It holds no buffer contents, command line or
environment. It does hold the paths of programs and source files, and with
*--access* those of the files used.

*format*, *version*
	"snug-trace", and 2, or 1 if it holds nothing that version 2 added. A later
	snug reads every earlier version, and refuses a newer one.

*architecture*
	"x86_64" or "aarch64".

*workloads*, *calls*
	Arrays of the objects below.

*imports*, *importsWhole*
	Since version 2. The calls that the programs and their libraries can make,
	each written as for *--allow*, and whether every one of those files was read.
	gen ignores an import that it does not know.

# WORKLOADS

*label*, *backend*, *calls*
	Its name, how it was traced, and how many calls it made in all.

*container*, *imports*, *importsWhole*
	Since version 2, where each container has its own workload: the container's
	name, and its own share of the trace's imports.

*attached*
	True if it was running already, so that its start-up is missing.

*incomplete*
	If present, each way in which calls may have been missed. gen refuses such a
	trace.

*programs*
	Each has a *path* and *traits*, which are read from its ELF file and trigger
	the margin: glibc, musl, go, rust, cpython, v8, jvm, threads (it imports a
	way to start one) and nss (it looks up users or groups).

*directories*, *access*
	With *--access*: the values of PWD, HOME and TMPDIR, and each use, resolved
	and written like a rule in *snug-profile*(5). A use may also be *create:*,
	*remove:*, or *vanished:* for a temporary name.

	Version 2 adds ranges, for a port that the kernel picked, and three notes of
	the form _KIND_:_PATH_ -> _PATH_. *move:* and *move-tree:* say that a file or
	a directory went to another directory, and *link:* that resolv.conf is a link.
	A > in the first path is written \\x3e.

# CALLS

There is one for each distinct ABI, number and set of filtered argument values.

*abi*, *number*, *name*
	The ABI is x86_64, i386, x32, aarch64 or arm. The number decides; the name
	is null if snug knew none.

*args*
	Each says that the argument at *index*, under *mask*, was *value*; *text*
	names that value. Without a mask, all 64 bits count. Nothing is known of an
	argument or bit that is not given. For clone3 and openat2, the value is that
	of the flags to which the argument points.

*purpose*
	"nscd-probe", if libc was only looking for the name service cache.

*failed*
	Since version 2. If every such call failed, the name of the last errno. Only the
	ptrace back end records it, and not for a harmless or optional call.

*workloads*
	The positions, from 0, of the workloads that made it.

*site*
	Where it was first seen: the *program*, and its *stack*, innermost first.
	A frame is as in the report that *snug*(1) describes.

# SEE ALSO

*snug*(1), *snug-profile*(5)
