"""The shape of the source: which part may use which."""

import json
import re
from pathlib import Path

from support.harness import BUILD, ROOT, execute

# Each part, and those directly below it. It may use all that they may.
BELOW = {
    "base": [], "records": ["base"], "job": ["records"], "survey": ["records"],
    "planner": ["job", "survey"], "model": ["darshan", "job", "survey"], "sampler": ["survey"],
    "darshan": ["records"],
    "reduce": ["model", "planner", "sampler"],
    "hints": ["model"], "findings": ["hints"], "findings/wording": ["findings"],
    "validate": ["findings"], "advise": ["validate"], "views": ["advise", "findings/wording"],
    "library": ["views"], "tools/render": ["library"],
    "tools/convert": ["tools/render"],
    "replay/player": ["job"], "replay": ["advise", "replay/player"],
    "tools": ["tools/convert", "reduce", "replay"],
    "runtime/attach": ["survey"], "runtime/core": ["runtime/attach"],
    "runtime/wrappers": ["runtime/core"], "runtime/process": ["runtime/wrappers", "job"]}
# These files plug into another part than their folder's. Lists are data, which any part may expand.
PLUGGED = [(r"layers/\w+/model\.[ch]", "model"), (r"layers/\w+/validate\.[ch]", "validate"),
           (r"layers/\w+/advise/.*", "advise"), (r"layers/\w+/detect\.c", "survey"),
           (r"layers/\w+/search\.c", "planner"), (r"layers/\w+/replay/.*", "replay"),
           (r"layers/\w+/player/.*", "replay/player"), (r"layers/\w+/recorded\.h", "records"),
           (r"(layers/\w+|hints)/runtime/.*", "runtime/wrappers"),
           (r".*\.def|layers/\w+/\w+\.h|hints/\w*keys\.h", "base")]


def part_of(path):
    for pattern, part in PLUGGED:
        if re.fullmatch(pattern, path):
            return part
    return max((part for part in BELOW if path.startswith(f"{part}/")), key=len)


def may_use(part, other):
    return part == other or any(may_use(below, other) for below in BELOW[part])


def sources():
    folders = {part.split("/")[0] for part in BELOW} | {"layers"}
    return sorted(str(path.relative_to(ROOT)) for folder in folders
                  for path in (ROOT / folder).rglob("*")
                  if path.suffix in (".c", ".h", ".def", ".inc", ".S") and "_test" not in path.name)


def test_includes_run_one_way():
    uses = [(path, included) for path in sources()
            for included in re.findall(r'#include "(\w+/.*)"', (ROOT / path).read_text())
            if (ROOT / included).exists() and not path.endswith(".def")]
    assert len(uses) > 300
    assert [use for use in uses if not may_use(*map(part_of, use))] == []


def test_calls_run_one_way():
    """A function that is declared low and defined high would get past the includes."""
    objects, product = {}, sources()
    for unit in json.loads((BUILD / "compile_commands.json").read_text()):
        path = Path(unit["file"])
        if ROOT not in path.parents or (path := str(path.relative_to(ROOT))) not in product:
            continue
        if Path(unit["directory"]) == BUILD / "hdf5-tests":
            continue  # a copy of the runtime that only some tests build
        if path == "runtime/process/injected.c":
            continue  # it stands in for libc
        program = "runtime" if "/runtime" in unit["directory"][len(str(BUILD)):] else "command"
        target = Path(unit["directory"], re.search(r" -o (\S+)", unit["command"])[1])
        objects[str(target)] = path, program
    defined, used = {}, []
    for line in execute("nm", "-gPA", *objects).stdout.splitlines():
        target, symbol = line.rsplit(": ", 1)
        path, program = objects[target]
        name, kind = symbol.split()[:2]
        if kind == "U":
            used.append((path, program, name))
        else:
            defined[program, name] = path
    uses = {(path, defined[program, name]) for path, program, name in used
            if (program, name) in defined}
    assert len(uses) > 300
    assert [use for use in uses if not may_use(*map(part_of, use))] == []


def test_few_shared_lines_name_an_upper_layer():
    upper = "|".join(path.name for path in (ROOT / "layers").glob("*/") if path.name != "posix")
    shared = [path for path in sources()
              if not re.search(rf"/({upper}|layers)[/._]|^hints/keys|wording/tools", path)]
    code = {path: re.sub(r"(?s)/\*.*?\*/", "", (ROOT / path).read_text()) for path in shared}
    code = {path: re.sub(r'(?s)\{"[^"]*",\s*"ioledger .*?"\}', "", text)  # the manual's examples
            for path, text in code.items()}
    lines = [(path, line) for path in shared for line in code[path].splitlines()
             if re.search(r"(?i:hdf5|mpi-?io|netcdf)|\bH5[A-Z]|MPI_File|\bnc(mpi)?_", line)]
    assert len(lines) <= 12, lines


def test_the_wording_asks_only_for_figures_and_phrases_that_exist():
    """A name that is misspelt in a template would be worded as "unknown", or be taken for false."""
    tables = "".join(path.read_text() for path in (ROOT / "findings/wording").glob("*.c")
                     if path.stem not in ("wording", "wording_test"))
    templates = re.sub(r'"\s+"', "", tables)
    code = "".join((ROOT / path).read_text() for path in sources())
    figures = {*re.findall(r'same_text\(name, "(\w+)"\)', code),  # those of every finding
               *re.findall(r'AS_[A-Z]+\(\s*"(\w+)"', code)}
    asked = re.findall(r"(?:\{|\[\?|\{@\w+\.)([a-z]\w*)[:}]", templates)
    assert len(asked) > 300 and set(asked) - figures == set()
    phrases = set(re.findall(r'\{"(\w+)[".]', templates))
    assert set(re.findall(r"\{@(\w+)", templates)) - phrases == set()


def test_every_finding_that_the_code_can_make_has_wording():
    """A finding whose id or cause has no entry would be worded as "unknown"."""
    tables = "".join(path.read_text() for path in (ROOT / "findings/wording").glob("*.c"))
    keys = re.findall(r'\{"([^"]+)",\s*\.evidence', tables)
    worded = {part for key in keys for part in key.split("/")} - {"*"}
    makers = [path for path in sources() if part_of(path) in ("validate", "advise")
              or path in ("views/failures.c", "tools/commands/inspect.c")]
    code = "".join(re.sub(r"(?s)/\*.*?\*/", "", (ROOT / path).read_text()) for path in makers)
    literals = set(re.findall(r'"([a-z]+(?:-[a-z]+)*)"', code))
    assert worded - literals == set(), "no code makes these"

    # Nearly all ids and causes have a hyphen. The others are known by where they stand.
    made = {literal for literal in literals if "-" in literal} | set(re.findall(
        r'(?:struct finding(?:\)| \w+ =)\s*\{|\.id =|add_note\(\s*\w+,)\s*"([a-z-]+)"', code))
    chosen_phrases = set(re.findall(r'\{"\w+\.([\w-]+)"', tables))
    # io-uring is worded by its cause, and the rest are options and values in JSON.
    others = {"io-uring", "link-table", "link-time", "no-search", "prefixed-symbols", "run-time",
              "symbol-file"}
    assert len(made) > 100
    assert " ".join(sorted(made - worded - chosen_phrases - others)) == ""
