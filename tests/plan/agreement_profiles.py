"""Random profiles for agreement.py, and small changes to them."""
import copy
import errno
import itertools
import platform

from agreement_probes import SELECTORS

ALLOW, LOG, ERRNO, KILL = "SCMP_ACT_ALLOW", "SCMP_ACT_LOG", "SCMP_ACT_ERRNO", "SCMP_ACT_KILL_PROCESS"
ERRNOS = [errno.EPERM, errno.ENOSYS, errno.EDOM]
ORIGINS = ["observed", "user", "margin", "runtime", None]
SIGNAL_CALLS = ["kill", "pidfd_send_signal", "rt_sigqueueinfo", "tgkill", "tkill"]
# What file and port probes need before Landlock is asked.
ACCESS_CALLS = ["bind", "connect", "mkdirat", "openat", "pidfd_open", "socket", "truncate"]
# What the probe program needs for itself.
OWN_CALLS = ["arch_prctl", "brk", "close", "exit_group", "getpid", "getppid", "getrandom", "mprotect", "prlimit64",
             "readlink", "readlinkat", "rseq", "set_robust_list", "set_tid_address", "uname", "write"]
ARCHITECTURE = {"x86_64": "SCMP_ARCH_X86_64", "aarch64": "SCMP_ARCH_AARCH64"}[platform.machine()]
SCOPES = [{"caps": ["CAP_KILL"]}, {"caps": ["CAP_SYS_ADMIN"]}, {"minKernel": "3.0"}, {"minKernel": "99.0"},
          {"arches": ["amd64", "arm64"]}, {"arches": ["s390x"]}]
# Below and above the numbers of io_uring, pidfd and clone3.
NEWEST_CALLS = [None, 400, 460]
INT_MASK = 0xffffffff


def may_clash(first, second):
    """snug refuses entries whose conditions overlap and whose actions differ."""
    if first["names"] != second["names"] or "args" not in first or "args" not in second:
        return False
    if all(first.get(key) == second.get(key) for key in ("action", "errnoRet")):
        return False
    a, b = first["args"][0], second["args"][0]
    return not (a["op"] == b["op"] == "SCMP_CMP_MASKED_EQ" and a["valueTwo"] != b["valueTwo"])


class Profile:
    def __init__(self, default, program):
        self.default = default
        self.program = program
        self.entries = []
        self.access = None
        self.newest = None

    def is_valid(self):
        return not any(may_clash(*pair) for pair in itertools.combinations(self.entries, 2))

    def document(self):
        def entries(snug_only):
            return [{key: value for key, value in entry.items() if key != "snugOnly" and value is not None}
                    for entry in self.entries if entry["snugOnly"] == snug_only]

        extension = {"version": 1, "syscalls": entries(True)}
        if self.newest:
            extension["enosysAbove"] = self.newest
        if self.access is not None:
            extension["access"] = [f"exec:{self.program}"] + self.access
        document = {"defaultAction": self.default["action"], "architectures": [ARCHITECTURE],
                    "syscalls": [{"names": OWN_CALLS, "action": ALLOW}] + entries(False), "x-snug": extension}
        if self.default["errnoRet"]:
            document["defaultErrnoRet"] = self.default["errnoRet"]
        return document


class Generator:
    def __init__(self, rng, program, syscalls, access_rules):
        self.rng = rng
        self.program = program
        self.syscalls = syscalls
        self.access_rules = access_rules

    def chance(self, probability):
        return self.rng.random() < probability

    def action(self, *choices):
        action = self.rng.choice(choices)
        return {"action": action, "errnoRet": self.rng.choice(ERRNOS) if action == ERRNO else None}

    def default(self):
        return self.action(ALLOW, ALLOW, LOG, ERRNO, ERRNO, KILL)

    def conditions(self, name):
        index, values = SELECTORS[name]
        value = self.rng.choice(values)
        operator = self.rng.choice(["MASKED_EQ"] * 4 + ["EQ", "EQ", "NE", "LT", "LE", "GE", "GT"])
        compared = {"value": INT_MASK, "valueTwo": value} if operator == "MASKED_EQ" else {"value": value}
        conditions = [{"index": index, "op": "SCMP_CMP_" + operator, **compared}]
        if name == "socket" and self.chance(0.2):
            conditions.append({"index": 1, "op": "SCMP_CMP_MASKED_EQ", "value": 15, "valueTwo": self.rng.randint(1, 3)})
        return conditions

    def entry(self, name):
        entry = {"names": [name], **self.action(ALLOW, ALLOW, ALLOW, ALLOW, LOG, ERRNO, ERRNO, KILL),
                 "x-origin": self.rng.choice(ORIGINS), "snugOnly": self.chance(0.15)}
        if name in SELECTORS and self.chance(0.6):
            entry["args"] = self.conditions(name)
        if self.chance(0.15):
            entry[self.rng.choice(["includes", "excludes"])] = self.rng.choice(SCOPES)
        return entry

    def add(self, profile, entry):
        if not any(may_clash(entry, other) for other in profile.entries):
            profile.entries.insert(self.rng.randint(0, len(profile.entries)), entry)

    def access(self):
        share = self.rng.choice([0.1, 0.3, 0.6])
        return [rule for rule in self.access_rules if self.chance(share)]

    def profile(self):
        profile = Profile(self.default(), self.program)
        # Each kill costs a run, so such a profile gets more entries.
        density = 0.9 if profile.default["action"] == KILL else 0.5
        # Origins drawn one by one would seldom give a signal scope.
        like_gen = self.chance(0.6)
        for name in self.syscalls:
            for _ in range(2 if name in SELECTORS else 1):
                entry = self.entry(name)
                if like_gen and name in SIGNAL_CALLS:
                    entry["x-origin"] = self.rng.choice(["margin", "observed"]) if name[0] == "t" else "margin"
                if name in ACCESS_CALLS and self.chance(0.6):
                    self.add(profile, {"names": [name], "action": ALLOW, "x-origin": "observed", "snugOnly": False})
                    break
                if self.chance(density):
                    self.add(profile, entry)
        profile.newest = self.rng.choice(NEWEST_CALLS)
        if self.access_rules and self.chance(0.5):
            profile.access = self.access()
        return profile

    def mutant(self, profile):
        """A profile that differs in one thing."""
        while True:
            other = copy.deepcopy(profile)
            self.rng.choice([self.change_entry] * 3 + [self.change_signals] * 2 + [self.change_access] * 2
                            + [self.change_fallback])(other)
            if other.is_valid() and other.document() != profile.document():
                return other

    def change_entry(self, profile):
        entry = self.rng.choice(profile.entries)
        fresh = self.entry(entry["names"][0])
        keys = self.rng.choice([["action", "errnoRet"], ["args"], ["x-origin"], ["includes", "excludes"], ["snugOnly"],
                                "remove", "add"])
        if keys == "remove":
            profile.entries.remove(entry)
        elif keys == "add":
            self.add(profile, self.entry(self.rng.choice(self.syscalls)))
        else:
            for key in keys:
                entry.pop(key, None)
                if key in fresh:
                    entry[key] = fresh[key]

    def change_signals(self, profile):
        entries = [entry for entry in profile.entries if entry["names"][0] in SIGNAL_CALLS]
        if entries and self.chance(0.7):
            self.rng.choice(entries)["x-origin"] = self.rng.choice(ORIGINS)
        elif entries and self.chance(0.5):
            profile.entries.remove(self.rng.choice(entries))
        else:
            self.add(profile, self.entry(self.rng.choice(SIGNAL_CALLS)))

    def change_access(self, profile):
        if not self.access_rules:
            return
        if profile.access is None:
            profile.access = self.rng.choice([self.access(), list(self.access_rules)])
        elif self.chance(0.2):
            profile.access = None
        elif profile.access and self.chance(0.3):
            profile.access.remove(self.rng.choice(profile.access))
        else:
            fresh = [rule for rule in self.access_rules if rule not in profile.access]
            # Another kind of rule for the same target shows whether one kind covers another.
            targets = {rule.partition(":")[2] for rule in profile.access}
            related = [rule for rule in fresh if rule.partition(":")[2] in targets]
            if fresh:
                profile.access.append(self.rng.choice(related if related and self.chance(0.6) else fresh))

    def change_fallback(self, profile):
        if self.chance(0.5):
            profile.default = self.default()
        else:
            profile.newest = self.rng.choice(NEWEST_CALLS)
