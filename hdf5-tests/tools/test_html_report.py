"""The HTML report, in a browser, and that it, the text and the JSON agree."""

import base64
import fcntl
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.harness import (BUILD, DEBIAN, IOLEDGER, ROOT, SERIAL_HDF5, build, eventually, execute,
                             line_of, linkage)
from support.parallel_workload import assert_right, profile_parallel
from support.profiles import ask_json, profile
from support.requirements import need
from support.times import first_screen, need_samples, own_figures, profile_ranks, time_split

NASTY = "=cmd|'a\"b<img src=x onerror=alert(1)>`x` </script>&amp;,\n\x1b[31m\udcff"
SHOWN = NASTY.replace("\n", "\\x0a").replace("\x1b", "\\x1b").replace("\udcff", "\\xff")
UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "KiB": 2 ** 10, "MiB": 2 ** 20,
         "GiB": 2 ** 30, "TiB": 2 ** 40}
HEADINGS = {"Written": "bytes_written", "Write time": "write_seconds", "Read": "bytes_read",
            "Write bandwidth": "write_bandwidth", "Read time": "read_seconds",
            "Read bandwidth": "read_bandwidth", "Time in open/close/etc.": "meta_seconds",
            "Total time": "seconds"}
TITLES = {"HDF5": "hdf5", "MPI-IO": "mpiio", "POSIX": "posix"}


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *words, command="report", width=1200, scheme="light"):
        path = Path("../page.html").resolve()
        execute(IOLEDGER, command, "--html", path, *words)
        assert path.stat().st_size < 5_000_000
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get("about:blank")
        self.driver.get(path.as_uri())
        eventually(lambda: self.all("body.ready"))
        return self

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return [each.text for each in self.all(selector)]

    def text(self, selector="body"):
        (text,) = self.texts(selector)
        return text

    def rows(self, selector):
        """Each row by its headings, with what spans it from above."""
        headings, *rows = self.driver.execute_script(
            "return Array.from(document.querySelector(arguments[0] + ' table').rows,"
            " (row) => Array.from(row.cells, (cell) => cell.textContent))", selector)
        for above, row in zip(rows, rows[1:]):
            row[:0] = above[:len(headings) - len(row)]
        return [dict(zip(headings, row)) for row in rows]

    def files(self):
        return self.texts("#listing td.name")

    def press(self, selector, label):
        next(each for each in self.all(f"{selector} button") if each.text == label).click()

    def search(self, selector, text):
        (field,) = self.all(f"{selector} input[type=search]")
        field.clear()
        field.send_keys(text)


@pytest.fixture(scope="module")
def driver():
    need("chromium", "chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(options=options, service=service) as started:
        yield started


@pytest.fixture
def page(driver):
    yield Page(driver)
    assert driver.get_log("browser") == []


def python(code, *options):
    return profile(sys.executable, "-Sc", f"import os\n{code}", options=options)


def is_shown_as(text, value):
    if text == "-":
        return not value
    number, unit = text.removesuffix("/s").split()
    return float(number) * UNITS[unit] == pytest.approx(value, rel=0.006)


def test_the_page_the_text_and_the_json_have_the_same_figures(page):
    result = profile_parallel()
    assert_right(result)
    summary = result.report["summary"]
    text = execute(IOLEDGER, "report", result.log).stdout
    page.open(result.log)
    for selector, layers in [("#totals", summary["layers"]),
                             ("#listing", result.file("out.h5")["layers"])]:
        rows = page.rows(selector)
        assert [row["Layer"] for row in rows] == list(TITLES)
        assert {"Write time", "Write bandwidth", "Time in open/close/etc."} <= set(rows[0])
        for row in rows:
            for heading, key in HEADINGS.items():
                assert is_shown_as(row.get(heading, "-"), layers[TITLES[row["Layer"]]][key])
    for label, heading in [("written", "Written"), ("time", "Write time"),
                           ("bandwidth", "Write bandwidth"),
                           ("time in open/close/etc.", "Time in open/close/etc.")]:
        assert re.search(rf"^ +{label} +" + " +".join(row[heading] for row in rows), text, re.M)
    for row in page.rows("#totals"):
        assert f"captured  {row['Written']} written at {row['Write bandwidth']}" in text
    time, share, size, bandwidth = re.fullmatch(
        r"I/O took (.*?), (\S*)% of the run.* moved (.*) at (.*)\.", page.text(".io")).groups()
    assert page.text(".io") in " ".join(text.splitlines()[:8])
    assert is_shown_as(time, summary["io_seconds"])
    assert is_shown_as(size, summary["application_bytes"])
    assert is_shown_as(bandwidth, summary["application_bandwidth"])
    assert float(share) == pytest.approx(100 * summary["io_seconds"] / result.job["seconds"], abs=1)
    assert summary["io_seconds"] == result.job["io_seconds"]
    assert summary["bytes"] == sum(result.bytes("out.h5"))
    assert "summed over ranks" in page.text("#files")


@pytest.mark.slow
def test_every_file_is_within_reach_of_search_and_sort(page):
    log = python("""
import fcntl, threading
for n in range(3000):
    open(f"large-{n}.dat", "wb").write(bytes(1000))
open("a small one.txt", "wb").write(b"x")
held, waiting = open("slowest", "wb", 0), open("slowest", "wb")
held.write(b"xx")
fcntl.flock(held, fcntl.LOCK_EX)
threading.Timer(1, held.close).start()
fcntl.flock(waiting, fcntl.LOCK_EX)""").log
    page.open(log)
    assert page.text("#listing .status") == "1 to 20 of 3,002"
    page.press("#listing", "Total time")
    assert page.files()[0] == "slowest"
    page.press("#listing", "Written")
    page.press("#listing", "Written")
    assert page.files()[:2] == ["a small one.txt", "slowest"]
    page.press("#listing", "File")
    page.press("#listing", "Next")
    assert page.files()[:2] == ["large-19.dat", "large-20.dat"]
    for query in "SMALL", "  a small one.txt ", "a*one*txt", f"{Path.cwd()}/a small":
        page.search("#listing", query)
        assert page.files() == ["a small one.txt"]
    page.search("#listing", "large-299*.dat")
    assert len(page.files()) == 11
    page.search("#listing", "large-[0")
    assert (page.files(), page.text("#listing .status")) == ([], "No files match “large-[0”.")


@pytest.mark.slow
def test_a_hundred_thousand_files_all_fit(page):
    execute(BUILD / "tests/make_parts", 100000, 1)
    page.open("part-0.iol")
    assert page.text("#listing .status") == "1 to 20 of 100,001"
    page.search("#listing", "rank-99999.")
    page.all("#listing td.name a")[0].click()
    assert eventually(lambda: page.text("#panel .path") == "/scratch/rank-99999.dat")
    assert page.rows("#panel .listing")[0]["Written"] == "1.00 MiB"
    assert page.text("#across > .left-out").startswith(
        "These tables are of the first 100,000 of 100,001 files.")


@pytest.mark.slow
def test_what_does_not_fit_is_said_to_be_left_out(page):
    # Names that do not compress.
    page.open(python("""
for _ in range(6000):
    path = "/".join(os.urandom(100).hex() for _ in range(7))
    try:
        os.open(path, os.O_CREAT | os.O_WRONLY)
    except OSError:
        pass""").log)
    note = page.text("#listing .left-out")
    shown, = re.fullmatch(r"Only the first (.*) of 6,000 files fit in this page\. "
                          r"ioledger report --csv has all\.", note).groups()
    assert page.text("#listing .status") == f"1 to 20 of {shown}"


def test_the_slow_rank_of_many_is_named_and_the_heat_map_has_axes(page):
    with open("lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = profile(*DEBIAN.mpiexec(18), "sh", "-c",
                         "echo x > $PMI_RANK; [ $PMI_RANK != 13 ] || ! flock -w 1 lock true")
    assert result.report["summary"]["slowest_rank"]["rank"] == 13
    assert "Longest in I/O was rank 13," in execute(IOLEDGER, "report", result.log).stdout
    page.open(result.log)
    assert "Longest in I/O was rank 13," in page.text("#answer")
    assert page.texts("#ranks .bar > :first-child")[0] == "rank 13"
    assert {"rank 1", "rank 17"} <= set(page.texts("#timeline .labels span"))
    ticks = page.texts("#timeline .ticks span")
    assert ticks[0] == "0 s" and len(ticks) > 2


@pytest.mark.parametrize("option, choice, written", [
    ("--path=b-", "files matching b-", "8.00 KiB"), ("--rank=1", "rank 1", "5.00 KiB"),
    ("--layer=posix", "files used through POSIX", "10.0 KiB")])
def test_each_section_says_whether_it_is_of_the_choice(page, option, choice, written):
    log = profile(*DEBIAN.mpiexec(2), "sh", "-c", "head -c 1024 /dev/zero > a-$PMI_RANK; "
                  "head -c 4096 /dev/zero > b-$PMI_RANK").log
    assert page.open(log).all(".scope") == []
    page.open(option, log)
    scopes = {section.get_attribute("id"): section.find_element("css selector", ".scope").text
              for section in page.all("section")}
    assert scopes.pop("timeline") == scopes.pop("findings", "The whole job") == "The whole job"
    assert set(scopes.values()) == {f"Only {choice}"} and len(scopes) > 5
    assert page.rows("#totals")[-1]["Written"] == written
    assert f"moved {written} at" in page.text(".io")
    text = execute(IOLEDGER, "report", option, log).stdout
    assert f"Only: {choice}" in text and f"POSIX   captured  {written} written" in text


@pytest.mark.parametrize("option, pool, lead", [
    ("--exclude=*/out", "(excluded files)", "All I/O was on excluded files, in which 16.0 MiB"),
    ("--memory=1", "(files past the memory limit)", "I/O took")])
def test_pooled_files_are_not_said_to_be_none(page, option, pool, lead):
    log = profile("dd", "if=/dev/zero", "of=out", "bs=1M", "count=16", options=[option]).log
    page.open(log)
    assert page.files() == [pool] and page.rows("#listing")[0]["Written"] == "16.0 MiB"
    for text in page.text(), execute(IOLEDGER, "report", log).stdout:
        assert lead in text and "No data file" not in text


def test_failed_writes_are_the_answer(page):
    result = python("""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))
fd = os.open("out", os.O_CREAT | os.O_WRONLY)
for n in range(100):
    try:
        os.pwrite(fd, bytes(100), n << 22)
    except OSError:
        pass""")
    evidence = "98 of 100 POSIX writes failed (pwrite: File too large)."
    assert result.report["summary"]["finding"]["evidence"] == evidence
    assert evidence in "\n".join(execute(IOLEDGER, "report", result.log).stdout.splitlines()[:24])
    page.open(result.log)
    assert evidence in page.text("#answer article.major")
    assert [(row["File with most"], row["Calls"]) for row in page.rows("#failed")] == [
        ("out", "98")]
    assert page.rows("#listing")[0]["Failed calls"] == "98"


def test_hidden_files_are_in_no_chart(page):
    result = profile(*DEBIAN.mpiexec(2), "sh", "-c", "head -c 1024 /dev/zero > out-$PMI_RANK; "
                     "[ $PMI_RANK = 0 ] || dd if=/dev/zero of=/dev/null bs=1M count=4000")
    page.open(result.log)
    cells = [cell.get_attribute("textContent") for cell in page.all(".heat title")]
    assert cells and all(re.fullmatch(r"rank [01], .*s to .*s: (\d+ B|1.00 KiB) written", cell)
                         for cell in cells)
    assert "hidden" not in page.text("#timeline")
    files = [result.layer(f"out-{rank}")["seconds"] for rank in (0, 1)]
    assert result.layer("/dev/zero")["read_seconds"] > 10 * result.job["io_seconds"] > 0
    assert "POSIX reads" not in page.text("#time")
    bars = [page.texts(f"#ranks .bar > :{end}-child") for end in ("first", "last")]
    assert sorted(bars[0]) == ["rank 0", "rank 1"]
    for rank, time in zip(*bars):
        assert files[int(rank[-1])] * 0.99 <= float(time.split()[0]) * UNITS[time.split()[1]]
        assert float(time.split()[0]) * UNITS[time.split()[1]] < 1.01 * result.job["io_seconds"]


def test_an_old_heat_map_says_what_it_cannot_set_apart(page):
    page.open(ROOT / "hdf5-tests/samples/format-1/plain.iol")
    assert "was in files that are hidden" in page.text("#timeline")


def test_files_of_one_name_are_told_apart_and_an_idle_one_has_no_chart(page):
    program = build("serial.c", *SERIAL_HDF5)
    page.open(profile("sh", "-c", f"mkdir step0 step1; {program} plain step0/out.h5 d; "
                      f"{program} plain step1/out.h5 d; touch idle").log)
    assert sorted(page.files()) == ["idle", "step0/out.h5", "step1/out.h5"]
    assert sorted(row["File"] for row in page.rows("#datasets")) == ["step0/out.h5", "step1/out.h5"]
    assert page.all("#panel .flow")
    page.driver.find_element("link text", "idle").click()
    assert eventually(lambda: page.text("#panel .path").endswith("/idle"))
    assert page.all("#panel .flow") == []
    page.open("--path=idle", profile("touch", "idle").log)
    assert page.all("#timeline, #sizes") == []
    assert "No data file" in page.open(profile("true").log).text(".io")


def test_a_fix_is_given_once_and_its_commands_are_code(page):
    stripped = Path("../stripped").resolve()
    execute("strip", "-o", stripped, build("parallel.c", *linkage(True, False)))
    result = profile("sh", "-c", f"for n in $(seq 10); do {stripped} out-$n.h5; done",
                     options=["--no-search"])
    (fix,) = {finding["fix"] for finding in result.check["findings"]}
    assert "`" in fix and "--symbols" in fix
    page.open(result.log)
    assert page.text().count(fix.replace("`", "")) == 1 and "`" not in page.text()
    assert page.texts(".fix code") == re.findall("`(.*?)`", fix)
    assert "are unknown without HDF5" in page.text(".io")
    for selector in "#totals", "#listing":
        assert set(list(page.rows(selector)[0].values())[2:]) == {"missed"}
    assert result.report["summary"]["bandwidth"] is None

    result = python("""
import mmap
for n in range(10):
    with open(f"mapped-{n}", "w+b") as file:
        file.truncate(4096)
        mmap.mmap(file.fileno(), 4096)[0] = 1""")
    (fix,) = {finding["fix"] for finding in result.check["findings"]}
    assert len(result.check["findings"]) == 10
    assert page.open(result.log).text().count(fix.replace("`", "")) == 1
    assert "And 6 like these" in page.text("#answer") and "at least" in page.text(".io")


def test_a_printed_table_has_its_headings_on_every_page(page):
    need("pdftotext")
    page.open(profile(build("posix.c"), "many_files", 190).log, scheme="dark")
    Path("page.pdf").write_bytes(base64.b64decode(page.driver.print_page()))
    sheets = [sheet for sheet in execute("pdftotext", "-layout", "page.pdf", "-").stdout.split("\f")
              if re.search(r"^ *file-\d+ ", sheet, re.M)]
    assert len(sheets) > 2 and all(re.search("File +Layer +Written", sheet) for sheet in sheets)
    assert len(re.findall(r"^ *file-\d+ ", "".join(sheets), re.M)) == 190


def test_a_phone_breaks_no_number_and_the_dark_theme_is_dark(page):
    log = profile_parallel().log
    page.open(log, width=360)
    assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    lines = page.driver.execute_script(r"""
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), lines = [];
        while (walker.nextNode()) {
            for (const found of walker.currentNode.data.matchAll(/\d[\d.,]*\s(.iB|B|[mun]?s)\b/g)) {
                const range = document.createRange();
                range.setStart(walker.currentNode, found.index);
                range.setEnd(walker.currentNode, found.index + found[0].length);
                lines.push(new Set(Array.from(range.getClientRects(), (box) => box.top)).size);
            }
        }
        return lines""")
    assert lines.count(1) > 50 and max(lines) == 1

    def brightness(part):
        colour = page.all("body")[0].value_of_css_property(part)
        return max(map(int, re.findall(r"\d+", colour)[:3]))
    assert brightness("background-color") > 200 > 60 > brightness("color")
    page.open(log, scheme="dark")
    assert brightness("background-color") < 60 < 200 < brightness("color")


def test_a_finding_leads_to_its_dataset_and_its_line_of_source(page):
    result = profile(*DEBIAN.mpiexec(2), DEBIAN.build("faults.c"), "collective_not_honoured")
    advice = next(each for each in ask_json("advise", result.log)["advice"]
                  if each["id"] == "collective-not-honoured")
    page.open(result.log)
    article = next(each for each in page.all("article") if advice["id"] in each.text)
    article.find_element("tag name", "a").click()
    assert eventually(lambda: page.texts("#panel .datasets .marked td"))[0] == "/pressure"
    place, source = page.texts("#panel .marked .stack")[0].splitlines()[:2]
    assert place == advice["site"] and "H5Dwrite(" in source
    assert line_of("faults.c", source.strip()) <= int(re.search(r":(\d+)", place)[1])
    assert {row["Rank"] for row in page.rows("#panel .shares")} == {"rank 0", "rank 1"}
    assert {"layers", "bytes from layer to layer", "hints"} <= {
        text.lower() for text in page.texts("#panel h4")}


def test_a_line_is_not_quoted_from_a_file_that_has_changed(page):
    script = Path("../script.py").resolve()
    script.write_text("import os\nos.write(os.open('out', os.O_CREAT | os.O_WRONLY), b'<b>')\n")
    log = profile(sys.executable, script).log
    assert "os.O_WRONLY), b'<b>')" in page.open(log).text("#panel")
    script.write_text("import os\nsomething_else()\n")
    assert "script.py:2" in page.open(log).text("#panel") and "something_else" not in page.text()


def test_steps_and_phases_are_on_the_timeline(page):
    launch = " ".join(map(str, DEBIAN.mpiexec(2)))
    page.open(profile("sh", "-c", f"{launch} sh -c 'head -c 1M /dev/zero > $PMI_RANK'; sleep 0.5; "
                      f"{launch} cp 0 /dev/null").log)
    assert [row["Ranks"] for row in page.rows("#steps")] == ["2", "2"]
    first, second = (span.rect for span in page.all(".lane .step"))
    assert first["x"] + first["width"] < second["x"]
    phases = page.all(".phases i")
    assert [phase.get_attribute("class") for phase in (phases[0], phases[-1])] == ["write", "read"]
    assert phases[0].rect["x"] < second["x"] < phases[-1].rect["x"] + phases[-1].rect["width"]
    assert "step 1, rank 0" in page.texts("#timeline .labels span")
    assert page.texts("#ranks h3")[1] == "step 1 (cp, 2 ranks)"


def test_two_runs_stand_side_by_side(page):
    command = [*DEBIAN.mpiexec(2), DEBIAN.build("faults.c"), "collective_not_honoured"]
    logs = [profile(*command, *words).log for words in ([], ["fixed"])]
    page.open(*logs, command="diff")
    before, after = (run.rect for run in page.all(".run"))
    assert before["y"] == after["y"] and before["x"] < after["x"]
    assert ("collective-not-honoured", "gone") in [
        (row["Finding"], row["Status"]) for row in page.rows("#findings")]
    document = ask_json("diff", *logs)
    assert f"{page.text('#verdict .lead')} The run" in document["summary"]["sentence"]
    row = next(row for row in page.rows("#runs") if row["Metric"] == "time in I/O calls")
    for column, side in ("A", "before"), ("B", "after"):
        assert any(is_shown_as(row[column], document[side][key])
                   for key in ("io_seconds", "any_rank_io_seconds"))
    page.search("#pairs", "posix written")
    (row,), sides = page.rows("#pairs"), document["files"][0]["layers"]["posix"]
    assert is_shown_as(row["A"], sides["before"]["bytes_written"])
    assert is_shown_as(row["B"], sides["after"]["bytes_written"])
    floats = 2 * 8200 * 16  # which both runs write
    assert 4 * floats < sides["after"]["bytes_written"] < 4 * floats + 8192


def test_hostile_names_are_text(page):
    name = NASTY.replace("/", "")
    log = profile(build("serial.c", *SERIAL_HDF5), "plain", name, name).log
    shown = SHOWN.replace("/", "")
    page.open(f"--path={name[:30]}", log)
    assert page.rows("#listing")[0]["File"] == shown
    assert page.rows("#panel .datasets")[0]["Name"] == f"/{shown}"
    assert name[:30] in page.texts(".scope")[0] and page.all("img") == []
    assert shown in page.open(log, log, command="diff").rows("#pairs")[0]["File"]
    assert page.all("img") == []
    page.open(profile("echo", NASTY).log)
    assert "</script>&amp;" in page.text("h1") and len(page.all("script")) == 1


def key_of(page, selector):
    """The seconds of each cause in the key of a bar of time."""
    parts = [text.rsplit(" ", 2) for text in page.texts(f"{selector} li")]
    return {cause: float(number) * UNITS[unit] for cause, number, unit in parts}


def test_the_first_screen_is_the_texts_and_draws_the_ledger_of_time(page):
    result = profile(time_split(), "all_states")
    truth = own_figures(result)
    page.open(result.log)
    sentences = page.texts("#answer > p")
    assert sentences[0].startswith("I/O holds this program up") and len(sentences) >= 4
    assert " ".join(sentences[:4]) in first_screen(result)
    for bar in "#answer .split:first-child", "#panel .causes":
        key = key_of(page, bar)
        for cause, state in [("waiting for storage or a lock", "blocked"),
                             ("waiting for a processor", "runnable"),
                             ("copying data", "computing")]:
            assert key[cause] == pytest.approx(truth[state], abs=sum(truth.values()) / 10)
        part, whole = (page.all(f"{bar} {each}")[0].rect["width"]
                       for each in ("i.in-blocked", ".track"))
        assert part / whole == pytest.approx(
            key["waiting for storage or a lock"] / sum(key.values()), abs=0.02)
    locking = next(row for row in page.rows("#panel .sites") if row["Call"] == "flock")
    assert locking["Main cause"].startswith("waiting for storage or a lock, ")


def test_the_time_around_the_calls_has_a_bar_of_its_own(page):
    result = profile(time_split(), "around")
    need_samples(result)
    around = result.report["summary"]["around_io"]
    key = key_of(page.open(result.log), "#answer .split + .split")
    assert key["formatting or parsing text"] == pytest.approx(around["formatting_seconds"],
                                                              rel=0.01)
    assert "Around the calls, " in page.text("#answer")


def test_the_ledger_of_bytes_is_a_flow_as_wide_as_its_bytes(page):
    log = profile(sys.executable, "-c", """if True:
        import h5py, numpy
        with h5py.File("out", "w") as file:
            file.create_dataset("x", data=numpy.ones(1 << 20), dtype="f4")
        """).log
    page.open(log)
    assert page.texts(".flow.write .level .amount") == ["8.00 MiB", "4.00 MiB"]
    assert page.texts(".flow.write .removed .amount") == ["-4.00 MiB"]
    top, bottom = (part.rect["width"] for part in page.all(".flow.write .layer"))
    assert bottom == pytest.approx(top / 2, rel=0.02)
    assert page.rows("#panel .datasets")[0]["Main cause"].endswith("%")


def test_the_ranks_chart_shows_waiting_apart(page):
    result = profile_ranks("late")
    page.open(result.log)
    bars = {cells[0]: cells[2:] for cells in (
        [cell.text for cell in bar.find_elements("xpath", "*")]
        for bar in page.all("#ranks .bar:not(.heading)"))}
    assert set(bars) == {"rank 0", "rank 1, which others waited for"}
    number, unit = bars["rank 0"][1].split()
    assert float(number) * UNITS[unit] > 0.9 * own_figures(result)["slept"]


def test_the_ranks_chart_holds_the_rank_that_a_finding_names(page):
    # Rank 13 moves by far the most bytes, and ten others spend longer waiting for a lock.
    with open("lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = profile(*DEBIAN.mpiexec(18), "sh", "-c", """
            head -c $((PMI_RANK == 13 ? 20000000 : 1000)) /dev/zero > $PMI_RANK
            [ $PMI_RANK -ge 10 ] || ! flock -w 1 lock true""")
    page.open(result.log)
    assert "Rank 13 moved" in page.text()
    assert "rank 13, named in a finding" in page.texts("#ranks .bar > :first-child")


def test_a_phone_shows_each_tables_main_figure(page):
    page.open(profile_parallel().log, width=400)
    assert page.driver.execute_script("""return Array.from(document.querySelectorAll(".scroll"))
        .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent)""") == []
    for table in "#totals", "#listing", "#panel .datasets", "#panel .shares":
        assert "Total time" in page.texts(f"{table} th")
    assert "Write time" not in page.texts("#listing th")
    page.all("#listing .widen")[0].click()
    assert "Write time" in page.texts("#listing th")


def test_a_search_ignores_the_common_directory_and_is_printed(page):
    need("pdftotext")
    page.open(profile("sh", "-c", "mkdir plots; for name in a b c d e f plot; do "
                      "echo x > plots/$name; done").log)
    for query in "plot", f"{Path.cwd()}/plots/pl":
        page.search("#listing", query)
        assert page.files() == ["plot"]
    page.search("#listing", "plot")
    Path("page.pdf").write_bytes(base64.b64decode(page.driver.print_page()))
    assert "1 to 1 of 1 that match “plot”" in execute("pdftotext", "page.pdf", "-").stdout
