import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from middleware.dsl import Skip, dump, parse
from middleware.dsl.reasons import MAX_JSON_DEPTH


def reason(raw):
    with pytest.raises(Skip) as caught:
        parse(raw)
    return caught.value.reason


def test_no_body_is_an_empty_one():
    assert parse(b"") == parse(b"{}") == {}


@pytest.mark.parametrize(
    "number",
    [
        "1.5",
        "1.50",
        "1e400",
        "1E+2",
        "1e-07",
        "-0.0",
        "0.1234567890123456789012345",
        str(2**63 + 1),
        str(10**40),
    ],
)
def test_numbers_keep_their_digits(number):
    raw = f'{{"n":[{number}]}}'.encode()
    assert dump(parse(raw)) == raw


@pytest.mark.parametrize(
    "raw",
    [
        b"{",
        b" ",
        b"[]",
        b"null",
        b"{} {}",
        b'{"a":1,}',
        b'{"a":NaN}',
        b'{"a":1 /* the engine takes comments */}',
        b'{"a":"\xff"}',
        b'{"a":"\\ud800"}',
        b'\xef\xbb\xbf{"a":1}',
        '{"a":1}'.encode("utf-16"),
        b'{"a":' + b"9" * 5000 + b"}",
        b'{"a":1,"a":1}',
        b'{"a":1,"\\u0061":2}',
        b'{"x":[{"a":{"b":":"},"a":2}]}',
        b'{"a":1,"a":"\\u003a"}',
    ],
    ids=lambda raw: repr(raw[:30]),
)
def test_what_the_engine_might_read_differently_is_skipped(raw):
    assert reason(raw) == "malformed"


@pytest.mark.parametrize("raw", [b'{"a:":"\\u003A:"}', b'{"a":"\\\\u003a"}', b'{"a":{"a":"\\u003c"}}'])
def test_colons_in_strings_are_not_repeated_keys(raw):
    assert parse(raw) == json.loads(raw)


def test_the_depth_limit():
    def nested(depth):
        return b'{"wide":[{},{}],"a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"

    assert parse(nested(MAX_JSON_DEPTH))
    assert reason(nested(MAX_JSON_DEPTH + 1)) == reason(nested(200_000)) == "too_deep"


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", ":", "\\u003a", "\\\\", "u003a", '\\"']), max_size=2), max_size=8)
)
def test_a_body_is_skipped_exactly_when_a_key_repeats(pieces):
    strings = ['"' + "".join(piece) + '"' for piece in pieces]
    pairs = list(zip(strings[::2], strings[1::2], strict=False))
    raw = ("{" + ",".join(f"{key}:{value}" for key, value in pairs) + "}").encode()
    if len(json.loads(raw)) < len(pairs):
        assert reason(raw) == "malformed"
    else:
        assert json.loads(dump(parse(raw))) == json.loads(raw)
