snug(1)

# NAME

snug - make seccomp profiles that fit, and run tools under them

# SYNOPSIS

*snug trace* [_option_...] *--* _command_...

*snug trace* [_option_...] *--pid* _pid_ | *--cgroup* _dir_

*snug gen* [_option_...] _file_...

*snug run -p* _profile_ [_option_...] *--* _command_...

*snug check -p* _profile_ [_option_...] *--* _command_...

*snug check -p* _profile_ _trace_...

*snug show* _file_ [_syscall_|_rule_]

*snug diff* [*--sites* _trace_]... _old_ _new_

*snug audit* [*--fail-on* _level_] _profile_

*snug scan* [*-p* _profile_] _program_

*snug profiles* [_name_]

# DESCRIPTION

snug watches a tool do its job, writes the smallest allowlist of syscalls and
argument values under which that job keeps working, and runs the tool under it.
The usual order is *trace*, *gen* and *run*:

```
snug trace -o jq.trace.json -- jq . data.json
snug gen -o jq.json jq.trace.json
snug run -p jq.json -- jq . other.json
```

The command owns standard input and output, and snug prints to standard error.
*snug help* _subcommand_, or *--help*, lists its options. A _profile_ is Docker's
JSON, a Kubernetes SeccompProfile or an OCI config.json; see *snug-profile*(5). It may
also be the name of a ready-made one, such as *shell*; see *PROFILES*.

seccomp narrows the kernel's surface. It does not isolate the kernel, so for
hostile code it is one layer, inside gVisor or a virtual machine.

# TRACE

Records the calls of a command and of everything that it starts. The workload
keeps its streams, terminal, signals and exit status. Ctrl-C, or a failing
workload, still gives a whole trace. See *snug-trace*(5).

*-o*, *--output* _trace_
	Where to write the trace; see *OUTPUT FILES*. The default is
	_program_*.trace.json*.

*--append*
	Add this workload to those in the file. Parallel jobs may append at once.

*--label* _name_
	Name the workload. The default is the program's name. Where each container
	has a workload, its label is the container's name, or _container_/_name_.

*--only* _program_
	Record only from each exec of this program onward, with its descendants. A
	path is resolved at each exec, and may be a script's; a bare name matches in
	any directory. It is an error if the program never runs.

*--access*
	Also record the files, ports and Unix sockets that the command uses, and each
	address with the name that led to it.

*--backend* *auto*|*ebpf*|*ptrace*
	*auto* takes eBPF where it loads, and otherwise ptrace. eBPF needs root, or
	CAP_BPF and CAP_PERFMON. ptrace needs no privilege, but under it an ordinary
	user's setuid programs do not gain theirs, and a workload cannot use ptrace
	itself. snug says so when either happens.

*--seal-after* _calls_|*never*
	With ptrace, once a program has made this many calls in a row that are not
	new, 1000 by default, at 200 a second or more, those already recorded stop
	it no more. The count of calls is then a lower bound; *never* keeps it
	exact. eBPF always counts exactly.

*--linger* _seconds_
	Kill whatever outlives the command by this long. Without it, snug names the
	survivors and follows them until they end. Ctrl-C gives them two seconds and
	then kills them; a second Ctrl-C does so at once.

*--user* _user_
	As root, run the command as this user, whose calls may differ from root's.

*--container*
	The command is *docker run*, *podman run*, or *up*, *run*, *start* or *restart*
	of *docker compose* or *docker-compose*. Record the containers that it starts,
	with any *exec* into them, and not the client. Each service of a compose project
	has its own workload. To know its container, snug adds *--cidfile* to *run*,
	or for compose a *--label*. Needs eBPF.

*--pid* _pid_
	Attach to a running process, its threads and its descendants.

*--cgroup* _dir_
	Attach to everything in or below a cgroup v2 directory. Each container
	below it has its own workload, and a runtime's calls are left out. Needs eBPF.

*--duration* _seconds_
	Stay attached for this long; otherwise, until Ctrl-C or the target's end.
	The target goes on. Such a trace lacks the tool's start-up.

# GEN

Makes one profile that allows all that the given traces and profiles do. So
*snug gen -o p.json p.json new.trace.json* mends a profile. Rules that you wrote
by hand are kept, and those that refuse a call hold even against a trace. One that
kills takes the action of *--on-violation*. See
*snug-profile*(5).

A _file_ may also be a log, which gen tells by its content: events from *run* or
*check*, the kernel's seccomp records, or the output of *strace -f*. The first two
add only the calls that they name, with no margin. Their files are generalised as a
trace's are, so one below /proc gives *read:/proc*. gen lists each new rule. A kernel
record has no arguments, so it allows the whole syscall, unless *--allow* gives
values for that syscall.

The entries for a container's runtime are written anew, and gen names each call that
they gain.

Without *--fit* or *--runtime*, gen keeps the one that made its input profiles, if
they agree. *--assume-no-new-privileges* is kept with the runtime.

*-o*, *--output* _file_
	Where to write; see *OUTPUT FILES*. The default is standard output. If this
	replaces a profile that is not an input, gen names the rules that are lost.

*--format* _format_
	What to write. Where a format cannot say a rule, gen warns.

	- *docker*, the default, serves *snug run*, Docker, Podman and containerd.
	- *kubernetes* is a SeccompProfile resource, named after the file. One
	  that is mended in place keeps its name.
	- *systemd* is a drop-in for a unit.
	- *bpf* is a raw filter, as for *bwrap --seccomp*.
	- *apparmor* is a profile, and *selinux* a CIL module for this machine's
	  policy. They hold the file and network rules and root's capabilities, but
	  no syscalls. Each is named after the file, and says how to run the tool.
	- *c* is libseccomp source that defines *int snug_install_filter(unsigned
	  flags)*. That returns 0 or a negative errno. A launcher passes
	  *SNUG_ALLOW_EXEC* (1), and any other caller 0. With stages it also
	  defines *int snug_install_serving_filter(void)*, to call when ready.

*--fit* *exact*|*safe*|*broad*|*portable*
	*exact* allows just what was seen. *safe*, the default, adds a margin for
	the same job under other conditions. *broad* also completes each capability
	that a workload showed, as a server needs. *portable* also covers the same
	tool built for another libc. Give *broad,portable* for both.

*--on-violation* *kill*|*errno*|*log*
	What a call outside the profile gets: the process is killed, the call fails
	with EPERM, or it executes and the kernel logs it. The default is *kill*, or
	the strictest action of the profiles among the inputs.

*--allow* _rule_, *--deny* _rule_
	Add or take out calls; see *RULES*. *--deny* outranks *--allow*, and both
	are kept when the profile is given to gen again. *--allow* also lifts a denial
	or an errno rule that an input has.

	A host rule limits any profile to the hosts that it names. Any other file or
	network rule, on a profile that has none, turns file rules on, and adds the
	system's programs and libraries. A *read:* or *write:* denial that narrower rules
	cannot keep becomes an exception, as for *run*. An event never adds a host or
	lifts an exception.

*--hosts*
	Allow the hosts that the workloads reached, by name where the trace has one,
	in place of ports. If they reached none, the tool gets no outside network. It
	needs traces made with *--access*; with *--no-access* it learns hosts alone. A
	profile that limits hosts learns them from a new trace without this option.

*--stages*
	Add a serving stage, without the calls that a server made only before it was
	ready: before its first wait after any listen in the tree. *snug run* then takes
	those away from each process at that point. gen lists them, and warns if no
	workload reloaded or stopped the server. The rest of the profile covers the whole
	life as before, and that is all that an engine, or any format but *c*, enforces.

	The stage is kept when the profile is given to gen again. *--allow* and *--deny*
	apply to both stages.

*--no-stages*
	Leave out the serving stage that an input has.

*--timeout*, *--memory*, *--processes*, *--linger*, *--chdir*, *--clear-env*, *--env*
	Store that option of *run* in the profile, in place of the inputs' own. Of two
	inputs' limits, the stricter stays.

*--label* _name_
	From the traces, take only the workloads with this label or container name. It may
	be repeated. It is an error if it picks none. Unless they are containers, the
	margin still follows the imports of every program in their file.

*--only* _program_
	From a log, take only this program's part. A bare name matches in any
	directory. Only a log of strace's includes the program's descendants.

*--no-access*
	Learn no files or ports from the traces and events.

*--arch* *x86_64*|*aarch64*
	Translate traces from the other architecture, as from open to openat.
	*amd64* and *arm64* mean the same. Without this, traces from both merge into
	one profile for a multi-architecture image.

*--runtime* *any*|*runc*|*crun*|*gvisor*|*none*
	Whose start-up calls to add, for the *docker* and *kubernetes* forms. The
	default, *any*, is runc and crun. *snug run* never grants these.

*--assume-no-new-privileges*
	Leave out the start-up calls that a runtime needs only to change user. The
	container must then set no-new-privileges.

# RUN

Runs a command under a profile, with no_new_privs set. A call outside the
profile never executes: the whole tree ends, and snug names the call and its
caller. If anything goes wrong first, the command does not start.

The tool loses CAP_SYS_PTRACE. A signal sent to snug, or to its process group,
reaches the tool once. If snug is killed, the tree dies.

Under a profile with stages, each process gets the serving filter as it becomes
ready. If it cannot, the tree ends with status 125. snug tells of a process that is not
ready after ten seconds, and of a command or listener that ends without ever being so.

*-p*, *--profile* _profile_
	One from snug gen, or any Docker or OCI profile.

*--on-violation* *kill*|*errno*
	What a call outside the profile gets, whatever the profile says. With *errno*
	it fails with EPERM, snug explains it once, and the tool goes on. The status is
	then the command's own.

*--events* _file_
	Add a line to this file, pipe or /dev/stderr for each distinct denial; see
	*snug-events*(5). This also reports the calls that a profile's own errno or log
	default catches, and denied files, ports and sockets. It does not report what
	an entry refuses with an errno, as the margin's do.

	If the profile allows ptrace or a seccomp listener, or snug runs under one, the
	kernel gives each errno itself, and snug warns that those events are off.

*--report* _file_
	Write the result as JSON, after every run; see *REPORT* and *OUTPUT FILES*.

*--allow* _rule_
	Also allow this, for this run. On a profile without file rules, a rule on a file
	or port turns them on, as for gen.

	With *connect:*_host_*:*_port_, the tool gets a private network and reaches only
	the hosts that such rules name. snug reports each name that it refuses, and with
	*--events* each address too. This needs user namespaces.

*--deny* *read:*_path_|*write:*_path_
	Cut this path out of whatever grants it. A path that may not be read may not be
	written either. This needs user namespaces. snug refuses to start if the path is
	granted but missing, or holds a file that has a hard link.

*--best-effort*
	Where the kernel cannot enforce a file or network rule, say so and go on.
	Without this, the command does not start. With *--no-supervise*, it also drops a
	serving stage.

*--ephemeral*
	Run in a fresh sandbox and then destroy it. The system is read-only, writes
	to the working directory are discarded, /tmp, /run, /dev and the processes
	are private, and the only network is its own loopback. It needs user
	namespaces, but not root. Signals stay inside.

*--keep* _dir_, *--network*
	Let the sandbox write to this directory, or use the host's network.

*--timeout* _seconds_
	Kill the whole tree after this time, and exit with 124.

*--memory* _size_
	Kill the tree when it uses this much memory and swap, such as 500M or 2G, and
	exit with 137. The files that a sandbox holds in memory count. snug uses a cgroup
	below its own if it can. Otherwise it says so and polls, which lets the tool
	overshoot briefly and misses memory that no process maps.

*--processes* _count_
	Kill the tree when it has more processes, threads and zombies than this, and exit
	with 137.

	For these three and *--linger*, the value *none* lifts a profile's own.

*--chdir* _dir_
	Start the command there. $PWD in file rules is then that directory, and so are
	relative paths in rules and in *--keep*.

*--clear-env*
	Pass only PATH, HOME, TMPDIR, TERM and the locale. Without this, the tool gets
	every variable, and any keys in them.

*--env* _name_[=_value_]
	Keep or set one variable. It may be repeated.

*--linger* _seconds_
	Kill whatever outlives the command by this long. Without it, snug waits for
	the whole tree. As process 1, the default is two seconds if the command ends
	after snug has passed on SIGTERM, SIGINT or SIGHUP, for trace and check too.

*--no-supervise*
	Load the filter and exec. This serves a tool that uses ptrace itself, and
	places where ptrace is forbidden. A violation then kills only the offending
	process, with SIGSYS, and nothing explains it. Limits, host rules, exceptions
	and stages need the supervisor.

# CHECK

Runs a command and lists what *snug run* would have stopped: each distinct call,
each file or port outside the rules, and each signal that would have had to stay
inside the tree. It serves as a dry run and as a gate in CI. *It does not
confine*, so all of those go through.

A call that *snug run* fails with an errno gets the same errno here. If that is
because the call could get around the file rules, or is one that the margin
refuses, check warns of it. But where gen refused a call for the sake of a probe,
such as libc's of nscd, check lists any other use of that call and lets it
through.

Given traces, or logs of strace's, check judges the calls and uses in them and
runs nothing. It cannot then tell where a signal went.

Under host rules, another host or UDP to the outside is a finding; DNS and the
tool's own loopback servers are not. A use inside an exception is a finding too.
Without *--only*, check applies the profile's directory, and its environment unless it
has private directories. It warns of
the settings that it does not apply.

More than eight paths are summed up as the rules that gen would make of them.

*-p*, *--profile* _profile_
	The profile to check against.

*--events* _file_
	Write each call, file and port outside the profile as it happens, as *run* does.

*-o*, *--output* _trace_
	Save those calls as a trace, for snug gen.

*--only* _program_, *--linger* _seconds_
	As for trace. Other programs are neither judged nor refused anything.

*--label* _name_
	Given traces, judge only these workloads, as for gen.

# SHOW, DIFF, AUDIT AND SCAN

These write to standard output, and take *--format* *text*|*json*|*markdown*.

*show* summarises a trace or profile by what the tool can do, with the harmless
calls set apart. Given a syscall, it says why that is there: the workloads, the
program and the call stack. Given a file or network rule, it names the rule that
allows it, or the uses that it would cover.

*diff* compares the meaning of two profiles, under *snug run* and in a
container. *--sites* _trace_ adds where that trace made each new call, and may be
repeated.

*audit* says what a profile leaves open, which of its file and network rules are
too wide, and which entry points of known kernel vulnerabilities it closes.
*--fail-on* *low*|*medium*|*high* makes a finding at
that level or above fail.

*scan* finds the syscalls that a program can reach, without running it. With
*-p*, *--profile* it lists those for which the profile has no rule.

# PROFILES

*snug profiles* lists the ready-made profiles, which are built in. Given a
_name_, it prints that one.

Such a name can stand wherever a profile is read. Only the bare name counts:
_./shell_ and _shell.json_ are paths. A file of that name in the current
directory wins, with a warning, even if it cannot be read; a directory does not.
A confined tool could write such a file, so start snug where the tool cannot
write, and give *--chdir*.

*shell* lets ordinary commands, compilers and interpreters work in the current
directory and a private _/tmp_, which is also its HOME. It reads the system, and
has no home directory, outside network, namespaces or ptrace. Any other call
fails with an errno. What outlives the command is killed after 2 seconds. It
needs user namespaces.

The others were each traced from one build of one tool, and are for x86-64 only.
For container engines, all are installed in _prefix_/share/snug/profiles.

# OUTPUT FILES

*-o* and *--report* replace a file atomically. They also take *-* for standard
output, a pipe, or a device. An output that cannot be written is reported before
the command starts.

An output replaces only a file of its own kind, such as a trace for a trace. Any
other is kept as _file_*.1*, or under the next free number, and snug says so.

snug follows the links in an output's path once, before the command starts. A link
that appears later is not followed, so the command cannot steer where snug writes.
A link that it leaves behind is followed by the next run, so keep outputs out of
directories that an untrusted command can change.

If a trace cannot be saved in the end, it goes to _file_*.1*, or else to *TMPDIR*
or /tmp. snug says where, and exits with 125.

# RULES

A rule is a syscall (*read*), a class (*@network*), or a call with values
(*'socket(AF_INET6)'*). The values stand for the call's filtered arguments, in
the order that *snug-profile*(5) gives. Each is a constant, a number, or several
joined by *|*. A star, or a value left off the end, is any value. *+FLAG* tests
that flag alone, as in *'clone(+CLONE_NEWUSER)'*. A denial reads flags that way
already, so *--deny 'openat(O_CREAT)'* stops every open that creates.

The classes are @descriptors, @polling, @async-io, @files, @file-changes,
@memory, @threads, @processes, @exec, @signals, @time, @network, @ipc,
@information, @settings, @privilege, @sandbox, @debug, @admin and @obsolete.
A read-only open is in @files, and any other in @file-changes. @children is
@processes without namespaces, and @streams is @descriptors with only the
everyday requests of ioctl.

A file or network rule is *read:*, *list:*, *write:*, *exec:* or *unix:* with a
path, or *connect:* or *bind:* with a port or a range such as 8000-8099. A host
rule is *connect:* with a name, \*.domain or address, and one port:
*connect:api.example.com:443*. See *snug-profile*(5).

# REPORT

An object with these keys. Later versions may add more.

*format*, *version*
	"snug-report", and 2 if the tool survived a denial, or *unreported*, *limits* or a
	*stage* is there. Otherwise 1.

*result*
	"exited", "signalled", "violation", "limit" or "failed".

*status*, *signal*, *error*
	The status as a shell gives it; the signal or null; why the command did not
	start, or null.

*unreported*
	Present if events were off for denied calls, to say why.

*limits*
	Present if there were any, to say what enforced each: *timeout* is "timer",
	*memory* "cgroup" or "polling", and *processes* "cgroup" or "counting".

*cause*
	Present with *limits*: "timeout", "memory" or "processes" if that limit ended
	the tree, or else null.

*violations*
	Each has *reason*, *pid*, *tid*, *process*, *program*, *stack* and *call*.
	A call has *text*, *abi*, *name*, *number*, *args* (each a *value* and its
	*text*) and *rule*, which *--allow* accepts. A path's *value* is its address,
	and its *text* is as in the message. The call is null if the process ended
	before it could be read.

	In version 2 each also has a *count*, and the *time*, *action*, *stage*, *access*, *host*
	and *full* of *snug-events*(5).

	A frame has *offset*, and where they are known
	*module*, *function*, *file* and *line*.

# EXIT STATUS

trace, run and check give the command's own status, and die of its signal.
These outrank it:

*159*
	A violation that ended the tree (run), or a call outside the profile (check).

*125*
	snug failed, the trace is incomplete, or the usage is wrong.

*124*, *137*
	*--timeout* ended the tree, or *--memory* or *--processes* did. The report tells
	these from the command's own status.

*126*, *127*
	The command cannot be executed, or was not found.

The other subcommands give 0, or 2 for a failure. They give 1 when *diff* finds
that the new profile allows more, *audit* reaches its level, or *scan -p* finds a
gap.

# ENVIRONMENT

*NO_COLOR*
	If not empty, turns off colour, which is used only on a terminal.

*HOME*, *TMPDIR*
	The values of $HOME and $TMPDIR in file rules. A trace that cannot be saved
	in its place goes to *TMPDIR*.

*SNUG_EBPF_LOG*
	If set, show why the kernel refuses the eBPF program.

# NOTES

A blocked call is shown with its paths, escaped and cut at 256 bytes. C++ and Rust
frames are demangled, and a long name is whole only in JSON.

If snug ends a tool that had changed the terminal's mode, it puts the terminal
back. It does not when its output is a pipe, since a pager may have done so.

*check* does not apply Landlock, and so misses what that refuses beyond the rules:
making a device, moving a file to where it would gain a right, executing a file
that then fails for another reason, and looking into a process outside the tree
through /proc. It also lists an abstract socket that the tool made itself.

Under supervision, a signal that the tool ignores can still interrupt
*epoll_wait*(2).

In a sandbox, on a terminal and before Linux 6.12, *kill*(2) with process id
0 fails.

# EXAMPLES

```
snug trace --only ./mytool -o mytool.trace.json -- make test
snug gen -o mytool.json mytool.trace.json
snug run -p mytool.json -- ./mytool input.txt
docker run --security-opt seccomp=mytool.json IMAGE
```

# SEE ALSO

*snug-trace*(5), *snug-profile*(5), *snug-events*(5), *seccomp*(2)
