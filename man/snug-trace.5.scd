snug-trace(5)

# NAME

snug-trace - what a tool's workloads called

# DESCRIPTION

A trace is one JSON object, written by *snug trace* and read by *snug gen*,
which may run on another machine. It holds no buffer contents, command line or
environment. It does hold the paths of programs and source files, and with
*--access* those of the files used, and the addresses and names of the hosts.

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

*callsLowerBound*
	Since version 2. True if ptrace let repeated calls pass uncounted. No distinct
	call is missing for that.

*container*, *imports*, *importsWhole*
	Since version 2, where each container has its own workload: the container's
	name, and its own share of the trace's imports.

*attached*
	True if it was running already, so that its start-up is missing.

*server*
	Since version 2, if it listened. *ready* says that some process then waited.
	*reloaded* says that one then got SIGHUP, and *stopped* SIGINT, SIGQUIT or SIGTERM.
	ptrace does not see a signal that is taken with sigwait or a signalfd.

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

*addresses*
	Since version 2, with *--access*, if it used a TCP or UDP port: an array of the
	objects below.

*addressesPartial*
	True if it used more than 16,384 addresses, or more names than snug keeps.
	gen then learns no hosts from it, and check cannot judge them.

# ADDRESSES

*use*, *protocol*, *address*, *port*
	The use is "connect", "bind", or "send" for a datagram that named its address.
	The protocol is "tcp" or "udp". A loopback port that the kernel picked is 0.

*role*
	"own" for a server of the workload's on loopback. "resolver" for port 53 on
	loopback, or at a nameserver of /etc/resolv.conf.

*dnsNames*
	The question of each DNS answer that gave the workload this address.

*direct*
	True if it has *dnsNames*, but was used before any of those answers.

*fileNames*
	Each name that /etc/hosts has for the address, if the workload read that file
	and used the address before DNS gave it.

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

*serving*
	Since version 2. The positions of those that made it while serving: once its
	process was ready, or where another thread could have made the process so.

*site*
	Where it was first seen: the *program*, and its *stack*, innermost first.
	A frame is as in the report that *snug*(1) describes.

# SEE ALSO

*snug*(1), *snug-profile*(5)
