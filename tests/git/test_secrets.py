import zlib

import anyio
import pytest

from autodev.errors import BadInput
from autodev.runs.repository import WorktreeId
from tests.processes.watching import until

pytestmark = pytest.mark.anyio

SECRET = "sk-live-0123456789"
FILE = "config/keys [dev]"
LINE = f"KEY={SECRET}\n"
ANN = WorktreeId("ann", 1)


@pytest.fixture
def drop(run):
    return lambda value=SECRET, destination=FILE: run.repository.drop_secret(
        destination, "KEY", value
    )


@pytest.fixture
def holders(run, home):
    """Every file in the home that holds the secret, git's objects included."""

    def content(path):
        is_loose = "objects" in path.parts and len(path.parent.name) == 2
        return zlib.decompress(path.read_bytes()) if is_loose else path.read_bytes()

    return lambda: {
        path.as_posix().removeprefix(f"{run.folder}/trees/")
        for path in home.rglob("*")
        if path.is_file() and SECRET.encode() in content(path)
    }


async def test_a_destination_is_an_untracked_file_inside_the_worktree(
    run, project, git, commit, write, tmp_path
):
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (project / "module").mkdir()
    commit({"src/main.py": ""})
    await run.begin()
    tree = (await run.prepare()).path
    write(tree, {"new/file": "", "nested/.git/HEAD": ""})
    (tree / "link").symlink_to(tmp_path)
    refused = {
        "outside": ["../x", "a/../../x", str(project / ".env"), "~/.env"],
        "symbolic link": ["link", "link/x"],
        "git's own": [".git", "a/.GIT/config"],
        "submodule": ["module/.env", "nested/.env"],
        "is a folder": [".", "src", "new", "later/"],
        "tracked": ["README.md", "./src/main.py"],
        "has a file": ["README.md/x", "new/file/x"],
        "not a file's name": ["", "a\nb", "a\0"],
        "too long": ["x" * 300],
    }
    for reason, destinations in refused.items():
        for destination in destinations:
            with pytest.raises(BadInput, match=f"^destination: .*{reason}"):
                await run.repository.vet_destination(ANN, run.tip, destination)
    for destination in ("./src//.env", str(tree / "src/.env")):
        assert await run.repository.vet_destination(ANN, run.tip, destination) == "src/.env"


async def test_a_secret_is_in_every_worktrees_destination_and_nowhere_else(run, drop, holders, git):
    await run.begin()
    ann = (await run.prepare()).path
    await drop("an earlier value")
    await drop()
    assert git(ann, "status", "--porcelain") == ""
    await run.work({"a": "1"}, "bob", summary=f"Use {SECRET}")
    show = f"cat '{FILE}'"
    run.use(setup_command=show, verify_command=f"{show}; touch config/junk")
    assert (await run.check()).output == "KEY=[secret]\n"
    assert (await run.repository.monitor(ANN, 1, show, run.settings)).output == "KEY=[secret]\n"

    assert await run.changed(run.tip, run.base) == {"a": "added"}
    assert run.repository.secrets() == {SECRET}
    assert holders() == {f"{name}/{FILE}" for name in ("ann", "bob", "the.train")}
    for name in holders():
        path = run.folder / "trees" / name
        assert (path.read_text(), path.stat().st_mode & 0o777) == (LINE, 0o600)

    await run.repository.set_up(run.tip, run.settings)
    assert not (run.folder / "trees/the.train/config/junk").exists()
    await run.repository.remove_worktrees()
    assert holders() == set()


async def test_a_secret_comes_back_after_a_clean_or_a_set_up_that_overwrites_it(run, drop, git):
    await run.begin()
    await drop(destination=".env")
    run.use(setup_command="printf 'A=1\\nKEY=example\\n' > .env", verify_command="cat .env")
    assert (await run.check()).output == "A=1\nKEY=[secret]\n"
    run.use(setup_command=None)
    ann = (await run.prepare()).path
    git(ann, "clean", "-fdx")
    await run.prepare()
    assert (ann / ".env").read_text() == LINE


async def test_an_included_file_keeps_the_users_lines(run, drop, project, write):
    write(project, {".worktreeinclude": ".env\n", ".env": "A=1\nKEY=theirs\n"})
    await run.begin()
    await drop(destination=".env")
    run.use(verify_command="cat .env")
    assert (await run.check()).output == "A=1\nKEY=[secret]\n"
    assert ((await run.prepare()).path / ".env").read_text() == f"A=1\n{LINE}"
    assert (project / ".env").read_text() == "A=1\nKEY=theirs\n"


async def test_a_secret_is_never_written_through_a_link(run, drop, write, tmp_path):
    await run.begin()
    ann, bob = (await run.prepare()).path, (await run.prepare("bob")).path
    outside = tmp_path / "outside"
    write(outside, {"file": "A=1\n"})
    (ann / "config").symlink_to(outside)
    (bob / "config").mkdir()
    (bob / FILE).symlink_to(outside / "file")
    await drop()
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"file": "A=1\n"}
    assert (bob / FILE).read_text() == LINE


async def test_a_failed_check_runs_again_after_a_drop(run, drop):
    await run.begin()
    run.use(verify_command=f"test -f '{FILE}'")
    assert not (await run.check()).passed
    await drop()
    assert (await run.check()).passed


async def test_a_drop_during_a_check_is_redacted_and_its_failure_is_not_kept(run, drop, tmp_path):
    await run.begin()
    gate = tmp_path / "gate"
    run.use(verify_command=f"test -p {gate} || ! {{ mkfifo {gate}; cat {gate} '{FILE}'; }}")

    async def answer():
        await until(gate.exists)
        await drop()
        gate.write_text("")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(answer)
        first = await run.check()
    assert (first.passed, first.output) == (False, "KEY=[secret]\n")
    assert (await run.check()).passed


async def test_no_end_of_a_secret_is_left_where_output_is_cut(run, drop):
    await run.begin()
    await drop()
    run.use(verify_command=f"cat '{FILE}'; printf %3990s")
    assert (await run.check()).output.split("=")[-1].strip() == "[secret]"


async def test_a_copied_secret_is_withheld_until_it_is_taken_out(
    run, drop, holders, commit, write, git
):
    commit({"app": "1\n2\n3\n4\n", "other": ""})
    await run.begin()
    ann = (await run.prepare()).path
    await drop()
    write(ann, {"app": f"{SECRET}\n2\n3\n4\n", "other": LINE, "new": LINE, "fine": "1"})
    git(ann, "add", "--all")
    car = await run.capture()
    assert await run.changed(car) == {"fine": "added"}
    await run.land(car)
    await run.work({"app": "1\n2\n3\nbob\n", "README.md": None}, "bob")

    assert (await run.prepare()).withheld == ("app", "new", "other")
    assert not (ann / "README.md").exists()
    assert (ann / "app").read_text() == f"{SECRET}\n2\n3\nbob\n"
    assert {name for name in holders() if FILE not in name} == {"ann/app", "ann/new", "ann/other"}
    assert await run.capture() is None
    assert await run.repository.unlanded(run.tip, run.landed) == {"ann": ann}

    write(ann, {"app": "ann\n2\n3\nbob\n", "other": "", "new": None})
    assert (await run.prepare()).withheld == ()
    assert await run.changed(await run.capture()) == {"app": "changed"}


async def test_a_short_value_withholds_nothing(run, drop):
    await run.begin()
    await drop("5432")
    assert await run.changed(await run.car({"port": "5432"})) == {"port": "added"}


async def test_an_indented_key_is_withheld_and_a_committed_password_is_not(run, write):
    await run.begin()
    await run.work({"notes": "The password is postgres."})
    await run.repository.drop_secret(".env", "PEM", "-----BEGIN KEY-----\nMIIEfirst\nMIIEsecond")
    await run.repository.drop_secret(".env", "PASSWORD", "postgres")
    files = {
        "deploy.yaml": "key: |\n  MIIEfirst\n  MIIEsecond",
        "db.py": "-----BEGIN KEY----- postgres",
    }
    assert set(await run.changed(await run.car(files))) == {"db.py"}
