"""Usage: agreement.py diff|check|audit PROBE_PROGRAM LANDLOCK_ABI

Holds one subcommand of the snug on PATH to what `snug run` does on this kernel,
over random profiles. It knows nothing of what a profile means: a probe gets
through if it ends as it does unconfined. Run it in an empty directory.

AGREEMENT_SEED and AGREEMENT_ROUNDS override the seed and the number of profiles.
A line that starts with "lacks: " names what could not be tried here.
"""
import collections
import errno
import json
import os
import random
import subprocess
import sys

from agreement_probes import AUDITED_PARTLY, AUDITED_WHOLLY, World, syscalls_of
from agreement_profiles import ERRNOS, Generator

DEFAULT_SEED = 1
STATUS_VIOLATION = 159
KILLED = "killed"
MUTANTS = 4
FAILURES_SHOWN = 3
# The version of Landlock that each kind of rule needs.
LANDLOCK = {"files": 1, "tcp": 4, "signal scope": 6, "unix": 9, "udp": 10}
# A probe that ends so when unconfined cannot show a refusal.
REFUSALS = {errno.errorcode[code] for code in ERRNOS + [errno.EACCES, errno.EPROTONOSUPPORT]}


class Broken(Exception):
    """A command failed in a way that no property is about."""


class Bench:
    """Runs probes and snug, and keeps the score."""

    def __init__(self, world, program, landlock, seed):
        self.world = world
        self.program = program
        self.counts = collections.Counter()
        self.failures = {}
        self.round = 0
        self.features = {name for name, version in LANDLOCK.items() if landlock >= version}
        self.native = self.probe([], list(world.probes))[1]
        blind = [name for name, result in self.native.items() if result in REFUSALS]
        self.names = [name for name in world.probes if name not in blind]
        self.lacks = [f"Landlock's {name}" for name in LANDLOCK if name not in self.features] + blind
        self.rng = random.Random(seed)
        self.generator = Generator(
            self.rng, program, sorted(set().union(*map(syscalls_of, world.probes.values()))),
            [rule for kind, rules in world.rules.items() if kind in self.features for rule in rules])

    def execute(self, command, statuses):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60,
                              start_new_session=True)
        if done.returncode not in statuses:
            raise Broken(f"status {done.returncode} from {' '.join(command[:5])}\n{done.stderr}")
        return done

    def probe(self, wrapper, names):
        """The status, and the result of each probe that finished."""
        done = self.execute(wrapper + [self.program] + [self.world.probes[name] for name in names],
                            (0, STATUS_VIOLATION))
        self.world.reset()
        results = [errno.errorcode.get(int(line), "ok") for line in done.stdout.split()]
        if done.returncode == 0 and len(results) != len(names):
            raise Broken(f"{len(results)} results from {len(names)} probes\n{done.stderr}")
        return done.returncode, dict(zip(names, results))

    def save(self, profile, path="new.json"):
        with open(path, "w") as file:
            json.dump(profile.document(), file)
        return path

    def run(self, path):
        """Each probe's result under snug run. A violation ends the tree, so the rest start afresh."""
        results = {}
        while len(results) < len(self.names):
            status, finished = self.probe(["snug", "run", "-p", path, "--"], self.names[len(results):])
            results.update(finished)
            if status == STATUS_VIOLATION:
                if len(results) == len(self.names):
                    raise Broken("a violation after the last probe")
                results[self.names[len(results)]] = KILLED
        self.counts["kills"] += KILLED in results.values()
        self.counts["signal scope"] += any(results.get(f"{call} self") == "ok" and results.get(f"{call} outside")
                                           == "EPERM" for call in ("kill", "tgkill"))
        self.counts["files"] += any(results.get(name) == "EACCES" for name in self.world.groups["file"])
        self.counts["tcp"] += results.get("connect tcp a") == "EACCES" or results.get("bind tcp a") == "EACCES"
        self.counts["second filter"] += "EPROTONOSUPPORT" in results.values()
        return results

    def check(self, path, names):
        return self.probe(["snug", "check", "-p", path, "--"], names)

    def passed(self, results):
        return {name for name, result in results.items() if result == self.native[name]}

    def fail(self, claim, names, results, profiles):
        """Keeps the first example of each disagreement."""
        lines = [f"round {self.round}: {claim}"]
        lines += [f"  probe '{name}' ({self.world.probes[name]}): unconfined {self.native[name]}, "
                  + ", ".join(f"{label} {outcome[name]}" for label, outcome in results.items()) for name in names]
        lines += [f"  {label}: {json.dumps(profile.document())}" for label, profile in profiles.items()]
        self.failures.setdefault(f"{claim}: {names[0]}", "\n".join(lines))


def hold_diff(bench, profile):
    """If diff says that a profile allows no more, no probe gets through under it alone."""
    original = (profile, bench.save(profile, "old.json"), bench.run("old.json"))
    for _ in range(MUTANTS):
        other = bench.generator.mutant(profile)
        mutant = (other, bench.save(other), bench.run("new.json"))
        for (old, old_path, before), (new, new_path, after) in ((original, mutant), (mutant, original)):
            wider = bench.execute(["snug", "diff", old_path, new_path], (0, 1)).returncode == 1
            gained = sorted(bench.passed(after) - bench.passed(before))
            bench.counts["no more"] += not wider
            bench.counts["no more, and less"] += not wider and bench.passed(after) < bench.passed(before)
            bench.counts["wider, as a probe shows"] += wider and bool(gained)
            bench.counts["wider by a signal scope"] += any(
                before[name] == "EPERM" for name in gained if name.endswith(" outside"))
            if gained and not wider:
                bench.fail("diff says that new allows no more than old", gained, {"old": before, "new": after},
                           {"old": old, "new": new})


def hold_check(bench, profile):
    """If check says that every call fits, run gives the same results.

    All the probes together seldom fit. So those that end alike under both are
    checked as a whole, and a few of each group that differ are checked alone.
    """
    path = bench.save(profile)
    confined = bench.run(path)
    checked = bench.check(path, bench.names)[1]
    alike = [name for name in bench.names if checked.get(name) == confined[name]]
    batches = [[name for name in group if name in alike] for group in bench.world.groups.values()]
    for group in bench.world.groups.values():
        # A filter's kills would crowd out the refusals of Landlock.
        for killed, count in ((True, 1), (False, 3)):
            unlike = [name for name in group
                      if name in confined and name not in alike and (confined[name] == KILLED) == killed]
            batches += [[name] for name in bench.rng.sample(unlike, min(count, len(unlike)))]
    for batch in filter(None, batches):
        status, results = bench.check(path, batch)
        differing = [name for name in batch if results.get(name) != confined[name]]
        bench.counts["fits"] += status == 0
        bench.counts["fits, with a refusal"] += status == 0 and bench.passed(results) != set(batch)
        bench.counts["outside, as run shows"] += status != 0 and bool(differing)
        if status == 0 and differing:
            bench.fail("check says that every call fits", differing, {"check": results, "run": confined},
                       {"profile": profile})


def hold_audit(bench, profile):
    """What audit calls closed, run refuses; and what it calls open, run lets through."""
    path = bench.save(profile)
    confined = bench.run(path)
    passed = bench.passed(confined)
    report = json.loads(bench.execute(["snug", "audit", "--format", "json", path], (0,)).stdout)
    listed = {row["id"] for row in report["findings"] if "snug run" in row["where"]}
    listed |= {row["id"] for row in report["entryPoints"] if row["snugRun"] == "open"}
    # The probes have every value of one argument, but not every pair of two.
    unsure = {entry["names"][0] for entry in profile.entries if len(entry.get("args", [])) > 1}
    for subject, needs in {**AUDITED_WHOLLY, **AUDITED_PARTLY}.items():
        ways = [[name for name in bench.world.probes if name.removesuffix("+upper") in need] for need in needs]
        names = list(dict.fromkeys(name for way in ways for name in way))
        reached = all(passed.intersection(way) for way in ways)
        decisive = subject in AUDITED_WHOLLY and all(
            name in confined and not syscalls_of(bench.world.probes[name]) & unsure for name in names)
        if subject in listed and not decisive:
            continue
        state = "open" if subject in listed else "closed"
        bench.counts[state] += 1
        if reached != (subject in listed):
            bench.fail(f"audit calls {subject} {state}", [name for name in names if name in confined],
                       {"run": confined}, {"profile": profile})


# For each property: its test, its rounds, and how often each outcome must be seen in a round.
PROPERTIES = {
    "diff": (hold_diff, 20, {"no more": 2, "no more, and less": 0.2, "wider, as a probe shows": 0.2,
                             "wider by a signal scope": 0.04}),
    "check": (hold_check, 30, {"fits": 1, "fits, with a refusal": 0.4, "outside, as run shows": 1}),
    "audit": (hold_audit, 50, {"closed": 5, "open": 4}),
}
EVERY_PROPERTY = {"kills": 0.3, "signal scope": 0.04, "files": 0.1, "tcp": 0.04, "second filter": 0.1}
# The outcomes that need a feature of Landlock, and do not bear its name.
NEEDS = {"second filter": "files", "wider by a signal scope": "signal scope"}


def find_shortfalls(bench, rates, rounds):
    for outcome, rate in {**rates, **EVERY_PROPERTY}.items():
        feature = NEEDS.get(outcome, outcome)
        if (feature in bench.features or feature not in LANDLOCK) and bench.counts[outcome] < int(rate * rounds):
            yield f"too few of '{outcome}': {bench.counts[outcome]}, not {int(rate * rounds)}"


def main(name, program, landlock):
    hold, rounds, rates = PROPERTIES[name]
    seed = int(os.environ.get("AGREEMENT_SEED", DEFAULT_SEED))
    rounds = int(os.environ.get("AGREEMENT_ROUNDS", rounds))
    print(f"AGREEMENT_SEED={seed} AGREEMENT_ROUNDS={rounds}")
    with World() as world:
        bench = Bench(world, program, int(landlock), seed)
        for bench.round in range(rounds):
            # So that what one round finds does not change the profiles of the next.
            bench.rng.seed(f"{name} {seed} {bench.round}")
            profile = bench.generator.profile()
            try:
                hold(bench, profile)
            except Broken as error:
                sys.exit(f"round {bench.round}: {error}\n  profile: {json.dumps(profile.document())}")
    print("seen:", ", ".join(f"{outcome}: {count}" for outcome, count in sorted(bench.counts.items())))
    if bench.lacks:
        print("lacks:", ", ".join(bench.lacks))
    problems = list(bench.failures.values())[:FAILURES_SHOWN]
    problems += [f"also: {summary}" for summary in list(bench.failures)[FAILURES_SHOWN:]]
    problems += find_shortfalls(bench, rates, rounds)
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 and sys.argv[1] in PROPERTIES else __doc__)
