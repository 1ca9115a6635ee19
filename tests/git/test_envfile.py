import subprocess

import pytest

from autodev.errors import BadInput
from autodev.git import envfile

VALUES = ["sk-1/2=", " a b ", "$HOME `id` #x", "it's", 'say "hi"', r"a\nb", "one\nKEY=2", "~é!*"]


@pytest.mark.parametrize("value", VALUES)
def test_a_shell_reads_back_the_exact_value(value, tmp_path):
    content = envfile.with_value(envfile.with_value(b"A=1", "KEY", "old\nKEY=3"), "KEY", value)
    (tmp_path / "env").write_bytes(content)
    read = subprocess.check_output(["sh", "-c", '. ./env; printf %s "$A$KEY"'], cwd=tmp_path)
    assert read.decode() == f"1{value}"
    assert envfile.value_of(content, "KEY") == value


def test_only_the_keys_own_lines_change():
    others = b'# KEY=no\r\nKEY2=\xff\nPEM="a\nKEY=inside\n"\n'
    content = others + b"export KEY = 'old' # why\nLAST=1"
    assert envfile.with_value(content, "KEY", "new") == others + b"export KEY=new\nLAST=1"


def test_a_comment_is_no_value():
    assert envfile.value_of(b"KEY= # fill this in\n", "KEY") == ""


@pytest.mark.parametrize("end", ["'\"", "'$", "${A}", "\\", "\\\\x", "\r", "\0", "\ud800"])
def test_a_value_that_readers_would_disagree_on_is_refused_without_being_shown(end):
    with pytest.raises(BadInput) as refusal:
        envfile.validate("KEY", f"hunter2{end}")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("key", "value"), [("A B", "x"), ("1A", "x"), ("A\n", "x"), ("A", "")])
def test_a_bad_key_or_an_empty_value_is_refused(key, value):
    with pytest.raises(BadInput):
        envfile.validate(key, value)
