"""What a log, a page and an anonymous copy must not give away."""

import base64
import os
import re
import shutil
import socket
import struct
import sys
import zlib
from pathlib import Path

import pytest

from support.harness import DEBIAN, IOLEDGER, USER, execute
from support.profiles import Profile, ask_json, profile

WRITER = "import os\nos.write(os.open('out', os.O_CREAT | os.O_WRONLY), b'x')  # remark\n"


def contents(log):
    return zlib.decompress(Path(log).read_bytes()[36:])


def quotes(log):
    execute(IOLEDGER, "report", "--html", "page.html", log)
    page = Path("page.html").read_text()
    streams = re.findall(r'"(e[AFJN][\w+/=]{16,})"', page)  # zlib's four headers, in base64
    tables = [zlib.decompress(base64.b64decode(text)) for text in streams]
    assert any(b"script.py:2" in table for table in tables)
    return any(b"remark" in table for table in tables) or "# remark" in page


@pytest.mark.parametrize("url, shown", [
    ("https://joe:secret@127.0.0.1:9/a.nc?token=secret#secret", "https://127.0.0.1:9/a.nc"),
    ("s3://KEY:se/secret@bucket/a.h5", "s3://bucket/a.h5"),
    ("http://secret@[::1]:9/x@y?q='secret'&r=secret", "http://[::1]:9/x@y"),
    ("s3://KEY:12/secret@bucket/a", "s3://bucket/a"), ("gs:/a:secret@b/c", "gs:/b/c"),
    ("HTTPS:/joe:secret@host/a", "HTTPS:/host/a"), ("dap4:/host/a?secret", "dap4:/host/a"),
    ("ftp://host?secret", "ftp://host")])
def test_a_url_loses_its_credentials_and_its_query(url, shown):
    """The URL is only ever tried as the name of a file."""
    code = "import os, sys; [os.path.exists(f(sys.argv[1])) for f in (str, os.path.abspath)]"
    result = profile("sh", "-c", f'"$0" -c "{code}" "$1"; true', sys.executable, url)
    assert b"secret" not in contents(result.log)
    assert any(path.endswith(shown) for path in result.files) and shown in result.job["command"]


def test_a_command_is_never_cut_inside_a_password():
    for padding in range(985, 1015, 6):
        result = profile("true", "x" * padding, "https://joe:secretsecretsecretsecret@host/")
        assert b"secret" not in contents(result.log) and b"joe" not in contents(result.log)


def test_a_file_whose_name_is_only_like_a_url_keeps_it():
    assert profile("sh", "-c", "echo a > 'a:b@c?d#e'").bytes("a:b@c?d#e") == (0, 2)


def test_the_page_quotes_only_the_text_that_ran():
    Path("private.py").write_text("\nremark = 'password'\n")
    Path("script.py").write_text(WRITER)
    log = profile(sys.executable, "script.py").log
    assert quotes(log)
    os.unlink("script.py")
    os.symlink("private.py", "script.py")
    assert not quotes(log)


def test_a_script_that_changed_while_it_ran_is_not_quoted():
    Path("script.py").write_text(
        f"{WRITER}open('script.py', 'w').write('\\nremark'); os.utime('script.py', (1, 1))\n")
    assert not quotes(profile(sys.executable, "script.py").log)


def test_nothing_is_quoted_from_another_users_log():
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    Path("script.py").write_text(WRITER)
    log = profile(sys.executable, "script.py").log
    os.chown(log, 65534, 65534)
    assert not quotes(log)


def test_an_anonymous_log_drops_the_names_of_netcdfs_own_types():
    result = profile(sys.executable, "-c", """
import netCDF4, numpy
with netCDF4.Dataset("a.nc", "w") as file:
    file.createDimension("x", 2)
    pair = file.createCompoundType(numpy.dtype("i4,f4"), "secret_pair")
    file.createVariable("u", pair, "x")[:] = numpy.zeros(2, "i4,f4")
    file.createVariable("v", "f8", "x", zlib=True)[:] = 1""")
    assert b"secret_pair" in contents(result.log).replace(result.job["command"].encode(), b"")
    execute(IOLEDGER, "export", "--anonymise", "--log", "copy", result.log)
    assert b"secret" not in contents("copy")
    assert all(kept in contents("copy") for kept in (b"double", b"8-byte float", b"deflate"))


def test_the_anonymous_copies_of_two_jobs_can_be_merged():
    for name in "ab":
        execute(IOLEDGER, "export", "--anonymise", "--log", name, profile("true").log)
    execute(IOLEDGER, "merge", "-o", "both", "a", "b")
    assert Profile("both").job["processes"] == 2


def figures(value):
    """All that is no text, in order."""
    if isinstance(value, dict):
        return {key: figures(each) for key, each in value.items() if key not in ("uid", "stack")}
    if isinstance(value, list):
        return sorted(map(figures, value), key=repr)
    return None if isinstance(value, str) else value


def test_an_anonymous_log_has_the_same_figures_and_no_names():
    os.mkdir("secret-place")
    shutil.copy(DEBIAN.build("faults.c"), "secret-program")
    Path("hints").write_text("cb_config_list *:1,secret-host:1\n")
    result = profile(*DEBIAN.mpiexec(2), "../secret-program", "collective_not_honoured",
                     cwd="secret-place", options=["--trace", "--hints=../hints"],
                     env={"SLURM_JOB_ID": 987654321, "SLURM_JOB_NAME": "secret-job"})
    for kind in "log", "darshan", "trace":
        execute(IOLEDGER, "export", "--anonymise", f"--{kind}", f"shared.{kind}", result.log)
    darshan = Path("shared.darshan").read_bytes()
    names_at, = struct.unpack_from("<Q", darshan, 32)
    everything = Path("shared.trace").read_bytes() + b"".join(
        zlib.decompressobj().decompress(stream) for stream in (
            Path("shared.log").read_bytes()[36:], darshan[1328:], darshan[names_at:]))
    for name in ("secret", "987654321", "pressure", "faults", "pytest", "collective_not_honoured",
                 f"{USER}\0", f"\0{socket.gethostname()}\0"):
        assert name.encode() not in everything
    shared = Profile("shared.log").assert_sound()
    assert figures(shared.report) == figures(result.report) and shared.job["uid"] is None
    (data,) = [file for file in shared.report["files"] if "hdf5" in file["layers"]]
    assert data["layers"]["hdf5"]["bytes_written"] == 2 * 8200 * 16 * 8  # doubles, by two ranks
    assert len({tuple(each["id"] for each in ask_json("advise", log.log)["advice"])
                for log in (result, shared)}) == 1
    assert "an input" in execute(IOLEDGER, "export", "--anonymise", "--log", result.log, result.log,
                                 status=2).stderr
