snug-profile(5)

# NAME

snug-profile - what a tool is allowed to call

# DESCRIPTION

A profile is Docker's seccomp JSON, so one file serves *snug run*, Docker,
Podman, containerd and Kubernetes. Engines ignore the keys that snug adds.

```
{
  "defaultAction": "SCMP_ACT_KILL_PROCESS",
  "architectures": ["SCMP_ARCH_X86_64"],
  "syscalls": [
    {"names": ["read", "write"], "action": "SCMP_ACT_ALLOW",
     "x-origin": "observed", "comment": "a workload made this call"}
  ],
  "x-snug": {"version": 1, "enosysAbove": 471, "syscalls": []}
}
```

gen writes what every engine reads alike. A syscall has one entry without
conditions, or entries whose actions cannot clash. The operators are EQ and
MASKED_EQ, and an *int* is compared in its low 32 bits. The same input gives the
same bytes.

gen also keeps an input's *includes* and *excludes*. containerd ignores those, so
gen warns.

# X-ORIGIN

*observed*
	A workload made this call.

*event*
	It was denied or logged, and gen was given the event or the kernel's record.
	A confined tool can provoke either, so such a rule earns no margin.

*margin*
	Not seen. It is granted because it is harmless, or more of what was seen, or
	refused because its callers cope with a failure.

*runtime*
	Only a container runtime needs it. *snug run* leaves these out, so a
	container is wider. *snug gen* writes them anew each time, and names the
	calls that they gain.

*user*
	From *--allow* or *--deny*. So is an entry without the key.

The origins also decide how far signals reach. *snug run* keeps them inside the
tree if a *margin* or *event* entry grants a signal, unless a *user* entry grants
one too, or an *observed* entry grants one to a process rather than a thread.

# X-SNUG

What only *snug run* applies.

*version*
	2 if the profile has *ownIds*, a range of ports, a rule from an event or any key
	from *hosts* on, and otherwise 1. A later snug reads every earlier version, and refuses a newer one.

*enosysAbove*
	A call with a higher x86-64 number than this, or with no name, gets ENOSYS,
	so that a newer libc falls back.

*ownIds*
	If true, setuid and setgid are allowed for the ids that the tool starts with,
	unless an entry names the call. BusyBox makes these calls whenever it is not
	root, and they change nothing.

*syscalls*
	More entries, which engines must not see. These are the rules from *--deny*,
	and rules for the tool on calls that a container's runtime needs whole.
	In place of *names*, an entry may have *numbers* and an *abi*.

*access*
	If present, the only files, ports and Unix sockets that the tool may use.

*eventAccess*
	Those rules of *access* that came from events. It grants nothing itself.

*deniedAccess*
	Rules from *--deny*, which a later run of gen will not grant.

*hosts*
	If present, the tool has a private network, and these host rules are its only ways
	out. Rules on ports then have no effect. A host rule in *access* counts as one here.

*exceptions*
	*read:* and *write:* rules for paths that are covered, whatever grants them.

*timeout*, *linger*, *memory*, *processes*, *chdir*, *clearEnv*, *env*
	The options of *snug run* with those names: two numbers of seconds, a size such as
	"500M", a count, a path, a flag, and a list of NAME or NAME=VALUE. An option
	replaces the stored value.

*stages*
	A list of further filters, each of which a process gets at the point that *from*
	names. So far there is one such point, "ready". A stage's *syscalls* are entries as
	above, under the profile's default action. A call must then pass both filters, so
	an entry that you add by hand holds while serving only if it is in both. gen copies
	the errno entries there.

*privateDirs*
	If true, the tool gets its own /tmp, /run and /dev, and TMPDIR is /tmp. The home
	directory is empty unless a rule covers it, and the rest is read-only but for what
	*write:* rules name. A granted path below a hidden directory stays in view. It needs
	*access*, whose rules apply to these directories too.

# X-SNUG-OPTIONS

The *fit*, *runtime* and *assumeNoNewPrivileges* with which gen made the profile,
unless all were the defaults. gen keeps them when it mends the profile. They do
not change what is enforced.

# FILE AND NETWORK RULES

[[ *Rule*
:[ *Allows*
|  read:PATH
:  reading files and listing directories
|  list:PATH
:  listing directories
|  write:PATH
:  writing, creating, renaming and removing
|  exec:PATH
:  executing, and so reading, files
|  unix:PATH
:  connecting to a Unix socket; unix:@NAME allows every abstract one
|  connect:PORT, bind:PORT
:  that TCP port at any address; PORT/udp is UDP
|  connect:FIRST-LAST, bind:FIRST-LAST
:  each port of that range, also with /udp
|  connect:HOST:PORT
:  that TCP port of a name, \*.domain, IPv4 address or [IPv6 address]

A rule for a directory covers everything below it. A path is absolute, or starts
with $PWD, $HOME or $TMPDIR, which *snug run* fills in; a relative one is under
$PWD. A backslash, or a byte that is not printable UTF-8, is written \\xNN. A path
that does not exist when the tool starts grants nothing.

A rule that covers /dev/mqueue covers all POSIX message queues, if their file
system is mounted there.

# FILTERED ARGUMENTS

snug learns these, and a rule gives their values in this order. Flags are
masked to the bits named, with one entry for each combination seen. Addresses,
lengths, descriptors and process ids are never learned.

[[ *Calls*
:[ *Values*
|  clone
:  flags: CLONE_THREAD, CLONE_UNTRACED and the namespaces
|  unshare, setns
:  flags
|  socket, socketpair
:  family, type, protocol
|  setsockopt, getsockopt
:  level, option
|  sendto, sendmsg, sendmmsg
:  flags: MSG_OOB, MSG_FASTOPEN
|  recvfrom, recvmsg, recvmmsg
:  flags: MSG_OOB
|  ioctl, fcntl, prctl, arch_prctl, ptrace
:  command
|  futex
:  operation, without its flags
|  madvise, process_madvise
:  advice
|  mmap, mprotect, pkey_mprotect
:  protection: PROT_WRITE, PROT_EXEC
|  shmat
:  flags: SHM_EXEC
|  open, openat, open_by_handle_at
:  flags: access mode, O_CREAT, O_TRUNC, O_TMPFILE
|  mknod, mknodat
:  file type
|  personality
:  persona
|  prlimit64
:  process (if 0), resource, new limit (if NULL)
|  setrlimit
:  resource
|  seccomp
:  operation, flags
|  kill, tkill, tgkill, pidfd_send_signal, rt_sigqueueinfo, rt_tgsigqueueinfo
:  signal

clone3 and openat2 keep their flags in memory, and io_uring bypasses seccomp. So
where a workload made one, gen answers it with ENOSYS and allows the fall-back.
*--allow* grants the real call.

# OTHER PROFILES

snug reads any Docker, Podman or OCI profile, with Docker's meaning:

- *includes* and *excludes* are decided as for a container with the default
  capabilities, on the running kernel.
- An entry without conditions outranks those with them, and of two such the first
  wins.
- An index that is repeated in an entry makes each condition an alternative.
- Under a default of SCMP_ACT_ERRNO, a call above the highest one named gets
  ENOSYS, as with runc.

It takes *name* or *names*, *archMap*, errno numbers or Podman's names, all seven
operators, nulls, and keys in any case. A byte-order mark, CRLF and UTF-16 are
accepted. An empty *name* is no name.

A note under a key of its own is ignored, with a warning unless the key starts
with *x-*. But a key that is close to a real one is taken for a misspelling, and
so is one that holds entries or conditions, unless it starts with a sign such as
\_. Inside *includes*, *excludes* and *archMap* there can be no notes.

It differs where Docker is silently dangerous:

- A profile without *defaultAction* is refused.
- A misspelt key or name is an error if ignoring it would allow more, and
  otherwise a warning.
- Entries that overlap and disagree, with no clear winner, are refused.
- SCMP_ACT_NOTIFY and SCMP_ACT_TRACE are refused.
- A call through an unlisted ABI kills the process, not just the thread.

# KUBERNETES AND CONFIG.JSON

Wherever snug reads a profile, it reads these too.

*SeccompProfile*
	Version v1 or v1beta1, as YAML or JSON, alone or as the only one in a manifest
	or a list. It has no origins, so *snug run* also allows the calls that are
	there for a runtime. A key that the resource lacks is refused, and so is
	*baseProfileName*, since snug cannot see the base. An *errnoRet* of 0 means
	EPERM, as it does to the operator.

*config.json*
	The *linux.seccomp* of an OCI bundle. *archMap*, *name*, *includes* and
	*excludes* are refused there, since a runtime ignores them.

In YAML a number is decimal with no leading zero, or starts with 0x. Aliases are
read. Tags, merges with <<, and an anchor given twice are refused.

gen writes only the profile. If its *-o* names a config.json, or a manifest that
holds more than gen would write, that file is kept as FILE.1. gen refuses to mend
such a file in place into the Docker form.

# SEE ALSO

*snug*(1), *snug-trace*(5), *seccomp*(2)
