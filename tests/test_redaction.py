import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autodev.redaction import RedactedStream, Redactor

SECRET = 'pä"ss\\word\t1'


def streamed(redactor, chunks):
    written = []
    stream = RedactedStream(redactor, written.append)
    for chunk in chunks:
        stream.feed(chunk)
    stream.close()
    return b"".join(written)


@pytest.mark.parametrize("only_ascii", [True, False])
def test_a_secret_is_redacted_as_json_spells_it(only_ascii):
    once = json.dumps(SECRET, ensure_ascii=only_ascii)
    twice = json.dumps(once, ensure_ascii=only_ascii)
    redacted = Redactor([SECRET]).text(f"{SECRET} {once} {twice}")
    assert redacted == r'[secret] "[secret]" "\"[secret]\""'


def test_the_longer_of_two_secrets_is_redacted_whole():
    assert Redactor(["abc", "abcdef", ""]).text("abcdef abc \ud800") == "[secret] [secret] \ud800"


def test_redacting_twice_changes_nothing():
    redactor = Redactor(["secret"])
    assert redactor.text(redactor.text("a secret")) == "a [secret]"


def test_the_lines_of_a_key_are_redacted_when_a_tool_numbers_them():
    redactor = Redactor(["{\n  MIIEvQIBADAN\n  BgkqhkiG9w0B\n}"])
    assert (
        redactor.text("1 {\n2   MIIEvQIBADAN\n3   BgkqhkiG9w0B")
        == "1 {\n2   [secret]\n3   [secret]"
    )


@given(st.lists(st.text("abé", min_size=1, max_size=4)), st.text("abé "), st.integers(1, 5))
def test_a_stream_is_redacted_the_same_wherever_it_is_cut(secrets, text, size):
    data, redactor = text.encode(), Redactor(secrets)
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    assert streamed(redactor, chunks).decode() == redactor.text(text)


def test_a_stream_holds_back_only_what_may_become_a_secret():
    written = []
    RedactedStream(Redactor(["hunter2"]), written.append).feed(b"a line\nhun")
    assert written == [b"a line\n"]
