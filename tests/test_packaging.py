import subprocess
import sys
import zipfile

from tests.support import REPOSITORY, git


def test_the_wheel_holds_all_that_the_program_needs(project, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = set(archive.namelist())
    sources = git("ls-files", "mailbox_vault", "skill", cwd=REPOSITORY).split("\n")
    assert {
        f.replace("skill/", "mailbox_vault/skill/") if f.startswith("skill/") else f
        for f in sources
    } <= packed

    def run(*arguments):
        code = "import sys; sys.path.insert(0, sys.argv.pop(1)); import mailbox_vault.__main__ as m"
        code += "; assert m.__file__.startswith(sys.path[0]); m.main()"
        command = [sys.executable, "-c", code, tmp_path / "site", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    run("install")
    run("write", "scout", "From the wheel")
    run("archive", "scout")
    assert "From the wheel" in run("load", "scout")
    assert (project / ".claude/skills/mailbox/references/mail.md").exists()
