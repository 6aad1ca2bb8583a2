"""Runs a command that must refuse its input, under caps on memory and on CPU time."""
from uses import HOME, SANITIZED, Case

CPU_SECONDS = 60 if SANITIZED else 20
# `capped` is the command under test. Most inputs are endless, so only a refusal can end them.
PRELUDE = """
capped() (ulimit -t {seconds}; {cap}; exec "$@")
endless() {{ yes "$1" | tr -d '\\n'; }}
count() {{ seq 999999999; }}
table() {{ echo "$1"; count | awk -v row="$2" '{{ printf row "\\n", $1, $1, $1 }}'; }}
names() {{ seq -s, -f "$1%g" "$2"; }}
line='t-1 [000] 1.000001:'
long=$(printf %4000s | tr ' ' x)
"""


def save(name, data):
    (HOME / name).write_bytes(data)
    return HOME / name


class Capped(Case):
    def refused(self, megabytes, script, cause):
        with self.subTest(script):
            cap = ":" if SANITIZED else f"ulimit -v {megabytes * 1024}"
            prelude = PRELUDE.format(seconds=CPU_SECONDS, cap=cap)
            result = self.call("sh", "-c", f"{prelude}{script} > /dev/null")
            self.assertIn(result.status, (1, 2), result.errors[:500])
            self.assertRegex(result.errors, rf"(?m)^tk-\w+: (?!warning).*{cause}")
