# Written by `switchctl setup` in place of the /switch skill's script, which shells that were open
# at the time still call. It hands them to switchctl's launcher.
import json
import os
import subprocess
import sys

RENAMED = json.loads(r"""{{renamed}}""")

if len(sys.argv) > 2 and sys.argv[1] == "run":
    name, rest = sys.argv[2], sys.argv[3:]
    launch = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libexec", "launch")
    account = [] if name == "-" else ["--account", RENAMED.get(name, name)]
    command = [launch, *account, *([] if rest[:1] == ["--"] else ["--"]), *rest]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(launch, command)
