import html
import re
import shutil
import subprocess

import pytest
from tuning import Results, patched_copy, shell, trade_project, tune

ATTACK = "</pre></title><script>document.body.remove()</script><img src=x onerror=alert(1)>"
GENES = {"a": (30, "seed % 100 * 5e-6"), "b": (15, 1e-5), "c": (10, 2e-3), "d": (0, 0)}


@pytest.fixture
def second_night(ampt, project, out, tmp_path):
    trade_project(project, GENES, run=f"\"./trade {{seed}} && ! grep -ah -B9 'float d_' trade.c >&2 # {ATTACK}\"")
    source = project / "trade.c"
    source.write_bytes(source.read_bytes().replace(b"+ 1;\n", f"+ 1; /* gr\xf6\xdf\xf0{ATTACK} */\n".encode("latin-1")))
    tune(ampt, project, tmp_path / "first")
    ampt("tune", project, "--out", out, "--from", tmp_path / "first", ranks=2)
    ampt("sweep", out, "--inputs", 20)
    return out


def test_the_report_shows_everything_in_a_browser_and_keeps_text_as_text(second_night, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/profile"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    page = subprocess.run([*browser, *offline, "--dump-dom", second_night / "report.html"], capture_output=True, check=True).stdout.decode()
    assert set(re.findall("<h2>(.*?)</h2>", page)) == {
        "Speed", "Accuracy", "Speed against error", "Progress by island", "Errors on held-out inputs", "Errors in the sweep",
        "Trend", "The patch", "What stayed in double", "Outcomes", "Provenance",
    }  # fmt: skip
    assert not re.search(r"<(script|img|link|iframe)|<[^>]* (src|href)=|nan\b|\binf\b", page)
    assert page.count("<svg") == page.count("</svg>") == 5
    sections = {part.split("</h2>")[0]: html.unescape(re.sub("<.*?>", " ", part)) for part in page.split("<h2>")[1:]}
    assert all(ATTACK in sections[name] for name in ("The patch", "Outcomes", "Provenance"))
    assert "float a_value" in sections["The patch"]
    assert re.search(r"c\.c_value +trade.c:\d+ +every candidate that lowered it failed", sections["What stayed in double"])
    assert "Plain all-float" in sections["Speed"] and f"--from {tmp_path}/first" in sections["Provenance"]


def test_any_point_of_the_front_has_a_patch_that_is_unvalidated_until_it_is_swept(ampt, project, out, tmp_path):
    results = tune(ampt, trade_project(project, {"a": (30, 2e-4), "b": (15, 1e-4), "c": (10, 2e-3)}), out, "--strategy", "random")
    wrong, chosen, safer = results.json["front"][0], *[point for point in results.json["front"] if point["error"] < 1][:2]
    assert [point["validated"] for point in (wrong, chosen, safer)] == [False, True, False]

    def patch_of(point):
        ampt("report", out, "--point", point["digest"][:6])
        return (out / f"point-{point['digest'][:10]}.patch").read_text()

    assert patch_of(safer).startswith("UNVALIDATED: test it with")
    assert shell("grep -o 'float ._' trade.c", patched_copy(project, patch_of(safer), tmp_path / "copy")) == "float a_\n"
    ampt("sweep", out, "--point", safer["digest"], "--inputs", 5)
    ampt("sweep", out, "--point", wrong["digest"], "--inputs", 5, status=12)
    assert patch_of(safer).startswith("Validated: 5 of 5") and patch_of(wrong).startswith("UNVALIDATED: 0 of 5")
    assert Results(out).patch == results.patch and Results(out).json["sweep"] is None
    assert "0 of the front's patches" in ampt("report", out, "--point", "xyz", status=2).stderr
